#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "interpreter/execution/execution_plan.h"
#include "interpreter/graph/context.h"
#include "interpreter/model/model_file.h"
#include "interpreter/planning/pipeline.h"
#include "twite/interpreter.h"

namespace twite {
namespace {

absl::StatusOr<int> FindName(absl::Span<const std::string_view> names, std::string_view name,
                             std::string_view kind) {
  const auto* found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  return Error(absl::StatusCode::kNotFound, "there is no ", kind, " '", name, "'; the ", kind,
               "s are '", absl::StrJoin(names, "', '"), "'");
}

}  // namespace

Runner::Runner(ExecutionPlan& plan, const SignatureInfo* signature) : plan_(&plan) {
  Graph& graph = plan.graph();
  if (signature == nullptr) {
    inputs_ = graph.inputs();
    outputs_ = graph.outputs();
    outputs_.resize(graph.info().outputs.size());
    for (const Tensor* input : inputs_) input_names_.push_back(input->name());
    for (const Tensor* output : outputs_) output_names_.push_back(output->name());
    return;
  }
  for (const NamedTensor& input : signature->inputs) {
    inputs_.push_back(&graph.tensor(input.index));
    input_names_.push_back(input.name);
  }
  for (const NamedTensor& output : signature->outputs) {
    outputs_.push_back(&graph.tensor(output.index));
    output_names_.push_back(output.name);
  }
}

absl::Span<Tensor* const> Runner::variables() const { return plan_->graph().variables(); }

const SubgraphInfo& Runner::subgraph() const { return plan_->graph().info(); }

int Runner::subgraph_index() const { return plan_->graph().subgraph_index(); }

ExclusiveAccess& Runner::access() const { return plan_->graph().context().access; }

absl::StatusOr<Tensor*> Runner::GetTensorAt(absl::Span<Tensor* const> tensors, int index,
                                            std::string_view kind) const {
  TWITE_TRY(access().Check());
  TWITE_REQUIRE(index >= 0 && index < std::ssize(tensors), "there is no ", kind, " ", index,
                "; the model has ", tensors.size());
  return tensors[index];
}

absl::StatusOr<int> Runner::InputPosition(std::string_view name) const {
  return FindName(input_names_, name, "input");
}

absl::StatusOr<int> Runner::OutputPosition(std::string_view name) const {
  return FindName(output_names_, name, "output");
}

absl::Status Runner::ResizeInput(int index, const Shape& shape) {
  TWITE_ACQUIRE_ACCESS(access());
  TWITE_ASSIGN(Tensor * input, GetTensorAt(inputs_, index, "input"));
  return plan_->ResizeInput(*input, shape);
}

absl::Status Runner::AllocateTensors() {
  TWITE_ACQUIRE_ACCESS(access());
  return plan_->Prepare();
}

bool Runner::is_allocated() const { return plan_->is_prepared(); }

absl::Status Runner::Invoke() {
  TWITE_ACQUIRE_ACCESS(access());
  plan_->graph().context().cancellation.BeginRun();
  return plan_->graph().context().model->file().GuardRun([this] { return plan_->Run(); });
}

absl::Status Runner::Invoke(absl::FunctionRef<void(int step)> after_step) {
  TWITE_ACQUIRE_ACCESS(access());
  plan_->graph().context().cancellation.BeginRun();
  return plan_->graph().context().model->file().GuardRun([&] { return plan_->Run(after_step); });
}

absl::StatusOr<Tensor*> Runner::GetTensor(int index) {
  TWITE_ACQUIRE_ACCESS(access());
  TWITE_ASSIGN(const Tensor* tensor, FindTensor(index));
  TWITE_TRY(CheckPreserved(*tensor, "InterpreterOptions::preserve_all_tensors"));
  return plan_->LoadTensor(*tensor);
}

absl::StatusOr<Tensor*> Runner::FindTensor(int index) const { return plan_->FindTensor(index); }

absl::Status Runner::LoadStoredValue(Tensor& tensor) {
  return plan_->graph().LoadStoredValue(tensor);
}

bool Runner::IsTransient(const Tensor& tensor) const { return plan_->graph().IsTransient(tensor); }

absl::Status Runner::CheckPreserved(const Tensor& tensor, std::string_view option_name) const {
  if (tensor.is_constant() || !IsTransient(tensor)) return absl::OkStatus();
  return Error(absl::StatusCode::kFailedPrecondition, "tensor ", tensor.index(), " ('",
               tensor.name(), "') is an intermediate tensor; to keep its value, use ", option_name);
}

absl::Status Runner::ResizeTensor(int index, const Shape& shape) {
  TWITE_ACQUIRE_ACCESS(access());
  return plan_->ResizeTensor(index, shape);
}

void Runner::DisablePipelines() { plan_->DisablePipelines(); }

std::vector<StepInfo> Runner::Plan() const {
  std::vector<StepInfo> steps;
  for (const Step& step : plan_->steps()) {
    steps.push_back(step.GetInfo());
    if (const Pipeline* pipeline = Pipeline::FromNode(step.node())) {
      steps.back().op = pipeline->name();
      steps.back().kernel = pipeline->stages()[0].kernel_name();
    }
  }
  return steps;
}

absl::Span<const std::byte> Runner::arena() const { return plan_->arena(); }

}  // namespace twite
