// Implements the flags and log lines of TensorFlow Lite's benchmark_model, for existing scripts.
#ifndef TWITE_TOOLS_TWITE_COMMANDS_BENCHMARK_MODEL_H_
#define TWITE_TOOLS_TWITE_COMMANDS_BENCHMARK_MODEL_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tools/twite/reporting/report.h"
#include "twite/model.h"

namespace twite::cli {

struct BenchOptions;

// The benchmark_model flags that have no exact equivalent among Twite's own.
struct BenchmarkModelOptions {
  std::optional<std::string> graph;
  std::optional<int> num_threads;
  bool use_xnnpack = true;
  std::string input_layer;
  std::string input_layer_shape;
  std::string input_layer_value_range;
  std::string input_layer_value_files;
  double run_frequency = -1;
  bool dry_run = false;
  bool list_signatures = false;
  bool enable_op_profiling = false;
  bool report_peak_memory_footprint = false;
  // Twite does not recognize these flags, such as those of other delegates.
  std::vector<std::string> unconsumed;
};

// Applies `options.benchmark_model` to the other members of `options`.
absl::Status TranslateFlags(BenchOptions& options);

// Formats `results`, the JSON of `twite bench`, as benchmark_model's log.
std::string FormatLog(const BenchOptions& options, const Model& model, const Json& results);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_BENCHMARK_MODEL_H_
