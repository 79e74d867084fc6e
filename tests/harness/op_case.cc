#include "twite/op_case.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "tests/harness/tolerance.h"

namespace twite::test {
namespace {

// Runs a model repeatedly. Its methods return errors in the test and kernel mismatches. The model's
// own load or run status is in result().
class ModelRunner {
 public:
  explicit ModelRunner(const ModelBuilder& model) : model_(model), seed_(~(model.seed() << 32)) {}

  absl::Status Load(const ComparisonOptions& options) {
    TWITE_ASSIGN(std::vector<uint8_t> file, model_.Serialize());
    const auto model = LoadModel(std::move(file));
    result_ = model.status();
    if (!model.ok()) return absl::OkStatus();
    TWITE_ASSIGN(comparison_, KernelComparison::Create(*model, options));
    return absl::OkStatus();
  }

  absl::Status Run(std::vector<TestTensor> inputs) {
    if (!comparison_.has_value()) return absl::OkStatus();
    if (inputs.empty()) {
      for (const int index : model_.inputs()) inputs.push_back(model_.tensors()[index]);
    }
    TWITE_TRY(SetInputs(comparison_->reference(), inputs));
    KernelComparison::Outcome outcome = comparison_->Invoke();
    result_ = std::move(outcome.run);
    outputs_ = comparison_->reference().outputs();
    return outcome.agreement;
  }

  const absl::Status& result() const { return result_; }
  absl::Span<Tensor* const> outputs() const { return outputs_; }

 private:
  absl::Status SetInputs(Interpreter& interpreter, const std::vector<TestTensor>& inputs) {
    TWITE_REQUIRE(inputs.size() == interpreter.inputs().size(), "the test gives ", inputs.size(),
                  " inputs, but the model has ", interpreter.inputs().size());
    for (int i = 0; i < std::ssize(inputs); ++i) {
      TWITE_TRY(interpreter.ResizeInput(i, inputs[i].shape()));
      TWITE_TRY(WriteTensor(inputs[i], *interpreter.inputs()[i]));
    }
    // Allocation resets the variables. If it fails, the run reports the same error.
    if (interpreter.is_allocated() || !interpreter.AllocateTensors().ok()) return absl::OkStatus();
    for (int index = 0; index < std::ssize(model_.tensors()); ++index) {
      const TestTensor& tensor = model_.tensors()[index];
      if (tensor.role() != TestTensor::Role::kVariable || !tensor.has_values()) continue;
      TWITE_ASSIGN(Tensor * variable, interpreter.GetTensor(index));
      TWITE_TRY(WriteTensor(tensor, *variable));
    }
    return absl::OkStatus();
  }

  absl::Status WriteTensor(const TestTensor& source, Tensor& destination) {
    TWITE_ASSIGN(const Tensor values, source.ToTensor(seed_--));
    return destination.CopyFrom(values);
  }

  const ModelBuilder& model_;
  uint64_t seed_;  // This counts down, so that it never equals the seed of a constant.
  std::optional<KernelComparison> comparison_;
  absl::Status result_;
  absl::Span<Tensor* const> outputs_;
};

absl::Status CheckOutputs(absl::Span<Tensor* const> outputs, const Invocation& run) {
  if (run.outputs.empty()) return absl::OkStatus();
  TWITE_REQUIRE(run.outputs.size() == outputs.size(), "the test expects ", run.outputs.size(),
                " outputs, but the model has ", outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    TWITE_ASSIGN(const Tensor expected, run.outputs[i].ToTensor());
    Tolerance tolerance = GetLiteralTolerance(expected.type());
    if (run.tolerance.has_value()) tolerance = {.absolute = *run.tolerance};
    if (!run.outputs[i].has_values()) tolerance = {.absolute = kInf};
    const absl::Status status = CompareTensors(*outputs[i], expected, tolerance);
    TWITE_REQUIRE(status.ok(), "output ", i, ": ", status.message());
  }
  return absl::OkStatus();
}

absl::Status CheckRun(ModelRunner& runner, const Invocation& run) {
  TWITE_TRY(runner.Run(run.inputs));
  if (run.error.empty()) {
    TWITE_TRY(runner.result());
    return CheckOutputs(runner.outputs(), run);
  }
  TWITE_REQUIRE(absl::StrContains(runner.result().message(), run.error),
                "expected an error that contains \"", run.error, "\", but got ",
                runner.result().ok() ? "none" : runner.result().message());
  return absl::OkStatus();
}

ModelBuilder BuildSingleNodeModel(const OpCase& op_case) {
  ModelBuilder model;
  SubgraphBuilder::NodeData node = {.op = op_case.op, .options = op_case.options};
  for (const TestTensor& input : op_case.inputs) node.inputs.push_back(model.Add(input));
  for (const TestTensor& output : op_case.outputs) node.outputs.push_back(model.AddResult(output));
  if (op_case.outputs.empty() && !op_case.error.empty() && !op_case.inputs.empty()) {
    node.outputs.push_back(model.AddResult(op_case.inputs[0].Const(false)));
  }
  for (const TestTensor& intermediate : op_case.intermediates) {
    node.intermediates.push_back(model.AddResult(intermediate));
  }
  model.AddNode(node);
  model.SetOutputs(node.outputs);
  return model;
}

}  // namespace

absl::Status CheckModel(const ModelBuilder& model, const std::vector<Invocation>& runs,
                        const ComparisonOptions& options) {
  TWITE_REQUIRE(!runs.empty(), "the test has no runs");
  ModelRunner runner(model);
  TWITE_TRY(runner.Load(options));
  for (size_t i = 0; i < runs.size(); ++i) {
    const absl::Status status = CheckRun(runner, runs[i]);
    TWITE_REQUIRE(status.ok(), runs.size() > 1 ? absl::StrCat("run ", i, ": ") : "",
                  status.message());
  }
  return absl::OkStatus();
}

absl::Status CheckOp(const OpCase& op_case) {
  std::vector<Invocation> runs = {{{}, op_case.outputs, op_case.error, op_case.tolerance}};
  for (const Invocation& run : op_case.then) {
    runs.push_back(run);
    if (!run.tolerance.has_value()) runs.back().tolerance = op_case.tolerance;
  }
  return CheckModel(BuildSingleNodeModel(op_case), runs, op_case.comparison);
}

absl::StatusOr<std::vector<Tensor>> RunOp(const OpCase& op_case) {
  const ModelBuilder model = BuildSingleNodeModel(op_case);
  ModelRunner runner(model);
  TWITE_TRY(runner.Load(op_case.comparison));
  TWITE_TRY(runner.Run({}));
  TWITE_TRY(runner.result());
  std::vector<Tensor> outputs;
  for (const Tensor* output : runner.outputs()) {
    TWITE_TRY(outputs.emplace_back(output->type(), output->quantization()).CopyFrom(*output));
  }
  return outputs;
}

}  // namespace twite::test
