#include "interpreter/platform/posix_bus_error.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>

namespace twite::platform {

// A node of a lock-free list. Nodes are reused but never freed, so the handler can always walk it.
struct GuardedRange {
  GuardedRange* next = nullptr;
  std::atomic<bool> is_allocated = true;
  // The other fields are valid while this is not null.
  std::atomic<uint8_t*> start = nullptr;
  size_t size = 0;
  int descriptor = -1;
  std::atomic<int64_t> file_end = 0;
  std::atomic<bool> has_faulted = false;
  // The number of handlers that are inspecting the node. Removal waits for them.
  std::atomic<int> reader_count = 0;
};

namespace {

constinit std::atomic<GuardedRange*> first_range = nullptr;
constinit std::atomic<bool> was_handler_installed = false;
constinit struct sigaction previous_action = {};

// Whether a thread of this process sent the signal, in which case it has no fault address.
bool WasRaised(const siginfo_t& info) {
#ifdef SI_TKILL
  return info.si_code == SI_TKILL && info.si_pid == getpid();
#else
  return false;
#endif
}

bool IsFault(const siginfo_t& info) {
  return info.si_code == BUS_ADRERR || info.si_code == BUS_OBJERR || info.si_code == BUS_ADRALN;
}

bool IsCauseOfSignal(const GuardedRange& range, const uint8_t* start, const siginfo_t& info) {
  if (IsFault(info)) {
    return reinterpret_cast<uintptr_t>(info.si_addr) - reinterpret_cast<uintptr_t>(start) <
           range.size;
  }
  // A handler that was installed later, such as Python's faulthandler, may forward a fault with
  // raise(). If the range was not the cause after all, the faulting instruction traps again.
  struct stat status = {};
  return WasRaised(info) && !range.has_faulted && fstat(range.descriptor, &status) == 0 &&
         status.st_size < range.file_end;
}

bool ReplaceFaultingRanges(const siginfo_t& info) {
  bool was_replaced = false;
  for (GuardedRange* range = first_range; range != nullptr; range = range->next) {
    ++range->reader_count;
    uint8_t* start = range->start;
    if (start != nullptr && IsCauseOfSignal(*range, start, info)) {
      // The flag comes first, so that any thread that has read zeros finds it set.
      range->has_faulted = true;
      // POSIX does not list mmap as async-signal-safe, but it is a plain system call.
      was_replaced |= mmap(start, range->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                           -1, 0) != MAP_FAILED;
    }
    --range->reader_count;
  }
  return was_replaced;
}

bool HasHandler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void ForwardSignal(int signal_number, siginfo_t* info, void* context) {
  const struct sigaction action = previous_action;
  if (!HasHandler(action)) {
    if (action.sa_handler == SIG_IGN && !IsFault(*info)) return;
    // The signal stays blocked until this handler returns, and then terminates the process.
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) previous_action.sa_handler = SIG_DFL;
  pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal_number, info, context);
  } else {
    action.sa_handler(signal_number);
  }
}

void HandleBusError(int signal_number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool was_handled = ReplaceFaultingRanges(*info);
  errno = saved_errno;
  if (!was_handled) ForwardSignal(signal_number, info, context);
}

// A handler that has replaced this one forwards to it, so installing it again would form a cycle.
// It is installed again only if the process has since reset the signal's action.
void InstallHandler() {
  struct sigaction current = {};
  sigaction(SIGBUS, nullptr, &current);
  if (was_handler_installed.exchange(true) && HasHandler(current)) return;
  previous_action = current;
  struct sigaction action = {};
  action.sa_sigaction = HandleBusError;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigaction(SIGBUS, &action, nullptr);
}

// The handler must not outlive its code when the library is unloaded.
[[gnu::destructor]] void UninstallHandler() {
  struct sigaction current = {};
  if (was_handler_installed && sigaction(SIGBUS, nullptr, &current) == 0 &&
      current.sa_sigaction == HandleBusError) {
    sigaction(SIGBUS, &previous_action, nullptr);
  }
}

GuardedRange* AllocateRange() {
  for (GuardedRange* range = first_range; range != nullptr; range = range->next) {
    if (!range->is_allocated.exchange(true)) return range;
  }
  auto* range = new GuardedRange;
  range->next = first_range;
  while (!first_range.compare_exchange_weak(range->next, range)) {
  }
  return range;
}

}  // namespace

GuardedRange* AddGuardedRange(absl::Span<uint8_t> bytes, int descriptor, int64_t file_offset) {
  // A thread that finds another one installing the handler has no need to repeat that.
  static constinit std::atomic<bool> is_installing = false;
  if (!is_installing.exchange(true)) {
    InstallHandler();
    is_installing = false;
  }
  GuardedRange* range = AllocateRange();
  range->size = bytes.size();
  range->descriptor = descriptor;
  range->file_end = file_offset + std::ssize(bytes);
  range->has_faulted = false;
  range->start = bytes.data();
  return range;
}

void RemoveGuardedRange(GuardedRange& range) {
  range.start = nullptr;
  while (range.reader_count != 0) sched_yield();
  range.is_allocated = false;
}

void MarkDetached(GuardedRange& range) { range.file_end = 0; }

bool HasFaulted(const GuardedRange& range) { return range.has_faulted; }

}  // namespace twite::platform
