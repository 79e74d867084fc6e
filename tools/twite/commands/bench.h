#ifndef TWITE_TOOLS_TWITE_COMMANDS_BENCH_H_
#define TWITE_TOOLS_TWITE_COMMANDS_BENCH_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "tools/twite/commands/benchmark_model.h"
#include "tools/twite/commands/inputs.h"
#include "tools/twite/commands/loaded_model.h"
#include "tools/twite/commands/timing.h"
#include "tools/twite/reporting/report.h"

namespace twite::cli {

struct BenchOptions {
  ModelOptions model;
  InputOptions inputs;
  DurationOptions duration;
  Schedule warm_up = {.min_runs = 1, .min_seconds = 0.5};
  Schedule timed = {.min_runs = 50, .min_seconds = 1};
  BenchmarkModelOptions benchmark_model;
};

// Executes `twite bench`.
absl::StatusOr<Report> ExecuteBench(BenchOptions options);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_BENCH_H_
