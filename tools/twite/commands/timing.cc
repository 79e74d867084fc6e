#include "tools/twite/commands/timing.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <numeric>
#include <thread>
#include <vector>

#include "tools/twite/reporting/progress.h"
#include "twite/status.h"

namespace twite::cli {
namespace {

double ComputeProgress(const Schedule& schedule, double runs, double seconds) {
  const auto compute_ratio = [](double done, double target) {
    return target > 0 ? done / target : 1;
  };
  const double minimum_progress = std::min(compute_ratio(runs, schedule.min_runs),
                                           compute_ratio(seconds, schedule.min_seconds));
  return std::max({minimum_progress, compute_ratio(runs, schedule.max_runs),
                   compute_ratio(seconds, schedule.max_seconds)});
}

}  // namespace

Schedule DurationOptions::Override(Schedule schedule) const {
  if (!runs && !seconds) return schedule;
  schedule.min_runs = runs.value_or(1);
  schedule.min_seconds = seconds.value_or(0);
  schedule.max_runs = std::max(schedule.max_runs, schedule.min_runs);
  schedule.max_seconds = std::numeric_limits<double>::infinity();
  return schedule;
}

absl::StatusOr<std::vector<double>> TimeRuns(std::string_view activity, const Schedule& schedule,
                                             absl::FunctionRef<absl::Status()> run) {
  std::vector<double> times;
  Progress progress(activity);
  const Stopwatch total;
  for (double done = 0; done < 1;) {
    const Stopwatch stopwatch;
    TWITE_TRY(run());
    times.push_back(stopwatch.microseconds());
    std::this_thread::sleep_for(std::chrono::duration<double>(
        std::max(schedule.delay_seconds, schedule.period_seconds - (times.back() / 1e6))));
    done = ComputeProgress(schedule, static_cast<double>(times.size()), total.seconds());
    progress.Update(done);
  }
  return times;
}

Statistics Statistics::Compute(std::vector<double> values) {
  const auto count = static_cast<double>(values.size());
  Statistics result = {.count = std::ssize(values), .first = values.front(), .last = values.back()};
  std::sort(values.begin(), values.end());
  const auto get_percentile = [&](double fraction) {
    return values[static_cast<size_t>(std::ceil(fraction * count)) - 1];
  };
  result.min = values.front();
  result.median = get_percentile(0.5);
  result.p90 = get_percentile(0.9);
  result.p99 = get_percentile(0.99);
  result.max = values.back();
  result.mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double sum_of_squares = 0;
  for (const double value : values) sum_of_squares += (value - result.mean) * (value - result.mean);
  result.deviation = std::sqrt(sum_of_squares / count);
  return result;
}

}  // namespace twite::cli
