#ifndef TWITE_TOOLS_TWITE_COMMANDS_TIMING_H_
#define TWITE_TOOLS_TWITE_COMMANDS_TIMING_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace twite::cli {

class Stopwatch {
 public:
  double microseconds() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - start_).count();
  }
  double seconds() const { return microseconds() / 1e6; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

// Runs repeat until both minimums or either maximum is reached. There is always at least one run.
struct Schedule {
  int64_t min_runs = 10;
  double min_seconds = 1;
  int64_t max_runs = 1'000'000;
  double max_seconds = 150;
  // This is the pause after each run.
  double delay_seconds = 0;
  // This is the minimum interval between the starts of two runs.
  double period_seconds = 0;
};

// The values of --runs and --seconds. Setting either one replaces both minimums of a schedule.
struct DurationOptions {
  Schedule Override(Schedule schedule) const;

  std::optional<int> runs;
  std::optional<double> seconds;
};

// Calls `run` according to `schedule`, and returns the duration of each call in microseconds.
absl::StatusOr<std::vector<double>> TimeRuns(std::string_view activity, const Schedule& schedule,
                                             absl::FunctionRef<absl::Status()> run);

// Summary statistics of a non-empty list of values.
struct Statistics {
  static Statistics Compute(std::vector<double> values);

  int64_t count;
  double first, last;
  double min, median, p90, p99, max;
  double mean, deviation;
};

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_TIMING_H_
