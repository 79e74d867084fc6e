#include "tools/twite/formats/files.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "twite/shape.h"
#include "twite/status.h"

namespace twite::cli {
namespace {

namespace fs = std::filesystem;

// Returns whether `path` is a character device or a pipe, which has no contents to overwrite.
bool IsStream(const fs::path& path) {
  std::error_code error;
  return fs::is_character_file(path, error) || fs::is_fifo(path, error);
}

// Returns the absolute path of the file that a write to `path` would create or replace, once the
// missing directories exist. Unlike weakly_canonical, it also follows a dangling link, and a link
// that comes after "..".
fs::path ResolvePath(const fs::path& path) {
  constexpr int kMaxLinkCount = 40;
  std::error_code error;
  fs::path resolved = fs::absolute(path, error);
  for (int i = 0; i < kMaxLinkCount; ++i) {
    fs::path next = fs::weakly_canonical(resolved, error);
    if (error) break;
    if (fs::is_symlink(next, error)) next = next.parent_path() / fs::read_symlink(next, error);
    if (next == resolved) break;
    resolved = next;
  }
  return resolved;
}

bool IsSameFile(const fs::path& first, const fs::path& second) {
  std::error_code error;
  return first == second || fs::equivalent(first, second, error);
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  TWITE_REQUIRE(error != std::errc::not_supported, "it is not a regular file");
  TWITE_REQUIRE(!error, "cannot open the file: ", error.message());
  TWITE_REQUIRE(size > 0, "the file is empty");
  TWITE_REQUIRE(size <= kMaxTensorBytes, "its ", size, " bytes are above the limit for a tensor");

  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), std::ssize(bytes))) {
    return Invalid("cannot read the file: ", std::generic_category().message(errno));
  }
  return bytes;
}

absl::Status WriteFile(const std::string& path, std::string_view bytes, bool overwrite) {
  // Exclusive creation also protects a file that has appeared since CheckOutputPaths.
  std::FILE* file = std::fopen(path.c_str(), overwrite || IsStream(path) ? "wb" : "wbx");
  TWITE_REQUIRE(file != nullptr, "cannot write the file: ", std::generic_category().message(errno));
  const bool is_written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  TWITE_REQUIRE(std::fclose(file) == 0 && is_written,
                "cannot write the file: ", std::generic_category().message(errno));
  return absl::OkStatus();
}

absl::Status CheckOutputPaths(const std::vector<std::string>& output_paths,
                              const std::vector<std::string>& input_paths, bool overwrite) {
  std::vector<fs::path> targets;
  for (const std::string& path : output_paths) {
    const fs::path& target = targets.emplace_back(ResolvePath(path));
    if (IsStream(path)) continue;
    std::error_code error;
    for (const std::string& input_path : input_paths) {
      TWITE_REQUIRE(!fs::equivalent(target, input_path, error), path,
                    ": writing it would overwrite the input file ", input_path);
    }
    for (size_t i = 0; i + 1 < targets.size(); ++i) {
      TWITE_REQUIRE(!IsSameFile(target, targets[i]), path, ": it is the same file as the output ",
                    output_paths[i]);
    }
    TWITE_REQUIRE(!fs::is_directory(target, error), path, ": it is a directory");
    TWITE_REQUIRE(overwrite || !(fs::exists(target, error) || fs::is_symlink(path, error)), path,
                  ": the file exists; --overwrite replaces it");
  }
  return absl::OkStatus();
}

absl::Status WithErrorContext(std::string_view subject, const absl::Status& status) {
  return AddErrorContext(status, subject);
}

}  // namespace twite::cli
