// The interface to the operating system: files, virtual memory, threads and clocks. Each platform
// implements it in its own files in this directory. No other directory of the runtime includes a
// system header.
#ifndef TWITE_INTERPRETER_PLATFORM_PLATFORM_H_
#define TWITE_INTERPRETER_PLATFORM_PLATFORM_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <chrono>
#include <optional>
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace twite::platform {

struct FileStatus {
  int64_t size = 0;
  uint64_t inode = 0;
  // Both times are in nanoseconds since the epoch, modulo 2^64. A write sets both of them. A change
  // of the name, the links or the permissions sets only `status_change_time`.
  uint64_t modification_time = 0;
  uint64_t status_change_time = 0;
};

// A file that is open for reading.
class File {
 public:
  static absl::StatusOr<File> Open(const std::string& path);
  // The caller remains the owner of `descriptor`.
  static absl::StatusOr<File> Duplicate(int descriptor);

  File() = default;
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  int descriptor() const { return descriptor_; }

  // Fails unless this is a regular file.
  absl::StatusOr<FileStatus> GetStatus() const;
  // Fails unless all of `destination` can be filled.
  absl::Status ReadAt(int64_t offset, absl::Span<uint8_t> destination) const;

 private:
  int descriptor_ = -1;
};

// File systems round timestamps, so a write that closely follows another may not change them. This
// returns once any further write would. It blocks only for a file that has just been written.
void WaitForNextTimestamp(const FileStatus& status);

struct GuardedRange;

// A range of the address space, which is unmapped on destruction.
class Mapping {
 public:
  // The pages are writable and zero-filled, and take no memory until they are written.
  static absl::StatusOr<Mapping> MapAnonymous(size_t size);

  // The pages are read-only. `offset` is a multiple of the page size, and `file` must stay open. If
  // a page cannot be read, as after truncation, all pages read as zeros and has_faulted() is true.
  static absl::StatusOr<Mapping> MapFile(const File& file, int64_t offset, size_t size);

  Mapping() = default;
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(guard_, other.guard_);
    return *this;
  }
  ~Mapping();

  absl::Span<uint8_t> bytes() const { return bytes_; }
  bool has_faulted() const;

  // Atomically replaces the pages of a file mapping with a copy, which later writes to the file do
  // not affect. Other threads may keep reading. Returns false if the mapping is left as it was.
  bool DetachFromFile(const File& file, int64_t offset) const;

 private:
  absl::Span<uint8_t> bytes_;
  GuardedRange* guard_ = nullptr;
};

enum class Advice {
  // Allocates the pages of an anonymous mapping in one call instead of one fault for each.
  kPopulate,
  // Backs an anonymous mapping with huge pages.
  kHugePages,
  // Keeps a write to an anonymous mapping from allocating a huge page.
  kSparse,
  // Removes the pages of a file mapping from the resident set.
  kEvict,
  // Keeps a page fault in a file mapping from mapping pages across the bounds of the range.
  kIsolate,
};

// Applies a hint, which the system may ignore, to the pages that overlap `bytes`.
void AdvisePages(absl::Span<const uint8_t> bytes, Advice advice);

size_t GetPageSize();

// Returns the bytes of physical memory or, if it is lower, the process's cgroup limit.
uint64_t GetMemoryLimit();

enum class ThreadHandle : uintptr_t {};

// Calls `entry(argument)` on a new thread. Returns nullopt if the system cannot create one, where
// std::thread would terminate a program that is built without exceptions.
std::optional<ThreadHandle> StartThread(void* (*entry)(void*), void* argument);
void JoinThread(ThreadHandle thread);
// Lets another runnable thread use the calling thread's core.
void YieldThread();

// The result changes in the child process of a fork.
int64_t GetProcessId();

// Returns the time since an arbitrary origin. It never decreases.
std::chrono::nanoseconds ReadMonotonicClock();

}  // namespace twite::platform

#endif  // TWITE_INTERPRETER_PLATFORM_PLATFORM_H_
