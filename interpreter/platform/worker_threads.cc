#include "interpreter/platform/worker_threads.h"

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "interpreter/platform/platform.h"
#include "interpreter/platform/tuning.h"

namespace twite {
namespace {

// The bit fields of `state_`.
constexpr uint64_t kActiveCountMask = (1 << 16) - 1;
constexpr uint64_t kJoinableBit = 1 << 16;
constexpr uint64_t kStopBit = 1 << 17;
constexpr uint64_t kJobIncrement = 1 << 18;

void PauseCpu() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

WorkerThreads::WorkerThreads(int thread_count) : queue_(thread_count) {
  const auto run_worker = [](void* argument) -> void* {
    auto& workers = *static_cast<WorkerThreads*>(argument);
    workers.RunWorkerLoop(++workers.started_count_);
    return nullptr;
  };
  for (int i = 1; i < thread_count; ++i) {
    const std::optional<platform::ThreadHandle> thread = platform::StartThread(run_worker, this);
    // The threads that exist steal the items of any that could not be created.
    if (!thread.has_value()) break;
    threads_.push_back(*thread);
  }
}

WorkerThreads::~WorkerThreads() {
  if (is_forked()) {
    // After fork(), destroying the condition variable would block on the parent's waiters, so
    // reinitialize it.
    std::construct_at(&idle_workers_);
    std::construct_at(&mutex_);
    return;
  }
  state_ |= kStopBit;
  WakeAll(idle_workers_);
  for (const platform::ThreadHandle thread : threads_) platform::JoinThread(thread);
}

// Spins before it sleeps, because during a run the next job arrives sooner than a wake-up takes.
template <typename Condition>
void WorkerThreads::WaitUntil(Condition condition, WaitQueue& wait_queue, bool may_yield) {
  if (condition()) return;
  const std::chrono::nanoseconds start_time = platform::ReadMonotonicClock();
  for (std::chrono::nanoseconds elapsed = {}; elapsed < tuning::kSpinDurationBeforeSleep;
       elapsed = platform::ReadMonotonicClock() - start_time) {
    if (may_yield && elapsed > tuning::kSpinDurationBeforeYield) platform::YieldThread();
    for (int i = 0; i < tuning::kSpinsPerClockRead; ++i) {
      if (condition()) return;
      PauseCpu();
    }
  }
  std::unique_lock lock(mutex_);
  ++wait_queue.waiter_count;
  wait_queue.condition_variable.wait(lock, condition);
  --wait_queue.waiter_count;
}

void WorkerThreads::WakeAll(WaitQueue& wait_queue) {
  if (wait_queue.waiter_count == 0 || is_forked()) return;
  // A thread that has incremented `waiter_count` holds the mutex until it waits, so locking the
  // mutex prevents a lost wake-up.
  { const std::scoped_lock lock(mutex_); }
  wait_queue.condition_variable.notify_all();
}

void WorkerThreads::Run(int64_t item_count, Job job) {
  queue_.Reset(item_count);
  job_ = &job;
  state_ += kJobIncrement + kJoinableBit;
  WakeAll(idle_workers_);
  job(0, queue_);
  state_ -= kJoinableBit;
  // Yielding could deschedule the calling thread for much longer than the last item takes.
  WaitUntil([this] { return (state_ & kActiveCountMask) == 0; }, waiting_caller_,
            /*may_yield=*/false);
}

void WorkerThreads::RunWorkerLoop(int thread) {
  uint64_t latest_job = 0;
  while (true) {
    uint64_t state = 0;
    WaitUntil(
        [&] {
          state = state_;
          return state / kJobIncrement != latest_job || (state & kStopBit) != 0;
        },
        idle_workers_, /*may_yield=*/true);
    if ((state & kStopBit) != 0) return;
    while ((state & kJoinableBit) != 0 && !state_.compare_exchange_weak(state, state + 1)) {
      PauseCpu();
    }
    latest_job = state / kJobIncrement;
    if ((state & kJoinableBit) == 0) continue;
    (*job_)(thread, queue_);
    if ((--state_ & (kJoinableBit | kActiveCountMask)) == 0) WakeAll(waiting_caller_);
  }
}

}  // namespace twite
