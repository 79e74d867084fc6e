#include "interpreter/graph/cancellation.h"

#include <atomic>
#include <chrono>

#include "interpreter/platform/platform.h"
#include "twite/status.h"

namespace twite {

void CancellationState::BeginRun() {
  cancelled_.store(false, std::memory_order_relaxed);
  needs_polling_ = has_time_limit() || stop_check_ != nullptr;
  if (has_time_limit()) start_time_ = platform::ReadMonotonicClock();
}

absl::Status CancellationState::Check() const {
  if (cancelled_.load(std::memory_order_relaxed)) {
    return Error(absl::StatusCode::kCancelled, "the run was cancelled");
  }
  if (has_time_limit() && platform::ReadMonotonicClock() - start_time_ >= time_limit_) {
    return Error(absl::StatusCode::kDeadlineExceeded, "the run reached its time limit of ",
                 std::chrono::duration<double>(time_limit_).count(), " s");
  }
  return stop_check_ == nullptr ? absl::OkStatus() : stop_check_();
}

}  // namespace twite
