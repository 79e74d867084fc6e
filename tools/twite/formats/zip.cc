#include "tools/twite/formats/zip.h"

#include <unzip.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "twite/shape.h"
#include "twite/status.h"

namespace twite::cli {
namespace {

using Archive = std::unique_ptr<void, int (*)(unzFile)>;

absl::StatusOr<Archive> OpenArchive(const std::string& path) {
  Archive archive(unzOpen64(path.c_str()), unzClose);
  TWITE_REQUIRE(archive != nullptr, "its zip archive is missing or truncated");
  return archive;
}

}  // namespace

absl::StatusOr<std::vector<ZipEntry>> ListZip(const std::string& path) {
  TWITE_ASSIGN(const Archive archive, OpenArchive(path));
  std::vector<ZipEntry> entries;
  for (int status = unzGoToFirstFile(archive.get()); status == UNZ_OK;
       status = unzGoToNextFile(archive.get())) {
    unz_file_info64 info = {};
    std::string name(UINT16_MAX, '\0');
    TWITE_REQUIRE(unzGetCurrentFileInfo64(archive.get(), &info, name.data(), name.size(), nullptr,
                                          0, nullptr, 0) == UNZ_OK,
                  "its zip archive is corrupt");
    entries.push_back({name.substr(0, info.size_filename), info.uncompressed_size});
  }
  return entries;
}

absl::StatusOr<std::string> ReadFromZip(const std::string& path, const std::string& name) {
  TWITE_ASSIGN(const Archive archive, OpenArchive(path));
  TWITE_REQUIRE(unzLocateFile(archive.get(), name.c_str(), /*iCaseSensitivity=*/1) == UNZ_OK,
                "it holds no file '", name, "'");
  TWITE_REQUIRE(unzOpenCurrentFile(archive.get()) == UNZ_OK, "cannot unpack '", name, "'");
  std::string bytes;
  std::array<char, 1 << 16> chunk = {};
  int count = 0;
  while ((count = unzReadCurrentFile(archive.get(), chunk.data(), chunk.size())) > 0) {
    TWITE_REQUIRE(bytes.size() < kMaxTensorBytes, "'", name, "' is above the limit for a tensor");
    bytes.append(chunk.data(), count);
  }
  // unzCloseCurrentFile verifies the checksum.
  TWITE_REQUIRE(count == 0 && unzCloseCurrentFile(archive.get()) == UNZ_OK, "'", name,
                "' is corrupt");
  return bytes;
}

}  // namespace twite::cli
