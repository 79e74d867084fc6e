// Parses the command line of `twite`. CLI11 is slow to compile, so only this file includes it.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tools/twite/commands/arguments.h"
#include "tools/twite/commands/bench.h"
#include "tools/twite/commands/check.h"
#include "tools/twite/commands/inspect.h"
#include "tools/twite/commands/profile.h"
#include "tools/twite/commands/run.h"
#include "twite/twite.h"

namespace twite::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsageError = 2;
constexpr int kExitCheckFailed = 3;

int ReportError(int exit_code, std::string_view message) {
  std::cerr << "twite: " << EscapeControlCharacters(message) << '\n';
  return exit_code;
}

CLI::Range MakePositiveRange() { return {1, INT32_MAX}; }

// Adds a repeatable option that takes one value each time, so that it does not consume the
// positional arguments after it.
template <typename T>
CLI::Option* AddRepeatedOption(CLI::App& command, const std::string& name, std::vector<T>& values,
                               const std::string& value_syntax, const std::string& description) {
  return command.add_option(name, values, description)
      ->allow_extra_args(false)
      ->option_text(value_syntax);
}

void AddModelOptions(CLI::App& command, ModelOptions& options) {
  const std::map<std::string, KernelSet> kernel_sets = {
      {"all", KernelSet::kAll},
      {"no-delegates", KernelSet::kWithoutDelegates},
      {"reference", KernelSet::kReference}};
  command.add_option("model", options.path, "A .tflite file")->option_text("FILE")->required();
  command.option_defaults()->group("Model");
  command.add_option("--signature", options.signature, "Use this signature, with its names")
      ->type_name("KEY");
  command.add_option("--threads", options.threads, "Threads that a run may use")
      ->check(CLI::Range(1, kMaxThreads))
      ->option_text("N=1");
  command
      .add_option_function<std::string>(
          "--kernels",
          [&options, kernel_sets](const std::string& name) {
            options.kernels = kernel_sets.at(name);
          },
          "all, no-delegates (without XNNPACK) or reference")
      ->check(CLI::IsMember(kernel_sets))
      ->option_text("SET=all");
  AddRepeatedOption(command, "--disable-pass", options.disabled_passes, "NAME",
                    "Skip this graph pass; `inspect --pass-times` lists them");
  command.add_option("--time-limit", options.time_limit, "Stop a run that takes longer")
      ->option_text("SECONDS");
  const std::map<std::string, double> units = {{"b", 1},       {"kb", 1e3},     {"mb", 1e6},
                                               {"gb", 1e9},    {"kib", 0x1p10}, {"mib", 0x1p20},
                                               {"gib", 0x1p30}};
  command
      .add_option_function<double>(
          "--memory-limit",
          [](double bytes) {
            Memory::SetLimit(
                static_cast<size_t>(std::min(bytes, static_cast<double>(SIZE_MAX / 2))));
          },
          "Limit the memory for the model, such as 500MB")
      ->transform(CLI::AsNumberWithUnit(units))
      ->check(CLI::NonNegativeNumber)
      ->option_text("SIZE");
}

void AddInputOptions(CLI::App& command, InputOptions& options) {
  command.option_defaults()->group("Inputs");
  command
      .add_option("inputs", options.arguments,
                  ".npy, .npz, PNG, JPEG, WAV or raw files, or values such as 1,2,3")
      ->type_name("[NAME=]INPUT");
  AddRepeatedOption(command, "--shape", options.shapes, "[NAME=]DIMS",
                    "Resize an input: 1,224,224,3");
  command.add_option("--seed", options.seed, "Use random values for inputs that have no file")
      ->type_name("N");
  AddRepeatedOption(command, "--range", options.ranges, "[NAME=]LOW,HIGH",
                    "Bound an input's random values");
  auto* pixel_range = command
                          .add_option("--pixel-range", options.pixel_range,
                                      "Real values of black and white, such as -1,1")
                          ->delimiter(',')
                          ->option_text("LOW,HIGH");
  auto* mean = AddRepeatedOption(command, "--mean", options.mean, "M|R,G,B",
                                 "Subtract this from pixels, which are from 0 to 255");
  auto* deviation =
      AddRepeatedOption(command, "--std", options.deviation, "S|R,G,B", "Then divide by this");
  mean->delimiter(',')->needs(deviation)->excludes(pixel_range);
  deviation->delimiter(',')->needs(mean);
  command.add_option("--sample-rate", options.sample_rate, "Resample audio to this rate")
      ->check(MakePositiveRange())
      ->option_text("HZ");
}

// Adds a subcommand with the common options. Options added later go in the group "Options".
template <typename Options>
CLI::App& AddCommand(CLI::App& app, const std::string& name, const std::string& description,
                     Options& options, bool& json) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.add_flag("--json", json, "Print JSON, for scripts");
  AddModelOptions(command, options.model);
  AddInputOptions(command, options.inputs);
  command.option_defaults()->group("Options");
  return command;
}

void AddOverwriteFlag(CLI::App& command, bool& overwrite) {
  command.add_flag("--overwrite", overwrite, "Replace existing output files, but never an input");
}

void AddOutputOptions(CLI::App& command, OutputOptions& options) {
  command.add_flag("--all", options.all_values, "Print every value of a long output");
  command.add_flag("--raw", options.raw, "Keep quantized outputs as integers");
  command.add_option("--save", options.output_directory, "Write DIR/output_0.npy and so on")
      ->type_name("DIR");
  AddOverwriteFlag(command, options.overwrite);
  auto* labels =
      command.add_option("--labels", options.labels_path, "Print the top labels; one label a line")
          ->type_name("FILE");
  auto* top = command.add_option("--top", options.top, "How many labels or indices to print")
                  ->check(MakePositiveRange())
                  ->option_text("N=5");
  auto* per_sample =
      command.add_flag("--per-sample", options.per_sample, "Print one line for each sample")
          ->excludes(labels, top, "--json");
  AddRepeatedOption(command, "--row-offsets", options.row_offsets, "ROWS",
                    "Each sample's first row, then the end: 0,2,5")
      ->delimiter(',')
      ->needs(per_sample);
}

void AddDurationOptions(CLI::App& command, DurationOptions& options) {
  command.add_option("--runs", options.runs, "Time this many runs")
      ->check(MakePositiveRange())
      ->option_text("N");
  command.add_option("--seconds", options.seconds, "Time runs for this long")
      ->check(CLI::NonNegativeNumber)
      ->option_text("S");
}

void AddInspectOptions(CLI::App& command, InspectOptions& options) {
  auto* plan =
      command.add_flag("--plan", options.plan, "List the optimized steps and their kernels");
  command.add_option("--after", options.after_pass, "List the graph after this pass instead")
      ->type_name("PASS")
      ->needs(plan);
  command.add_flag("--pass-times", options.pass_times, "List the graph passes and their times");
}

void AddProfileOptions(CLI::App& command, ProfileOptions& options) {
  AddDurationOptions(command, options.duration);
  command.add_option("--top", options.top, "List only the slowest steps")
      ->check(MakePositiveRange())
      ->option_text("N");
  command.add_option("--trace", options.trace_path, "Write a trace for Perfetto")
      ->type_name("FILE");
  command.add_option("--html", options.html_path, "Write a page of the times and the memory plan")
      ->type_name("FILE");
  AddOverwriteFlag(command, options.overwrite);
}

void AddCheckOptions(CLI::App& command, CheckOptions& options) {
  AddRepeatedOption(command, "--expect", options.expected, "[NAME=]FILE",
                    "An output's expected values: .npy, .npz or 1,2,3");
  command
      .add_option("--tolerance", options.tolerance,
                  "Relative to a tensor's maximum: 0.001 (0.01 for outputs), or 0.05 if quantized")
      ->check(CLI::NonNegativeNumber)
      ->option_text("FRACTION");
  command.add_option("--runs", options.runs, "Run this many times, for a model with state")
      ->check(MakePositiveRange())
      ->option_text("N=1");
}

void AddBenchmarkModelOptions(CLI::App& command, BenchOptions& options) {
  BenchmarkModelOptions& flags = options.benchmark_model;
  command.option_defaults()->group("Flags of benchmark_model")->take_last();
  const auto add = [&](const std::string& name, auto& value, const std::string& description) {
    return command.add_option(name, value, description)->option_text(" ");
  };
  add("--graph", flags.graph, "The model; prints benchmark_model's lines")->excludes("model");
  add("--signature_to_run_for", options.model.signature, "As --signature");
  add("--num_threads", flags.num_threads, "As --threads");
  add("--num_runs", options.timed.min_runs, "Time at least this many runs (50)");
  add("--min_secs", options.timed.min_seconds, "Time runs for at least this long (1)");
  add("--max_secs", options.timed.max_seconds, "Stop after this long (150)");
  add("--warmup_runs", options.warm_up.min_runs, "Warm up with at least this many runs (1)");
  add("--warmup_min_secs", options.warm_up.min_seconds, "Warm up for at least this long (0.5)");
  add("--run_delay", options.timed.delay_seconds, "Seconds to pause after each run");
  add("--run_frequency", flags.run_frequency, "Runs to start each second, at most");
  add("--input_layer", flags.input_layer, "Names of inputs: a,b");
  add("--input_layer_shape", flags.input_layer_shape, "Their shapes: 1,224,224,3:1,10");
  add("--input_layer_value_range", flags.input_layer_value_range, "Random values: a,0,9:b,1,2");
  add("--input_layer_value_files", flags.input_layer_value_files, "Files: a:a.bin,b:b.bin");
  command.add_flag("--use_xnnpack", flags.use_xnnpack, "=false disables XNNPACK");
  command.add_flag("--dry_run", flags.dry_run, "Start up, but do not run");
  command.add_flag("--list_signatures", flags.list_signatures, "Log the signatures' keys");
  command.add_flag("--enable_op_profiling", flags.enable_op_profiling, "Add a profile");
  command.add_flag("--report_peak_memory_footprint", flags.report_peak_memory_footprint,
                   "Log the peak memory");
}

bool IsOptionWithValue(const CLI::App& app, const std::string& argument) {
  return std::ranges::any_of(app.get_subcommands({}), [&](const CLI::App* command) {
    const CLI::Option* option = command->get_option_no_throw(argument);
    return argument.starts_with("--") && option != nullptr && option->get_items_expected_max() > 0;
  });
}

// Among positional arguments, CLI11 splits "[1,2]" in two and parses "-.5" or "-inf" as an option.
// A leading space prevents both, and ParseLiteralValues ignores it.
void EscapeLiteralValues(const CLI::App& app, std::vector<std::string>& arguments) {
  for (size_t i = 1; i < arguments.size(); ++i) {
    std::string& argument = arguments[i];
    const bool is_misread = (argument.starts_with('[') && argument.ends_with(']')) ||
                            (argument.size() > 1 && argument[0] == '-' && argument[1] != '-' &&
                             !absl::ascii_isdigit(argument[1]));
    if (is_misread && IsLiteralArgument(argument) && !IsOptionWithValue(app, arguments[i - 1]))
      argument.insert(0, " ");
  }
}

int PrintReport(const absl::StatusOr<Report>& report, bool json) {
  if (!report.ok()) return ReportError(kExitFailure, report.status().message());
  for (const std::string& note : report->notes) std::cerr << EscapeControlCharacters(note) << '\n';
  std::cout << (json ? Serialize(report->json, /*indent=*/2) + '\n' : report->text) << std::flush;
  if (!std::cout) return ReportError(kExitFailure, "cannot write to standard output");
  return report->is_check_failure ? kExitCheckFailed : 0;
}

int RunCommandLine(std::vector<std::string> arguments) {
  CLI::App app("Inspects, runs, times and checks .tflite models.", "twite");
  app.set_version_flag("--version", absl::StrCat("twite ", Version()));
  app.require_subcommand(0, 1);
  app.footer(
      "Exit codes: 0 success, 1 a bad file or run, 2 a wrong command line, 3 a failed check.");
  bool json = false;

  InspectOptions inspect_options;
  CLI::App& inspect = AddCommand(app, "inspect", "Describe a model", inspect_options, json);
  AddInspectOptions(inspect, inspect_options);
  RunOptions run_options;
  CLI::App& run =
      AddCommand(app, "run", "Run a model once, and print or save its outputs", run_options, json);
  AddOutputOptions(run, run_options.outputs);
  BenchOptions bench_options;
  CLI::App& bench =
      AddCommand(app, "bench", "Measure start-up, latency and memory", bench_options, json);
  AddDurationOptions(bench, bench_options.duration);
  AddBenchmarkModelOptions(bench, bench_options);
  ProfileOptions profile_options;
  CLI::App& profile = AddCommand(app, "profile", "Show where the time goes", profile_options, json);
  AddProfileOptions(profile, profile_options);
  CheckOptions check_options;
  CLI::App& check = AddCommand(app, "check", "Compare the fast kernels with the reference ones",
                               check_options, json);
  AddCheckOptions(check, check_options);

  // With --graph, the command emulates benchmark_model, which ignores unknown flags.
  const bool has_graph =
      std::any_of(arguments.begin(), arguments.end(), [](const std::string& argument) {
        return argument == "--graph" || argument.starts_with("--graph=");
      });
  if (has_graph) {
    if (arguments[0].starts_with("--")) arguments.insert(arguments.begin(), "bench");
    bench.allow_extras()->get_option("model")->required(false);
    // CLI11 would parse the next argument as the value of an empty flag.
    std::erase_if(arguments, [](const std::string& argument) { return argument.ends_with('='); });
  }

  EscapeLiteralValues(app, arguments);
  try {
    std::reverse(arguments.begin(), arguments.end());
    app.parse(arguments);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    if (!app.get_subcommands().empty()) {
      return ReportError(kExitUsageError, absl::StrCat(error.what(), " (see --help)"));
    }
  }
  run_options.outputs.json = json;
  bench_options.benchmark_model.unconsumed = bench.remaining();

  if (inspect) return PrintReport(ExecuteInspect(inspect_options), json);
  if (run) return PrintReport(ExecuteRun(run_options), json);
  if (profile) return PrintReport(ExecuteProfile(profile_options), json);
  if (check) return PrintReport(ExecuteCheck(check_options), json);
  if (!bench) {
    return ReportError(kExitUsageError,
                       "start with a command: inspect, run, bench, profile or check");
  }
  const int exit_code = PrintReport(ExecuteBench(bench_options), json);
  if (exit_code != 0 && has_graph) std::cerr << "ERROR: Benchmarking failed.\n";
  return exit_code;
}

}  // namespace
}  // namespace twite::cli

int main(int argc, char** argv) {
  try {
    return twite::cli::RunCommandLine({argv + 1, argv + argc});
  } catch (const std::exception& error) {  // In practice this is std::bad_alloc.
    std::cerr << "twite: " << error.what() << '\n';
    return twite::cli::kExitFailure;
  }
}
