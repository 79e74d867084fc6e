#include "tools/twite/commands/benchmark_model.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include "tools/twite/commands/bench.h"

namespace twite::cli {
namespace {

std::vector<std::string> Split(std::string_view text, char delimiter) {
  return absl::StrSplit(text, delimiter, absl::SkipEmpty());
}

// --input_layer_shape has the form "1,224,224,3:1,10", in the order of --input_layer if that is
// set.
absl::Status TranslateShapes(const BenchmarkModelOptions& flags, InputOptions& inputs) {
  const std::vector<std::string> names = Split(flags.input_layer, ',');
  const std::vector<std::string> shapes = Split(flags.input_layer_shape, ':');
  TWITE_REQUIRE(names.empty() || shapes.empty() || names.size() == shapes.size(),
                "--input_layer has ", names.size(), " names, but --input_layer_shape has ",
                shapes.size(), " shapes");
  for (size_t i = 0; i < shapes.size(); ++i) {
    inputs.shapes.push_back(names.empty() ? shapes[i] : absl::StrCat(names[i], "=", shapes[i]));
  }
  return absl::OkStatus();
}

// `ranges` has the form "a,0,9:b,1,2". A colon within a name is doubled.
absl::Status TranslateRanges(std::string_view ranges, InputOptions& inputs) {
  for (const std::string& range :
       Split(absl::StrReplaceAll(ranges, {{"::", ":"}, {":", "\n"}}), '\n')) {
    const std::vector<std::string> parts = Split(range, ',');
    TWITE_REQUIRE(parts.size() == 3, "--input_layer_value_range has '", range,
                  "', but takes NAME,LOW,HIGH");
    inputs.ranges.push_back(absl::StrCat(parts[0], "=", parts[1], ",", parts[2]));
  }
  return absl::OkStatus();
}

template <typename... Parts>
void AppendLogLine(std::string& log, const Parts&... parts) {
  absl::StrAppend(&log, "INFO: ", parts..., "\n");
}

void LogSettings(const BenchOptions& options, std::string& log) {
  AppendLogLine(log, "Min num runs: [", options.timed.min_runs, "]");
  AppendLogLine(log, "Min runs duration (seconds): [", options.timed.min_seconds, "]");
  AppendLogLine(log, "Max runs duration (seconds): [", options.timed.max_seconds, "]");
  AppendLogLine(log, "Num threads: [", options.model.threads, "]");
  AppendLogLine(log, "Min warmup runs: [", options.warm_up.min_runs, "]");
  AppendLogLine(log, "Min warmup runs duration (seconds): [", options.warm_up.min_seconds, "]");
  AppendLogLine(log, "Graph: [", EscapeControlCharacters(options.model.path), "]");
  AppendLogLine(log, "Use xnnpack: [", options.model.kernels == KernelSet::kAll ? 1 : 0, "]");
}

void LogRuns(const Schedule& schedule, const Json& runs, std::string& log) {
  const auto get_rounded = [&](const char* key) { return std::llround(runs[key].get<double>()); };
  AppendLogLine(log, "Running benchmark for at least ", schedule.min_runs,
                " iterations and at least ", schedule.min_seconds,
                " seconds but terminate if exceeding ", schedule.max_seconds, " seconds.");
  AppendLogLine(log, "count=", get_rounded("runs"), " first=", get_rounded("first"),
                " curr=", get_rounded("last"), " min=", get_rounded("min"),
                " max=", get_rounded("max"), " avg=", runs["mean"].get<double>(),
                " std=", get_rounded("deviation"), "\n");
}

}  // namespace

absl::Status TranslateFlags(BenchOptions& options) {
  const BenchmarkModelOptions& flags = options.benchmark_model;
  if (flags.graph) options.model.path = *flags.graph;
  if (flags.num_threads) options.model.threads = std::max(*flags.num_threads, 1);
  if (!flags.use_xnnpack && options.model.kernels == KernelSet::kAll) {
    options.model.kernels = KernelSet::kWithoutDelegates;
  }
  if (options.model.signature == "") options.model.signature.reset();
  if (flags.run_frequency > 0) options.timed.period_seconds = 1 / flags.run_frequency;
  options.warm_up.max_seconds = options.timed.max_seconds;

  // The flag has the form "a:a.bin,b:b.bin". A colon within a name is doubled.
  for (const std::string& file : Split(flags.input_layer_value_files, ',')) {
    options.inputs.arguments.push_back(absl::StrReplaceAll(file, {{"::", ":"}, {":", "="}}));
    options.inputs.seed = options.inputs.seed.value_or(0);
  }
  TWITE_TRY(TranslateShapes(flags, options.inputs));
  return TranslateRanges(flags.input_layer_value_range, options.inputs);
}

std::string FormatLog(const BenchOptions& options, const Model& model, const Json& results) {
  const auto get_megabytes = [&](const char* key) {
    return (results[key].get<double>() - results["peak_bytes_at_launch"].get<double>()) / (1 << 20);
  };
  const double start_up = results["start_up_microseconds"];
  std::string log;
  AppendLogLine(log, "STARTING!");
  LogSettings(options, log);
  AppendLogLine(log, "Loaded model ", EscapeControlCharacters(options.model.path));
  if (options.benchmark_model.list_signatures) {
    for (const SignatureInfo& signature : model.signatures()) {
      AppendLogLine(log, "Signature: ", EscapeControlCharacters(signature.key));
    }
  }
  AppendLogLine(
      log, "The input model file size (MB): ", static_cast<double>(model.bytes().size()) / 1e6);
  AppendLogLine(log, "Initialized session in ", start_up / 1e3, "ms.");
  if (!results.contains("latency_microseconds")) return log;

  const Json& warm_up = results["warm_up_microseconds"];
  const Json& latency = results["latency_microseconds"];
  LogRuns(options.warm_up, warm_up, log);
  LogRuns(options.timed, latency, log);
  AppendLogLine(log, "Inference timings in us: Init: ", std::llround(start_up),
                ", First inference: ", std::llround(warm_up["first"].get<double>()),
                ", Warmup (avg): ", warm_up["mean"].get<double>(),
                ", Inference (avg): ", latency["mean"].get<double>());
  AppendLogLine(log, "Memory footprint delta from the start of the tool (MB): init=",
                get_megabytes("peak_bytes_after_start_up"),
                " overall=", get_megabytes("peak_bytes"));
  if (options.benchmark_model.report_peak_memory_footprint) {
    AppendLogLine(log, "Overall peak memory footprint (MB) via periodic monitoring: ",
                  results["peak_bytes"].get<double>() / (1 << 20));
  }
  return log;
}

}  // namespace twite::cli
