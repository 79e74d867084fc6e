#ifndef TWITE_INTERPRETER_PLATFORM_THREAD_POOL_H_
#define TWITE_INTERPRETER_PLATFORM_THREAD_POOL_H_

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "interpreter/platform/tuning.h"

struct pthreadpool;

namespace twite {

class WorkerThreads;

// The threads of one interpreter, which Twite's kernels and XNNPACK's share.
class ThreadPool {
 public:
  // Processes the items [begin, end). `thread` is below size(), and indexes per-thread scratch.
  using Task = absl::FunctionRef<void(int64_t begin, int64_t end, int thread)>;

  // `thread_count` includes the calling thread.
  explicit ThreadPool(int thread_count);
  ~ThreadPool();

  int size() const { return size_; }

  // The pool as XNNPACK's argument, or null if size() is 1. See pthreadpool_adapter.cc.
  pthreadpool* handle() const;

  // Runs `task` over `count` items, each of which takes an estimated `item_cycles`. If the total is
  // too small to amortize waking a worker, all items run on the calling thread.
  void ParallelFor(int64_t count, int64_t item_cycles, Task task) const {
    if (size_ > 1 && count > 1 && item_cycles > tuning::kMinParallelCycles / count) {
      RunInParallel(count, item_cycles, task);
    } else if (count > 0) {
      task(0, count, 0);
    }
  }

 private:
  void RunInParallel(int64_t count, int64_t item_cycles, Task task) const;

  std::unique_ptr<WorkerThreads> workers_;
  int size_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_PLATFORM_THREAD_POOL_H_
