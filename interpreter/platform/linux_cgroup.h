#ifndef TWITE_INTERPRETER_PLATFORM_LINUX_CGROUP_H_
#define TWITE_INTERPRETER_PLATFORM_LINUX_CGROUP_H_

#include <cstdint>
#include <string>

namespace twite::platform {

// Returns the lowest memory limit of the process's cgroup and its ancestors, in v1 and v2, or
// UINT64_MAX if there is none. `root_directory` is prepended to the paths of /proc and the mounts.
uint64_t ReadCgroupMemoryLimit(const std::string& root_directory);

}  // namespace twite::platform

#endif  // TWITE_INTERPRETER_PLATFORM_LINUX_CGROUP_H_
