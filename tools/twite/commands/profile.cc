#include "tools/twite/commands/profile.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "tools/twite/formats/files.h"
#include "tools/twite/reporting/plan.h"

namespace twite::cli {
namespace {

constexpr std::string_view kPageTemplate =
#include "profile_page.inc"
    ;

// The median time of each step in microseconds, which is more robust to noise than the mean.
struct StepTimes {
  int64_t runs = 0;
  std::vector<double> medians;
};

absl::StatusOr<StepTimes> TimeSteps(const DurationOptions& duration, Runner& runner) {
  TWITE_TRY(runner.Invoke());
  std::vector<std::vector<double>> samples(runner.Plan().size());
  std::vector<double> end_times(samples.size());
  const auto run = [&] {
    const Stopwatch stopwatch;
    TWITE_TRY(runner.Invoke([&](int step) { end_times[step] = stopwatch.microseconds(); }));
    for (size_t i = 0; i < end_times.size(); ++i)
      samples[i].push_back(end_times[i] - (i > 0 ? end_times[i - 1] : 0));
    return absl::OkStatus();
  };
  TWITE_ASSIGN(const auto runs, TimeRuns("Profiling", duration.Override({.max_runs = 5000}), run));
  StepTimes times = {.runs = std::ssize(runs)};
  for (auto& step : samples) times.medians.push_back(Statistics::Compute(std::move(step)).median);
  return times;
}

void AddRates(double total_microseconds, Json& row) {
  const double microseconds = row["microseconds"];
  const auto compute_giga_rate = [&](double amount) {
    return amount > 0 && microseconds > 0 ? Json(amount / microseconds / 1e3) : Json();
  };
  row["share"] = total_microseconds > 0 ? microseconds / total_microseconds : 0;
  row["gmac_per_second"] = compute_giga_rate(row["multiply_accumulates"]);
  row["gb_per_second"] = compute_giga_rate(row["bytes"]);
}

Json SortSlowestFirst(Json rows) {
  std::multimap<double, Json> by_time;
  for (Json& row : rows) {
    const double microseconds = row["microseconds"];
    by_time.emplace(-microseconds, std::move(row));
  }
  rows.clear();
  for (auto& [time, row] : by_time) rows.push_back(std::move(row));
  return rows;
}

struct StepTotals {
  void Add(const Json& step) {
    ++count;
    microseconds += step["microseconds"].get<double>();
    multiply_accumulates += step["multiply_accumulates"].get<uint64_t>();
    bytes += step["bytes"].get<uint64_t>();
  }

  Json Describe(Json row, double total_microseconds) const {
    row.update({{"count", count},
                {"microseconds", microseconds},
                {"multiply_accumulates", multiply_accumulates},
                {"bytes", bytes}});
    AddRates(total_microseconds, row);
    return row;
  }

  int count = 0;
  double microseconds = 0;
  uint64_t multiply_accumulates = 0;
  uint64_t bytes = 0;
};

Json DescribeProfile(const ModelOptions& options, const Runner& runner, const StepTimes& times) {
  Json steps = DescribeSteps(runner);
  StepTotals total;
  std::map<std::pair<std::string, std::string>, StepTotals> by_operator;
  for (size_t i = 0; i < steps.size(); ++i) {
    Json& step = steps[i];
    step["microseconds"] = times.medians[i];
    total.Add(step);
    by_operator[{step["operator"], step["kernel"]}].Add(step);
  }
  for (Json& step : steps) AddRates(total.microseconds, step);
  Json operators = Json::array();
  for (const auto& [key, totals] : by_operator) {
    operators.push_back(
        totals.Describe({{"operator", key.first}, {"kernel", key.second}}, total.microseconds));
  }
  return {{"model", options.path},
          {"threads", options.threads},
          {"runs", times.runs},
          {"total", total.Describe(Json::object(), total.microseconds)},
          {"operators", SortSlowestFirst(std::move(operators))},
          {"steps", std::move(steps)},
          {"arena_bytes", runner.arena_size()},
          {"arena", DescribeArena(runner)}};
}

std::string FormatProfile(const Json& profile, std::optional<int> top) {
  const Column time = {"time", "microseconds", FormatTime};
  const Column share = {"share", "share", FormatPercent};
  const Column gmac = {"GMAC/s", "gmac_per_second", FormatNumber};
  const Column gb = {"GB/s", "gb_per_second", FormatNumber};
  const Column op = {"operator", "operator"};
  const Column kernel = {"kernel", "kernel"};

  Json steps = top ? SortSlowestFirst(profile["steps"]) : profile["steps"];
  while (top && std::ssize(steps) > *top) steps.erase(steps.size() - 1);
  return absl::StrCat(
      FormatText(profile["model"]), ": the median of ", FormatText(profile["runs"]),
      " runs of each step\n",
      FormatSection(top ? "Slowest steps" : "Steps",
                    FormatTable(steps, {{"step", "step"},
                                        {"node", "node"},
                                        op,
                                        kernel,
                                        time,
                                        share,
                                        gmac,
                                        gb,
                                        {"inputs", "inputs", FormatOperands},
                                        {"outputs", "outputs", FormatOperands}})),
      FormatSection("Operators",
                    FormatTable(profile["operators"],
                                {op, kernel, {"steps", "count"}, time, share, gmac, gb})),
      FormatSection("Total", FormatFields(profile["total"], {{"steps", "count"}, time, gmac, gb})));
}

// Formats the median step times as one run in the Trace Event format, which Perfetto opens.
std::string FormatTrace(const Json& profile) {
  Json events = Json::array();
  double start = 0;
  for (const Json& step : profile["steps"]) {
    events.push_back({{"name", step["operator"]},
                      {"cat", step["kernel"]},
                      {"ph", "X"},
                      {"pid", 1},
                      {"tid", 1},
                      {"ts", start},
                      {"dur", step["microseconds"]},
                      {"args", step}});
    start += step["microseconds"].get<double>();
  }
  return Serialize({{"traceEvents", events}, {"displayTimeUnit", "ns"}});
}

std::string FormatPage(const Json& profile) {
  // Escaping "<" prevents a name from closing the script element that holds the data.
  const std::string data = absl::StrReplaceAll(Serialize(profile), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(kPageTemplate, {{"PROFILE_JSON", data}});
}

}  // namespace

absl::StatusOr<Report> ProfileModel(const ProfileOptions& options, LoadedModel& model) {
  TWITE_ASSIGN(const StepTimes times,
               WithErrorContext(options.model.path, TimeSteps(options.duration, model.runner)));
  Report report = {.json = DescribeProfile(options.model, model.runner, times)};
  report.text = FormatProfile(report.json, options.top);
  if (const auto& path = options.trace_path) {
    TWITE_TRY(
        WithErrorContext(*path, WriteFile(*path, FormatTrace(report.json), options.overwrite)));
  }
  if (const auto& path = options.html_path) {
    TWITE_TRY(
        WithErrorContext(*path, WriteFile(*path, FormatPage(report.json), options.overwrite)));
  }
  return report;
}

absl::StatusOr<Report> ExecuteProfile(const ProfileOptions& options) {
  std::vector<std::string> output_paths;
  if (options.trace_path) output_paths.push_back(*options.trace_path);
  if (options.html_path) output_paths.push_back(*options.html_path);
  TWITE_TRY(CheckOutputPaths(output_paths, ListInputPaths(options.model, options.inputs),
                             options.overwrite));
  TWITE_ASSIGN(LoadedModel model, LoadModel(options.model));
  TWITE_TRY(SetInputs(options.inputs, model).status());
  return ProfileModel(options, model);
}

}  // namespace twite::cli
