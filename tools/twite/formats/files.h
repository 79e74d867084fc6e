#ifndef TWITE_TOOLS_TWITE_FORMATS_FILES_H_
#define TWITE_TOOLS_TWITE_FORMATS_FILES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace twite::cli {

// The errors of ReadFile and WriteFile omit `path`. The caller adds it with WithErrorContext.
absl::StatusOr<std::string> ReadFile(const std::string& path);
// Without `overwrite`, an existing regular file is an error.
absl::Status WriteFile(const std::string& path, std::string_view bytes, bool overwrite);

// Fails if writing `output_paths` would replace one of `input_paths`, another output or, without
// `overwrite`, any existing file. It resolves symbolic and hard links, and writes nothing.
absl::Status CheckOutputPaths(const std::vector<std::string>& output_paths,
                              const std::vector<std::string>& input_paths, bool overwrite);

// Prefixes the message of an error with `subject`, such as a path.
absl::Status WithErrorContext(std::string_view subject, const absl::Status& status);

template <typename T>
absl::StatusOr<T> WithErrorContext(std::string_view subject, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return WithErrorContext(subject, result.status());
}

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_FILES_H_
