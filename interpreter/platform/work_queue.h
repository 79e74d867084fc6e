#ifndef TWITE_INTERPRETER_PLATFORM_WORK_QUEUE_H_
#define TWITE_INTERPRETER_PLATFORM_WORK_QUEUE_H_

#include <atomic>
#include <cstdint>
#include <vector>

namespace twite {

// Distributes the items of one parallel loop by work stealing. Each thread has a contiguous range,
// which it processes from the front. A thread whose range is empty steals from the back of the
// others, so the loop completes even if only one thread takes part.
class WorkQueue {
 public:
  explicit WorkQueue(int thread_count) : ranges_(thread_count) {}

  int thread_count() const { return static_cast<int>(ranges_.size()); }

  // Divides the items [0, item_count) evenly. No thread may be in Drain.
  void Reset(int64_t item_count) {
    const int64_t quotient = item_count / thread_count();
    int64_t remainder = item_count % thread_count();
    int64_t begin = 0;
    for (Range& range : ranges_) {
      const int64_t size = quotient + (remainder-- > 0 ? 1 : 0);
      range.begin = begin;
      begin += size;
      range.end.store(begin, std::memory_order_relaxed);
      range.unclaimed_count.store(size, std::memory_order_relaxed);
    }
  }

  // Calls `process(item)` until every item is claimed. Concurrent calls need distinct values of
  // `thread`, and each `thread` may call it once after a Reset.
  template <typename Process>
  void Drain(int thread, Process process) {
    int64_t next_own_item = ranges_[thread].begin;
    int owner = thread;
    do {
      Range& range = ranges_[owner];
      while (range.unclaimed_count.fetch_sub(1, std::memory_order_relaxed) > 0) {
        process(owner == thread ? next_own_item++
                                : range.end.fetch_sub(1, std::memory_order_relaxed) - 1);
      }
      owner = (owner == 0 ? thread_count() : owner) - 1;
    } while (owner != thread);
  }

 private:
  // Each range has its own cache line, which avoids false sharing.
  struct alignas(64) Range {
    int64_t begin = 0;
    std::atomic<int64_t> end = 0;
    // A thread claims an item by decrementing this from a positive value, so the front and the back
    // of the range never cross.
    std::atomic<int64_t> unclaimed_count = 0;
  };

  std::vector<Range> ranges_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_PLATFORM_WORK_QUEUE_H_
