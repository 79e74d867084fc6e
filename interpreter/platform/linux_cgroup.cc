#include "interpreter/platform/linux_cgroup.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace twite::platform {
namespace {

constexpr uint64_t kUnlimited = UINT64_MAX;

// Returns an empty string if the file cannot be read.
std::string ReadTextFile(std::string_view directory, std::string_view name) {
  std::string text;
  const int descriptor = open(absl::StrCat(directory, name).c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return text;
  char buffer[4096];
  for (ssize_t count = 0; (count = read(descriptor, buffer, sizeof(buffer))) > 0;) {
    text.append(buffer, count);
  }
  close(descriptor);
  return text;
}

// Removes the text up to and including the first `delimiter`, and returns what preceded that.
[[gnu::noinline]] std::string_view ConsumeField(std::string_view& text,
                                                std::string_view delimiter) {
  const std::string_view field = text.substr(0, text.find(delimiter));
  text.remove_prefix(std::min(field.size() + delimiter.size(), text.size()));
  return field;
}

bool ListsMemoryController(std::string_view list) {
  while (!list.empty()) {
    if (ConsumeField(list, ",") == "memory") return true;
  }
  return false;
}

// Text that is not a number, such as "max", means that there is no limit.
uint64_t ParseLimit(std::string_view text) {
  uint64_t limit = kUnlimited;
  std::from_chars(text.data(), text.data() + text.size(), limit);
  return limit;
}

// Decodes a path of mountinfo, in which a backslash precedes three octal digits.
std::string UnescapePath(std::string_view text) {
  std::string path;
  while (true) {
    path += ConsumeField(text, "\\");
    if (text.size() < 3) return path;
    path += static_cast<char>(((text[0] & 7) << 6) | ((text[1] & 7) << 3) | (text[2] & 7));
    text.remove_prefix(3);
  }
}

// Each line of `groups` is "hierarchy:controllers:path". That of v2 lists no controllers.
std::string_view FindGroupPath(std::string_view groups, bool is_v2) {
  while (!groups.empty()) {
    std::string_view line = ConsumeField(groups, "\n");
    ConsumeField(line, ":");
    const std::string_view controllers = ConsumeField(line, ":");
    if (is_v2 ? controllers.empty() : ListsMemoryController(controllers)) return line;
  }
  return {};
}

// `group_path` is relative to `mount_point`, and is empty or starts with a slash.
uint64_t ReadHierarchyLimit(std::string_view mount_point, std::string_view group_path, bool is_v2) {
  uint64_t limit = kUnlimited;
  while (true) {
    const std::string directory = absl::StrCat(mount_point, group_path);
    limit = std::min(limit, ParseLimit(ReadTextFile(
                                directory, is_v2 ? "/memory.max" : "/memory.limit_in_bytes")));
    if (group_path.empty()) break;
    group_path = group_path.substr(0, group_path.rfind('/'));
  }
  if (is_v2) return limit;
  // This field of v1 covers the ancestors above the mount, which a container cannot see.
  const std::string statistics = ReadTextFile(mount_point, "/memory.stat");
  std::string_view value = statistics;
  ConsumeField(value, "hierarchical_memory_limit ");
  return std::min(limit, ParseLimit(value));
}

}  // namespace

uint64_t ReadCgroupMemoryLimit(const std::string& root_directory) {
  const std::string groups = ReadTextFile(root_directory, "/proc/self/cgroup");
  const std::string mounts = ReadTextFile(root_directory, "/proc/self/mountinfo");
  uint64_t limit = kUnlimited;
  for (std::string_view lines = mounts; !lines.empty();) {
    // A line is "id parent device root mount_point ... - type source options".
    std::string_view line = ConsumeField(lines, "\n");
    std::string_view fields = ConsumeField(line, " - ");
    const std::string_view type = ConsumeField(line, " ");
    ConsumeField(line, " ");
    const bool is_v2 = type == "cgroup2";
    if (!is_v2 && (type != "cgroup" || !ListsMemoryController(line))) continue;
    for (int i = 0; i < 3; ++i) ConsumeField(fields, " ");
    std::string mount_root = UnescapePath(ConsumeField(fields, " "));
    const std::string mount_point = root_directory + UnescapePath(ConsumeField(fields, " "));

    // A container mounts only its own subtree. A mount that lacks the group says nothing about it.
    std::string_view path = FindGroupPath(groups, is_v2);
    if (mount_root == "/") mount_root.clear();
    if (!path.starts_with('/') || !path.starts_with(mount_root)) continue;
    path.remove_prefix(mount_root.size());
    if (path == "/") path = {};
    if (!path.empty() && (path[0] != '/' || path.starts_with("/../"))) continue;
    limit = std::min(limit, ReadHierarchyLimit(mount_point, path, is_v2));
  }
  return limit;
}

}  // namespace twite::platform
