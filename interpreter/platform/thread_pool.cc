#include "interpreter/platform/thread_pool.h"

#include <algorithm>
#include <cstdint>
#include <memory>

#include "interpreter/platform/tuning.h"
#include "interpreter/platform/worker_threads.h"

namespace twite {

ThreadPool::ThreadPool(int thread_count) : size_(thread_count) {
  if (thread_count > 1) workers_ = std::make_unique<WorkerThreads>(thread_count);
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::RunInParallel(int64_t count, int64_t item_cycles, Task task) const {
  const bool is_large =
      item_cycles > tuning::kMinParallelChunkCycles * tuning::kChunksPerThread * size_ / count;
  const int64_t chunk_count = std::min(count, size_ * (is_large ? tuning::kChunksPerThread : 1));
  workers_->Run(chunk_count, [&](int thread, WorkQueue& queue) {
    queue.Drain(thread, [&](int64_t chunk) {
      task(count * chunk / chunk_count, count * (chunk + 1) / chunk_count, thread);
    });
  });
}

}  // namespace twite
