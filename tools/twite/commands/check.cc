#include "tools/twite/commands/check.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "tools/twite/commands/arguments.h"
#include "tools/twite/commands/difference.h"
#include "tools/twite/commands/expected_output_settings.h"
#include "tools/twite/formats/conversions.h"
#include "tools/twite/formats/files.h"
#include "tools/twite/formats/literal_values.h"
#include "tools/twite/formats/npy.h"
#include "tools/twite/formats/npy_header.h"
#include "tools/twite/reporting/progress.h"

namespace twite::cli {
namespace {

// Returns whether `model` has quantized tensors or 16-bit float activations.
bool HasReducedPrecision(const Model& model) {
  for (const SubgraphInfo& subgraph : model.subgraphs()) {
    std::set<int> densified_weights;
    for (const OperatorInfo& op : subgraph.operators) {
      if (op.name == "DENSIFY") densified_weights.insert(op.outputs.begin(), op.outputs.end());
    }
    for (int index = 0; index < std::ssize(subgraph.tensors); ++index) {
      const TensorInfo& tensor = subgraph.tensors[index];
      const bool is_weight =
          !tensor.stored.empty() || tensor.sparsity != nullptr || densified_weights.contains(index);
      if (tensor.quantization != nullptr || (kHalfTypes.contains(tensor.type) && !is_weight))
        return true;
    }
  }
  return false;
}

// The maximum values of Difference::relative that pass.
struct RelativeTolerances {
  // This applies to the outputs of one step, and to expected values.
  double step;
  // This applies to the model's outputs, where the rounding errors of all steps accumulate. It is
  // unset for reduced precision, where one different rounding can be amplified without bound.
  std::optional<double> output;
};

RelativeTolerances ChooseTolerances(const Model& model, std::optional<double> requested) {
  if (HasReducedPrecision(model)) return {requested.value_or(0.05), std::nullopt};
  return {requested.value_or(0.001), requested.value_or(0.01)};
}

struct Comparison {
  Comparison(const Tensor& actual, const Tensor& expected)
      : difference(Difference::Compute(actual, expected)) {}

  double relative() const { return difference.ok() ? difference->relative : INFINITY; }
  bool IsWithin(double tolerance) const {
    return difference.ok() && difference->IsWithin(tolerance);
  }

  // Integer outputs are compared by their mismatch fraction, because a near tie may change a few
  // elements of a large index map or mask, such as the output of ARG_MAX.
  bool IsOutputWithin(double tolerance) const {
    return difference.ok() && difference->mismatch_fraction.value_or(relative()) <= tolerance;
  }

  Json Describe(Json location) const {
    location["relative"] = relative();
    if (!difference.ok()) {
      location["problem"] = difference.status().message();
      return location;
    }
    location["absolute"] = difference->absolute;
    if (difference->relative > 0) {
      location["problem"] = absl::StrFormat(
          "element %d is %.8g, against %.8g%s", difference->element, difference->actual,
          difference->expected, difference->is_one_step ? " (one quantized step)" : "");
    }
    return location;
  }

  absl::StatusOr<Difference> difference;
};

Json DescribeLocation(const Tensor& tensor) {
  return {{"tensor", tensor.index()}, {"name", tensor.name()}, {"type", tensor.ToString()}};
}

Json DescribeLocation(const Tensor& tensor, const StepInfo& step) {
  Json location = DescribeLocation(tensor);
  location.update({{"node", step.node}, {"operator", step.op}, {"kernel", step.kernel}});
  return location;
}

// Runs the unoptimized graph, and returns the location of the first NaN, or null.
absl::StatusOr<Json> RunReference(Runner& reference) {
  Json first_nan;
  const auto check_for_nan = [&](const Tensor& tensor, const auto&... step) {
    if (const auto element = first_nan.is_null() ? FindNan(tensor) : std::nullopt) {
      first_nan = DescribeLocation(tensor, step...);
      first_nan["problem"] = absl::StrCat("element ", *element, " is NaN");
    }
  };
  for (const Tensor* input : reference.inputs()) check_for_nan(*input);
  TWITE_TRY(reference.AllocateTensors());
  const auto step_count = static_cast<double>(reference.Plan().size());
  Progress progress("Running the reference kernels");
  TWITE_TRY(reference.Invoke([&](int step) { progress.Update(step / step_count); }));
  for (const StepInfo& step : reference.Plan()) {
    for (const Tensor* output : step.outputs) check_for_nan(*output, step);
  }
  return first_nan;
}

// Returns the tensor of `reference` that corresponds to `output`, or null if a pass created
// `output`.
const Tensor* FindReferenceTensor(const Tensor& output, LoadedModel& reference) {
  if (output.index() >= std::ssize(reference.runner.subgraph().tensors)) return nullptr;
  return *reference.runner.GetTensor(output.index());
}

absl::Status CopyValues(const Tensor& source, Tensor& destination) {
  return destination.WriteElements(source.type(), source.data(), source.size());
}

bool IsRandom(const StepInfo& step) {
  return step.op.starts_with("RANDOM_") || step.op == "MULTINOMIAL";
}

// Runs `runner`, and calls `visit(output, step_index)` for each output directly after its step. The
// outputs of random operators are not visited, but overwritten with the values of `reference`.
absl::Status InvokeAndVisit(Runner& runner, LoadedModel& reference,
                            absl::FunctionRef<absl::Status(Tensor&, int)> visit) {
  TWITE_TRY(runner.AllocateTensors());
  const std::vector<StepInfo> plan = runner.Plan();
  absl::Status status;
  TWITE_TRY(runner.Invoke([&](int step_index) {
    for (const Tensor* written : plan[step_index].outputs) {
      auto& output = const_cast<Tensor&>(*written);
      if (!IsRandom(plan[step_index])) {
        status.Update(visit(output, step_index));
      } else if (const Tensor* expected = FindReferenceTensor(output, reference)) {
        status.Update(CopyValues(*expected, output));
      }
    }
  }));
  return status;
}

// Compares each step's outputs with the reference's, and then overwrites them with the reference's.
// Rounding errors therefore do not accumulate, and a difference is caused by the step that shows
// it. `optimized` must have no pipelines, because errors would accumulate across their stages.
class StepChecker {
 public:
  StepChecker(Runner& optimized, LoadedModel& reference, double tolerance, Json& result)
      : optimized_(optimized), reference_(reference), tolerance_(tolerance), result_(result) {}

  // The reference must have run before this call.
  absl::Status Run() {
    TWITE_TRY(InvokeAndVisit(optimized_, reference_, [&](Tensor& output, int step_index) {
      return CheckOutput(output, step_index);
    }));
    result_["tensors_compared"] = compared_count_;
    return absl::OkStatus();
  }

 private:
  absl::Status CheckOutput(Tensor& output, int step_index) {
    const Tensor* expected = FindReferenceTensor(output, reference_);
    if (expected == nullptr || output.type() == DataType::kResource ||
        result_.contains("first_difference")) {
      return absl::OkStatus();
    }
    ++compared_count_;
    const Comparison comparison(output, *expected);
    // The plan is read again, because a dynamic step selects its kernel when it runs.
    const auto describe = [&] {
      return comparison.Describe(DescribeLocation(output, optimized_.Plan()[step_index]));
    };
    if (!comparison.IsWithin(tolerance_)) {
      result_["first_difference"] = describe();
      result_.erase("largest_difference");
      return absl::OkStatus();
    }
    if (comparison.relative() > max_difference_) {
      max_difference_ = comparison.relative();
      result_["largest_difference"] = describe();
    }
    return comparison.relative() > 0 ? CopyValues(*expected, output) : absl::OkStatus();
  }

  Runner& optimized_;
  LoadedModel& reference_;
  double tolerance_;
  Json& result_;
  int compared_count_ = 0;
  double max_difference_ = 0;
};

// Runs `pipelined` as an application would, and compares the output of each pipeline with that of
// the same kernels in `unpipelined`. Both round identically, so a difference is a bug in the
// pipeline.
absl::Status RunAndCheckPipelines(Runner& pipelined, Runner& unpipelined, LoadedModel& reference,
                                  double tolerance, Json& result) {
  TWITE_TRY(pipelined.AllocateTensors());
  std::map<int, std::optional<Tensor>> expected_by_index;
  for (const StepInfo& step : pipelined.Plan()) {
    // A pipeline is named after its stages, such as "CONV_2D+ADD".
    if (absl::StrContains(step.op, '+')) expected_by_index[step.outputs[0]->index()];
  }
  const auto record = [&](Tensor& output, int /*step_index*/) -> absl::Status {
    const auto entry = expected_by_index.find(output.index());
    if (entry == expected_by_index.end()) return absl::OkStatus();
    Tensor& copy = entry->second.emplace(output.type(), output.quantization());
    TWITE_TRY(copy.SetShape(output.shape()));
    return CopyValues(output, copy);
  };
  if (!expected_by_index.empty()) TWITE_TRY(InvokeAndVisit(unpipelined, reference, record));
  return InvokeAndVisit(pipelined, reference, [&](Tensor& output, int step_index) {
    const auto entry = expected_by_index.find(output.index());
    if (entry == expected_by_index.end() || result.contains("first_difference"))
      return absl::OkStatus();
    const std::optional<Tensor>& expected = entry->second;
    if (!expected) return absl::OkStatus();
    if (const Comparison comparison(output, *expected); !comparison.IsWithin(tolerance)) {
      result["first_difference"] =
          comparison.Describe(DescribeLocation(output, pipelined.Plan()[step_index]));
      result.erase("largest_difference");
    }
    return absl::OkStatus();
  });
}

// Compares the outputs of an unmodified run with the reference's, and returns whether they pass.
bool CompareWithReference(const Runner& optimized, const Runner& reference,
                          std::optional<double> tolerance, Json& result) {
  bool passed = true;
  Json& rows = result["against_reference"] = Json::array();
  for (size_t i = 0; i < optimized.outputs().size(); ++i) {
    const Tensor& output = *optimized.outputs()[i];
    const Comparison comparison(output, *reference.outputs()[i]);
    Json& row = rows.emplace_back(
        comparison.Describe({{"name", optimized.output_names()[i]}, {"type", output.ToString()}}));
    if (!tolerance || output.type() == DataType::kResource) continue;
    row["passed"] = comparison.IsOutputWithin(*tolerance);
    passed &= comparison.IsOutputWithin(*tolerance);
  }
  return passed;
}

// Reads the expected values for `output`. If that is quantized, integers are its quantized values.
absl::StatusOr<Tensor> ReadExpected(const TensorSource& source, const Tensor& output) {
  TWITE_REQUIRE(source.is_literal || IsNpy(source.bytes), "it is not a .npy file");
  TWITE_ASSIGN(Tensor values, source.is_literal ? ParseLiteralValues(source.bytes, output)
                                                : DecodeNpy(source.bytes));
  const bool is_quantized = output.is_quantized() && kIntegerTypes.contains(values.type());
  Tensor expected(is_quantized ? output.type() : values.type(),
                  is_quantized ? output.quantization() : nullptr);
  const bool uses_output_shape = source.is_literal && values.size() == output.size();
  TWITE_TRY(expected.SetShape(uses_output_shape ? output.shape() : values.shape()));
  TWITE_TRY(ConvertValues(values, expected));
  return expected;
}

// The values and settings that --expect specifies.
struct Expectations {
  std::optional<int> runs;
  // These vectors have one entry for each output.
  std::vector<std::optional<TensorSource>> sources;
  std::vector<std::optional<Tolerance>> tolerances;
};

absl::StatusOr<Expectations> ReadExpectations(const CheckOptions& options, const Runner& runner) {
  Expectations expected = {.runs = options.runs};
  TWITE_ASSIGN(expected.sources,
               ReadSources(options.expected, {.is_input = false, .names = runner.output_names()}));
  for (size_t i = 0; i < expected.sources.size(); ++i) {
    const std::optional<TensorSource>& source = expected.sources[i];
    std::optional<Tolerance>& file_tolerance = expected.tolerances.emplace_back();
    if (!source || source->archive.empty()) continue;
    TWITE_ASSIGN(
        const ExpectedOutputSettings settings,
        WithErrorContext(source->archive, ExpectedOutputSettings::Read(source->archive, runner)));
    if (!expected.runs) expected.runs = settings.runs;
    if (!options.tolerance && !settings.tolerances.empty()) file_tolerance = settings.tolerances[i];
  }
  return expected;
}

absl::Status CompareWithExpected(const Expectations& expectations, const Runner& optimized,
                                 double tolerance, Json& result) {
  result["against_expected"] = Json::array();
  for (size_t i = 0; i < optimized.outputs().size(); ++i) {
    const Tensor& output = *optimized.outputs()[i];
    const Json location = {{"name", optimized.output_names()[i]}, {"type", output.ToString()}};
    const std::optional<TensorSource>& source = expectations.sources[i];
    if (!source) continue;
    TWITE_ASSIGN(const Tensor expected,
                 WithErrorContext(source->label, ReadExpected(*source, output)));
    const Comparison comparison(output, expected);
    Json& row = result["against_expected"].emplace_back(comparison.Describe(location));
    row["passed"] = comparison.IsWithin(tolerance);
    const std::optional<Tolerance>& file_tolerance = expectations.tolerances[i];
    if (!file_tolerance || !comparison.difference.ok()) continue;
    const absl::Status status = file_tolerance->Check(output, expected);
    row.update({{"passed", status.ok()},
                {"atol", file_tolerance->absolute},
                {"rtol", file_tolerance->relative}});
    if (!status.ok()) row["problem"] = status.message();
  }
  return absl::OkStatus();
}

std::string FormatVerdict(const Json& passed) {
  return passed.is_null() ? "" : passed ? "agrees" : "DIFFERS";
}

std::string FormatResult(const Json& result) {
  const auto format_location = [&](std::string_view title, const char* key) {
    if (!result.contains(key)) return std::string();
    return FormatSection(title,
                         FormatFields(result[key], {{"tensor", "tensor"},
                                                    {"name", "name"},
                                                    {"type", "type"},
                                                    {"node", "node"},
                                                    {"operator", "operator"},
                                                    {"kernel", "kernel"},
                                                    {"where", "problem"},
                                                    {"relative", "relative", FormatNumber}}));
  };
  const Column outputs[] = {{"name", "name"},
                            {"type", "type"},
                            {"", "passed", FormatVerdict},
                            {"relative", "relative", FormatNumber},
                            {"atol", "atol", FormatNumber},
                            {"rtol", "rtol", FormatNumber},
                            {"largest difference", "problem"}};
  return absl::StrCat(
      FormatFields(result, {{"Model", "model"},
                            {"Runs", "runs"},
                            {"Tensors compared", "tensors_compared"},
                            {"Tolerance", "tolerance"},
                            {"Tolerance of outputs", "output_tolerance"}}),
      format_location("First NaN", "first_nan"),
      format_location("First tensor where the fast and the reference kernels differ",
                      "first_difference"),
      format_location("Largest difference within a step", "largest_difference"),
      FormatSection("Outputs against the reference kernels, with accumulated rounding errors",
                    FormatTable(result["against_reference"], outputs)),
      FormatSection("Outputs against the expected values",
                    FormatTable(result["against_expected"], outputs)),
      result["passed"] ? "\nPassed\n" : "\nFailed\n");
}

absl::StatusOr<LoadedModel> LoadWithInputs(const ModelOptions& model, const InputOptions& inputs) {
  TWITE_ASSIGN(LoadedModel loaded, LoadModel(model));
  TWITE_TRY(SetInputs(inputs, loaded).status());
  return loaded;
}

}  // namespace

absl::StatusOr<Report> ExecuteCheck(const CheckOptions& options) {
  const std::string& path = options.model.path;
  ModelOptions reference_options = options.model;
  reference_options.kernels = KernelSet::kReference;
  reference_options.preserve_all_tensors = true;
  reference_options.disabled_passes.clear();
  ModelOptions without_pipelines = options.model;
  without_pipelines.form_pipelines = false;
  // Each run has an interpreter of its own, so that all start from the same state.
  TWITE_ASSIGN(LoadedModel reference, LoadModel(reference_options));
  TWITE_ASSIGN(std::vector<std::string> notes, SetInputs(options.inputs, reference));
  TWITE_ASSIGN(LoadedModel stepwise, LoadWithInputs(without_pipelines, options.inputs));
  TWITE_ASSIGN(LoadedModel unpipelined, LoadWithInputs(without_pipelines, options.inputs));
  TWITE_ASSIGN(LoadedModel pipelined, LoadWithInputs(options.model, options.inputs));
  const auto [tolerance, output_tolerance] =
      ChooseTolerances(*pipelined.interpreter.model(), options.tolerance);
  TWITE_ASSIGN(const Expectations expected, ReadExpectations(options, pipelined.runner));

  Json result = {{"model", path}, {"tolerance", tolerance}};
  if (output_tolerance) result["output_tolerance"] = *output_tolerance;
  StepChecker checker(stepwise.runner, reference, tolerance, result);
  bool passed = true;
  for (int run = 1; run <= expected.runs.value_or(1) && passed; ++run) {
    result["runs"] = run;
    TWITE_ASSIGN(const Json first_nan, WithErrorContext(path, RunReference(reference.runner)));
    if (!first_nan.is_null()) result["first_nan"] = first_nan;
    TWITE_TRY(WithErrorContext(path, checker.Run()));
    TWITE_TRY(WithErrorContext(path, RunAndCheckPipelines(pipelined.runner, unpipelined.runner,
                                                          reference, tolerance, result)));
    const bool steps_passed = first_nan.is_null() && !result.contains("first_difference");
    passed = CompareWithReference(pipelined.runner, reference.runner, output_tolerance, result) &&
             steps_passed;
    if (steps_passed && !passed) {
      notes.emplace_back(
          "Each step is within the tolerance, but the model amplifies rounding errors on this "
          "input.");
    }
  }
  TWITE_TRY(CompareWithExpected(expected, pipelined.runner, tolerance, result));
  for (const Json& output : result["against_expected"]) passed &= output["passed"].get<bool>();
  result["passed"] = passed;
  return Report{.json = result,
                .text = FormatResult(result),
                .notes = std::move(notes),
                .is_check_failure = !passed};
}

}  // namespace twite::cli
