#include "tools/twite/commands/bench.h"

#include <sys/resource.h>

#include <cstdint>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "tools/twite/commands/profile.h"
#include "tools/twite/formats/files.h"

namespace twite::cli {
namespace {

// Returns the peak resident set size of the process.
int64_t GetPeakResidentBytes() {
#ifdef __APPLE__
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
#else
  // On Linux, the peak from getrusage includes the resident size of the parent process at fork.
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  int64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
#endif
}

absl::StatusOr<Json> TimeInvokes(std::string_view activity, const Schedule& schedule,
                                 Runner& runner) {
  TWITE_ASSIGN(auto times, TimeRuns(activity, schedule, [&] { return runner.Invoke(); }));
  const Statistics statistics = Statistics::Compute(std::move(times));
  return Json{{"runs", statistics.count},    {"first", statistics.first},
              {"last", statistics.last},     {"min", statistics.min},
              {"median", statistics.median}, {"p90", statistics.p90},
              {"p99", statistics.p99},       {"max", statistics.max},
              {"mean", statistics.mean},     {"deviation", statistics.deviation}};
}

absl::Status MeasureRuns(const BenchOptions& options, Runner& runner, Json& results) {
  TWITE_ASSIGN(const Json warm_up, TimeInvokes("Warming up", options.warm_up, runner));
  // The peak is read before the timed runs, because their list of latencies is not the model's
  // memory, and is large for a fast model.
  const int64_t peak_bytes = GetPeakResidentBytes();
  TWITE_ASSIGN(const Json latency, TimeInvokes("Timing", options.timed, runner));
  results.update({{"first_run_microseconds", warm_up["first"]},
                  {"warm_up_microseconds", warm_up},
                  {"latency_microseconds", latency},
                  {"peak_bytes", peak_bytes}});
  return absl::OkStatus();
}

std::string FormatResults(const Json& results) {
  std::string text = FormatFields(results, {{"Model", "model"},
                                            {"Threads", "threads"},
                                            {"Start-up", "start_up_microseconds", FormatTime},
                                            {"First run", "first_run_microseconds", FormatTime},
                                            {"Peak memory", "peak_bytes", FormatBytes},
                                            {"Arena", "arena_bytes", FormatBytes}});
  if (!results.contains("latency_microseconds")) return text;
  return text + FormatSection("Latency", FormatTable(Json::array({results["latency_microseconds"]}),
                                                     {{"median", "median", FormatTime},
                                                      {"min", "min", FormatTime},
                                                      {"90%", "p90", FormatTime},
                                                      {"99%", "p99", FormatTime},
                                                      {"max", "max", FormatTime},
                                                      {"mean", "mean", FormatTime},
                                                      {"runs", "runs"}}));
}

}  // namespace

absl::StatusOr<Report> ExecuteBench(BenchOptions options) {
  TWITE_TRY(TranslateFlags(options));
  options.timed = options.duration.Override(options.timed);
  options.warm_up.max_runs = std::max<int64_t>(options.warm_up.min_runs, 1000);
  const BenchmarkModelOptions& flags = options.benchmark_model;
  const std::string& path = options.model.path;

  const int64_t peak_at_launch = GetPeakResidentBytes();
  const Stopwatch loading;
  TWITE_ASSIGN(LoadedModel model, LoadModel(options.model));
  double start_up = loading.microseconds();
  TWITE_TRY(SetInputs(options.inputs, model).status());
  const Stopwatch allocating;
  TWITE_TRY(WithErrorContext(path, model.runner.AllocateTensors()));
  start_up += allocating.microseconds();

  Report report = {.json = {{"model", path},
                            {"threads", options.model.threads},
                            {"start_up_microseconds", start_up},
                            {"arena_bytes", model.runner.arena_size()},
                            {"peak_bytes_at_launch", peak_at_launch},
                            {"peak_bytes_after_start_up", GetPeakResidentBytes()}}};
  if (!flags.dry_run)
    TWITE_TRY(WithErrorContext(path, MeasureRuns(options, model.runner, report.json)));
  report.text = flags.graph ? FormatLog(options, *model.interpreter.model(), report.json)
                            : FormatResults(report.json);
  if (flags.enable_op_profiling && !flags.dry_run) {
    TWITE_ASSIGN(const Report profile, ProfileModel({.model = options.model}, model));
    absl::StrAppend(
        &report.text,
        flags.graph ? "INFO: Operator-wise Profiling Info for Regular Benchmark Runs:" : "", "\n",
        profile.text);
    report.json["profile"] = profile.json;
  }
  if (!flags.unconsumed.empty()) {
    report.notes.push_back("WARN: Unconsumed cmdline flags: " +
                           absl::StrJoin(flags.unconsumed, " "));
  }
  return report;
}

}  // namespace twite::cli
