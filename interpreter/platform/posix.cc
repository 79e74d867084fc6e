#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <string>

#include <bit>
#include <chrono>
#include <optional>
#include "interpreter/platform/linux_cgroup.h"
#include "interpreter/platform/platform.h"
#include "interpreter/platform/posix_bus_error.h"
#include "twite/status.h"

namespace twite::platform {
namespace {

constexpr uint64_t kNanosecondsPerSecond = 1'000'000'000;

uint64_t ToNanoseconds(const timespec& time) {
  return (static_cast<uint64_t>(time.tv_sec) * kNanosecondsPerSecond) + time.tv_nsec;
}

// Returns the time of the clock that file timestamps come from.
uint64_t ReadFileClock() {
  timespec time = {};
#ifdef CLOCK_REALTIME_COARSE
  clock_gettime(CLOCK_REALTIME_COARSE, &time);
#else
  clock_gettime(CLOCK_REALTIME, &time);
#endif
  return ToNanoseconds(time);
}

}  // namespace

absl::StatusOr<File> File::Open(const std::string& path) {
  TWITE_REQUIRE(path.find('\0') == std::string::npos, "the path contains a null character");
  File file;
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  file.descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file.descriptor_ < 0) return absl::ErrnoToStatus(errno, "cannot open the file");
  return file;
}

absl::StatusOr<File> File::Duplicate(int descriptor) {
  File file;
  file.descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (file.descriptor_ < 0) return absl::ErrnoToStatus(errno, "cannot read the file");
  return file;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<FileStatus> File::GetStatus() const {
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0) return absl::ErrnoToStatus(errno, "cannot read the file");
  TWITE_REQUIRE(!S_ISDIR(status.st_mode), "it is a directory, not a .tflite file");
  TWITE_REQUIRE(S_ISREG(status.st_mode), "it is not a regular file");
#ifdef __APPLE__
  return FileStatus{status.st_size, status.st_ino, ToNanoseconds(status.st_mtimespec),
                    ToNanoseconds(status.st_ctimespec)};
#else
  return FileStatus{status.st_size, status.st_ino, ToNanoseconds(status.st_mtim),
                    ToNanoseconds(status.st_ctim)};
#endif
}

absl::Status File::ReadAt(int64_t offset, absl::Span<uint8_t> destination) const {
  // Some systems reject a single read of 2 GiB or more.
  constexpr size_t kMaxReadSize = size_t{1} << 30;
  while (!destination.empty()) {
    const ssize_t count =
        pread(descriptor_, destination.data(), std::min(destination.size(), kMaxReadSize), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return absl::ErrnoToStatus(errno, "cannot read the file");
    TWITE_REQUIRE(count > 0, "the file was truncated before offset ", offset);
    destination.remove_prefix(count);
    offset += count;
  }
  return absl::OkStatus();
}

void WaitForNextTimestamp(const FileStatus& status) {
  // The timestamp's trailing zeros give the resolution: 2 s on FAT, and 10 ms on exFAT.
  constexpr uint64_t kTenMilliseconds = 10'000'000;
  const uint64_t written = status.modification_time;
  uint64_t resolution = 1;
  if (written % kTenMilliseconds == 0) resolution = kTenMilliseconds;
  if (written % kNanosecondsPerSecond == 0) resolution = 2 * kNanosecondsPerSecond;
  // The clock may lag a timestamp by one tick. A timestamp further in the future did not come from
  // this clock, so it causes no wait.
  const uint64_t deadline = written + resolution;
  while (deadline - ReadFileClock() - 1 < resolution + (2 * kTenMilliseconds)) {
    constexpr timespec kPollInterval = {.tv_sec = 0, .tv_nsec = 250'000};
    nanosleep(&kPollInterval, nullptr);
  }
}

absl::StatusOr<Mapping> Mapping::MapAnonymous(size_t size) {
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) {
    return Error(absl::StatusCode::kResourceExhausted, "cannot allocate ", size, " bytes");
  }
  Mapping mapping;
  mapping.bytes_ = {static_cast<uint8_t*>(address), size};
  return mapping;
}

absl::StatusOr<Mapping> Mapping::MapFile(const File& file, int64_t offset, size_t size) {
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), offset);
  if (address == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map the file");
  Mapping mapping;
  mapping.bytes_ = {static_cast<uint8_t*>(address), size};
  mapping.guard_ = AddGuardedRange(mapping.bytes_, file.descriptor(), offset);
  return mapping;
}

Mapping::~Mapping() {
  if (guard_ != nullptr) RemoveGuardedRange(*guard_);
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

bool Mapping::has_faulted() const { return guard_ != nullptr && HasFaulted(*guard_); }

bool Mapping::DetachFromFile([[maybe_unused]] const File& file,
                             [[maybe_unused]] int64_t offset) const {
#ifdef MREMAP_FIXED
  // Unlike private anonymous pages, shared ones keep their contents through Advice::kEvict.
  const size_t size = bytes_.size();
  void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return false;
  AdvisePages(bytes_, Advice::kEvict);
  if (file.ReadAt(offset, {static_cast<uint8_t*>(copy), size}).ok() &&
      mprotect(copy, size, PROT_READ) == 0 &&
      mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, bytes_.data()) != MAP_FAILED) {
    MarkDetached(*guard_);
    return true;
  }
  munmap(copy, size);
#endif
  return false;
}

void AdvisePages(absl::Span<const uint8_t> bytes, Advice advice) {
  int flag = advice == Advice::kEvict ? MADV_DONTNEED : MADV_NORMAL;
#ifdef MADV_POPULATE_WRITE
  if (advice == Advice::kPopulate) flag = MADV_POPULATE_WRITE;
#endif
#ifdef MADV_HUGEPAGE
  if (advice == Advice::kHugePages) flag = MADV_HUGEPAGE;
#endif
#ifdef MADV_NOHUGEPAGE
  if (advice == Advice::kSparse) flag = MADV_NOHUGEPAGE;
#endif
#ifdef MADV_DONTDUMP
  // A fault maps a whole folio of the page cache, but stops at the end of a virtual memory area.
  // A flag that differs from the neighbouring pages' gives the range an area of its own.
  if (advice == Advice::kIsolate) flag = MADV_DONTDUMP;
#endif
  if (flag == MADV_NORMAL) return;
  const size_t page_offset = reinterpret_cast<uintptr_t>(bytes.data()) % GetPageSize();
  madvise(const_cast<uint8_t*>(bytes.data()) - page_offset, page_offset + bytes.size(), flag);
}

size_t GetPageSize() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

uint64_t GetMemoryLimit() {
  const int64_t page_count = sysconf(_SC_PHYS_PAGES);
  const uint64_t physical_size =
      page_count > 0 ? static_cast<uint64_t>(page_count) * GetPageSize() : UINT64_MAX;
  return std::min(physical_size, ReadCgroupMemoryLimit(/*root_directory=*/""));
}

std::optional<ThreadHandle> StartThread(void* (*entry)(void*), void* argument) {
  pthread_t thread = {};
  if (pthread_create(&thread, nullptr, entry, argument) != 0) return std::nullopt;
  return std::bit_cast<ThreadHandle>(thread);
}

void JoinThread(ThreadHandle thread) { pthread_join(std::bit_cast<pthread_t>(thread), nullptr); }

void YieldThread() { sched_yield(); }

int64_t GetProcessId() { return getpid(); }

std::chrono::nanoseconds ReadMonotonicClock() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

}  // namespace twite::platform
