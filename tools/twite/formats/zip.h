// Reads zip archives: .npz files, and the archive that is appended to a model.
#ifndef TWITE_TOOLS_TWITE_FORMATS_ZIP_H_
#define TWITE_TOOLS_TWITE_FORMATS_ZIP_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace twite::cli {

struct ZipEntry {
  std::string name;
  uint64_t size;
};

// Lists the entries of the archive at `path`. Fails if the file contains no archive.
absl::StatusOr<std::vector<ZipEntry>> ListZip(const std::string& path);

absl::StatusOr<std::string> ReadFromZip(const std::string& path, const std::string& name);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_ZIP_H_
