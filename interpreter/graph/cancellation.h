#ifndef TWITE_INTERPRETER_GRAPH_CANCELLATION_H_
#define TWITE_INTERPRETER_GRAPH_CANCELLATION_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <utility>

#include "absl/status/statusor.h"
#include "twite/interpreter.h"

namespace twite {

// The conditions that stop a run between two steps: a cancellation, a time limit and a callback.
class CancellationState {
 public:
  // This is the only member that another thread or a signal handler may call.
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  void set_time_limit(std::chrono::nanoseconds limit) { time_limit_ = limit; }
  void set_stop_check(std::function<absl::Status()> check) { stop_check_ = std::move(check); }

  // Clears any earlier cancellation, and records the start time.
  void BeginRun();

  // This fast test runs before each step. If it is false, Check would succeed.
  bool needs_check() const { return needs_polling_ || cancelled_.load(std::memory_order_relaxed); }
  absl::Status Check() const;

 private:
  bool has_time_limit() const { return time_limit_ != kNoTimeLimit; }

  std::atomic<bool> cancelled_ = false;
  bool needs_polling_ = false;
  std::chrono::nanoseconds time_limit_ = kNoTimeLimit;
  std::chrono::nanoseconds start_time_ = {};
  std::function<absl::Status()> stop_check_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_CANCELLATION_H_
