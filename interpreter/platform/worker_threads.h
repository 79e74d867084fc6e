#ifndef TWITE_INTERPRETER_PLATFORM_WORKER_THREADS_H_
#define TWITE_INTERPRETER_PLATFORM_WORKER_THREADS_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "interpreter/platform/platform.h"
#include "interpreter/platform/work_queue.h"

namespace twite {

// Threads that join the calling thread in one parallel loop at a time. The calling thread waits
// only for workers that have joined the loop, so a sleeping or descheduled worker delays nothing.
class WorkerThreads {
 public:
  // A job must call queue.Drain(thread, ...). The calling thread is thread 0.
  using Job = absl::FunctionRef<void(int thread, WorkQueue& queue)>;

  // Starts `thread_count` - 1 workers.
  explicit WorkerThreads(int thread_count);
  WorkerThreads(const WorkerThreads&) = delete;
  WorkerThreads& operator=(const WorkerThreads&) = delete;
  ~WorkerThreads();

  int thread_count() const { return queue_.thread_count(); }

  // Fills the queue with `item_count` items. Then runs `job` on the calling thread, and once on
  // each worker that joins before that call returns.
  void Run(int64_t item_count, Job job);

 private:
  struct WaitQueue {
    std::atomic<int> waiter_count = 0;
    std::condition_variable condition_variable;
  };

  // The child process of a fork has no workers, so its calling thread processes every item.
  bool is_forked() const { return platform::GetProcessId() != process_id_; }
  void RunWorkerLoop(int thread);
  template <typename Condition>
  void WaitUntil(Condition condition, WaitQueue& wait_queue, bool may_yield);
  void WakeAll(WaitQueue& wait_queue);

  // Bit fields: the latest job's number, whether it can be joined, and its active worker count.
  std::atomic<uint64_t> state_ = 0;
  const Job* job_ = nullptr;
  WorkQueue queue_;
  std::atomic<int> started_count_ = 0;
  std::mutex mutex_;
  WaitQueue idle_workers_;
  WaitQueue waiting_caller_;
  std::vector<platform::ThreadHandle> threads_;
  int64_t process_id_ = platform::GetProcessId();
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_PLATFORM_WORKER_THREADS_H_
