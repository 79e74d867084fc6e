#include "interpreter/execution/execution_plan.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "interpreter/execution/arena_guard.h"
#include "interpreter/execution/file_dependence.h"
#include "interpreter/graph/call_graph.h"
#include "interpreter/graph/context.h"
#include "interpreter/graph/pass_runner.h"
#include "interpreter/graph/placeholder_shapes.h"
#include "interpreter/model/model_file.h"
#include "interpreter/planning/memory_plan.h"
#include "interpreter/planning/pipeline.h"

namespace twite {

namespace {

// Returns the total size of the constant weights that a run reads more than once, which are those
// that kernels pack.
size_t EstimatePackedBytes(Graph& graph) {
  size_t total = 0;
  for (const std::unique_ptr<Node>& node : graph.nodes()) {
    const int weights_input = node->entry().spec.weights_input;
    const Tensor* weights = weights_input < 0 ? nullptr : node->optional_input(weights_input);
    if (!node->is_dynamic() && weights != nullptr && weights->is_constant() &&
        node->op().MultiplyAccumulates(*node) > static_cast<uint64_t>(weights->size())) {
      total += weights->byte_size();
    }
  }
  return total;
}

absl::Status ResetVariable(Tensor& variable) {
  TWITE_TRY(variable.Allocate());
  // As in LiteRT, only int8 state starts at its zero point.
  const int32_t initial_value = variable.type() == DataType::kInt8 ? variable.zero_point() : 0;
  std::fill_n(variable.data<int8_t>(), variable.byte_size(), static_cast<int8_t>(initial_value));
  return absl::OkStatus();
}

struct NoStepCallback {
  void operator()(int /*step*/) const {}
};

}  // namespace

// The plan from before a resize. It keeps the packed weights in the model's cache until the new
// kernels have looked them up, which those of dynamic nodes do only in the next run.
struct ExecutionPlan::PreviousPlan {
  std::vector<std::unique_ptr<Node>> nodes;
  std::vector<Step> steps;
  std::vector<WeightCache::Entry> constants;
};

ExecutionPlan::ExecutionPlan(Context& context, int subgraph_index, const Graph* caller)
    : graph_(context, subgraph_index, caller) {}

ExecutionPlan::~ExecutionPlan() = default;

uint64_t ExecutionPlan::MultiplyAccumulates() const {
  uint64_t total = 0;
  for (const Step& step : steps_) total += step.MultiplyAccumulates();
  return total;
}

absl::Status ExecutionPlan::ResizeInput(Tensor& input, const Shape& shape) {
  TWITE_REQUIRE(input.role() == Tensor::Role::kInput || input.role() == Tensor::Role::kVariable,
                "tensor ", input.index(), " ('", input.name(), "') is not an input");
  if (shape == input.shape()) return absl::OkStatus();
  TWITE_TRY(input.SetShape(shape));
  if (input.is_dynamic()) return absl::OkStatus();
  Reset();
  return absl::OkStatus();
}

absl::Status ExecutionPlan::ResizeTensor(int index, const Shape& shape) {
  TWITE_ASSIGN(Tensor * tensor, FindTensor(index));
  if (tensor->role() == Tensor::Role::kInput || tensor->role() == Tensor::Role::kVariable) {
    return ResizeInput(*tensor, shape);
  }
  if (shape == tensor->shape()) return absl::OkStatus();
  TWITE_REQUIRE(FindWrittenTensors(graph_.info())[index], "tensor ", index, " ('", tensor->name(),
                "') is a constant of shape ", tensor->shape(), ", and cannot be resized to ",
                shape);
  // A folded tensor must keep the shape of its value.
  TWITE_TRY(tensor->is_constant() ? shape.Validate(tensor->element_size())
                                  : tensor->SetShape(shape));
  Reset();
  return absl::OkStatus();
}

absl::StatusOr<Tensor*> ExecutionPlan::FindTensor(int index) {
  const size_t count = graph_.info().tensors.size();
  TWITE_REQUIRE(index >= 0 && static_cast<size_t>(index) < count, "there is no tensor ", index,
                "; the subgraph has ", count);
  return &graph_.tensor(index);
}

absl::StatusOr<Tensor*> ExecutionPlan::LoadTensor(const Tensor& tensor) {
  const std::vector<Graph*>& called = graph_.context().called_graphs;
  Graph* callee = is_prepared_ || called.empty() ? nullptr : called[graph_.subgraph_index()];
  Graph& graph = callee == nullptr ? graph_ : *callee;
  Tensor& result = graph.tensor(tensor.index());
  TWITE_TRY(graph.LoadStoredValue(result));
  return &result;
}

void ExecutionPlan::Reset() {
  has_state_ = false;
  Invalidate();
}

void ExecutionPlan::Invalidate() {
  is_prepared_ = false;
  // A view of a resized input, or a tensor that becomes dynamic, would otherwise keep a dangling
  // pointer.
  for (int index = 0; index < graph_.num_tensors(); ++index) {
    Tensor& tensor = graph_.tensor(index);
    if (tensor.role() == Tensor::Role::kComputed) tensor.SetExternalData(nullptr);
  }
}

void ExecutionPlan::MakeInputDynamic(Tensor& input) {
  if (input.is_dynamic()) return;
  Graph::SetDynamic(input, true);
  is_prepared_ = false;
}

bool ExecutionPlan::IsOutdated() const {
  return planned_variable_match_.has_value() &&
         *planned_variable_match_ != graph_.entry_state().VariableShapesMatch();
}

absl::Status ExecutionPlan::Prepare() {
  if (is_prepared_ && IsOutdated()) Invalidate();
  if (is_prepared_) return absl::OkStatus();
  auto previous = std::make_unique<PreviousPlan>(PreviousPlan{
      std::move(graph_.nodes()), std::move(steps_), graph_.constants().GetLoadedMemory()});
  const auto compile = [this] {
    prologue_.clear();
    steps_.clear();
    return graph_.context().model->file().GuardRead([this] { return Compile(); });
  };
  absl::Status status = compile();
  if (absl::IsResourceExhausted(status) &&
      (!previous->steps.empty() || previous_plan_ != nullptr)) {
    // Shapes that fit the memory limit in a new interpreter must fit it after a resize too.
    previous->steps.clear();
    previous->nodes.clear();
    previous->constants.clear();
    previous_plan_ = nullptr;
    graph_.constants().ReleasePacked();
    Invalidate();
    arena_ = MappedBuffer();
    status = compile();
  }
  RecordFileDependence(graph_);
  is_prepared_ = status.ok();
  if (!is_prepared_) steps_.clear();
  if (!previous->steps.empty()) previous_plan_ = std::move(previous);
  return status;
}

absl::Status ExecutionPlan::Compile() {
  Context& context = graph_.context();
  const bool is_entry_point = graph_.caller() == nullptr;
  if (is_entry_point) {
    if (!is_size_checked_) {
      TWITE_TRY(CheckCallGraphSize(*context.model, *context.registry, graph_.subgraph_index()));
    }
    is_size_checked_ = true;
    context.callee_element_count = 0;
    std::fill(context.called_graphs.begin(), context.called_graphs.end(), nullptr);
    if (!has_state_) {
      graph_.entry_state().variable_tensors.clear();
      graph_.entry_state().random_generators.clear();
    }
  }
  absl::Status status = CompileGraph(Graph::Checks::kEager);
  if (absl::IsInvalidArgument(status) &&
      (is_entry_point ? MayFailBecauseOfPlaceholders(graph_) : is_conditional_)) {
    prologue_.clear();
    steps_.clear();
    status = CompileGraph(Graph::Checks::kDeferred);
  }
  TWITE_TRY(status);
  if (!is_entry_point) return BindCalleeVariables();
  if (!has_state_) TWITE_TRY(ResetVariables());
  has_state_ = true;
  return absl::OkStatus();
}

// READ_VARIABLE first assumes the shape that the model stores for its output. If a write or a
// variable's current value contradicts that, the graph is built again with dynamic reads.
absl::Status ExecutionPlan::BuildGraph() {
  if (graph_.caller() != nullptr) return graph_.Build();
  EntryState& state = graph_.entry_state();
  state.variable_shapes.clear();
  state.variable_shapes_vary = false;
  state.has_static_variable_read = false;
  planned_variable_match_.reset();
  absl::Status status = graph_.Build();
  if (!state.has_static_variable_read) return status;
  if (status.ok() && !state.variable_shapes_vary) {
    planned_variable_match_ = state.VariableShapesMatch();
    if (*planned_variable_match_) return status;
  }
  state.variable_shapes_vary = true;
  return graph_.Build();
}

absl::Status ExecutionPlan::CompileGraph(Graph::Checks checks) {
  Context& context = graph_.context();
  const bool is_eager = checks == Graph::Checks::kEager;
  TWITE_TRY(is_eager ? BuildGraph() : graph_.Build(checks));
  if (graph_.caller() == nullptr) {
    for (Tensor* input : graph_.inputs()) TWITE_TRY(graph_.InitializeInput(*input));
  }
  if (is_eager && context.is_optimizing()) TWITE_TRY(RunPasses(graph_));
  TWITE_TRY(PlanSteps());
  for (Tensor* output : graph_.outputs()) {
    TWITE_TRY(graph_.constants().Load(*output));
    // An output without a producer reads as zeros.
    if (!output->is_dynamic()) TWITE_TRY(output->Allocate());
  }
  return absl::OkStatus();
}

absl::Status ExecutionPlan::PlanSteps() {
  for (const std::unique_ptr<Node>& node : graph_.prologue()) {
    TWITE_TRY(node->output().Allocate());
    TWITE_TRY(node->Annotate(prologue_.emplace_back(*node).PrepareWithOwnScratch()));
  }
  Context& context = graph_.context();
  context.weight_allocator.Open(EstimatePackedBytes(graph_));
  std::vector<Step> steps;
  steps.reserve(graph_.nodes().size());
  for (const std::unique_ptr<Node>& node : graph_.nodes()) {
    Step& step = steps.emplace_back(*node);
    if (node->is_dynamic() || MemoryPlan::MayBeView(*node)) continue;
    TWITE_TRY(node->Annotate(step.SelectKernel()));
  }
  context.weight_allocator.Close();
  // Reading weights also faults in neighbouring pages, which are now either packed or unused.
  const ModelFile& file = context.model->file();
  if (graph_.caller() == nullptr && arena_.data() == nullptr) file.Release(file.bytes());
  if (context.is_optimizing() && are_pipelines_enabled_) TWITE_TRY(FormPipelines(graph_, steps));

  MemoryPlan memory_plan(graph_);
  for (Step& step : steps) {
    const Node& node = step.node();
    if (memory_plan.AddAsView(node)) continue;
    if (MemoryPlan::MayBeView(node)) TWITE_TRY(node.Annotate(step.SelectKernel()));
    memory_plan.AddStep(steps_.emplace_back(std::move(step)));
  }
  TWITE_TRY(memory_plan.Apply(absl::MakeSpan(steps_), arena_));
  std::erase_if(steps_,
                [](const Step& step) { return !step.node().is_dynamic() && step.is_no_op(); });
  return absl::OkStatus();
}

absl::Status ExecutionPlan::ResetVariables() {
  for (Tensor* variable : graph_.variables()) TWITE_TRY(ResetVariable(*variable));
  for (auto& [key, variable] : graph_.entry_state().variable_tensors) {
    TWITE_TRY(ResetVariable(variable));
  }
  return absl::OkStatus();
}

absl::Status ExecutionPlan::BindCalleeVariables() {
  for (Tensor* variable : graph_.variables()) {
    // The caller overwrites a variable that is also an input.
    if (std::count(graph_.inputs().begin(), graph_.inputs().end(), variable) > 0) continue;
    Tensor& storage =
        graph_.entry_state().variable_tensors[{graph_.subgraph_index(), variable->index()}];
    if (storage.data() == nullptr) {
      storage = Tensor(variable->type(), variable->quantization());
      TWITE_TRY(storage.SetShape(variable->shape()));
      TWITE_TRY(ResetVariable(storage));
    }
    variable->SetExternalData(storage.data());
  }
  return absl::OkStatus();
}

template <typename AfterStep>
absl::Status ExecutionPlan::RunSteps(AfterStep after_step) {
  if (graph_.context().preserve_all_tensors && graph_.caller() != nullptr) {
    graph_.context().called_graphs[graph_.subgraph_index()] = &graph_;
  }
  graph_.context().callee_element_count = 0;
  const CancellationState& cancellation = graph_.context().cancellation;
  // A loop must be cancellable even if its subgraphs have no steps.
  if (steps_.empty() && cancellation.needs_check()) TWITE_TRY(cancellation.Check());
  for (Step& step : steps_) {
    if (cancellation.needs_check()) TWITE_TRY(cancellation.Check());
    {
      const ArenaGuard guard(arena_, step);
      if (absl::Status status = step.Run(); !status.ok()) return step.node().Annotate(status);
    }
    after_step(static_cast<int>(&step - steps_.data()));
  }
  previous_plan_ = nullptr;
  return absl::OkStatus();
}

absl::Status ExecutionPlan::Run() {
  TWITE_TRY(Prepare());
  for (Step& step : prologue_) TWITE_TRY(step.node().Annotate(step.Run()));
  return RunSteps(NoStepCallback());
}

absl::Status ExecutionPlan::RunWithoutPrologue() {
  TWITE_TRY(Prepare());
  return RunSteps(NoStepCallback());
}

absl::Status ExecutionPlan::Run(absl::FunctionRef<void(int step)> after_step) {
  TWITE_TRY(Prepare());
  return RunSteps(after_step);
}

}  // namespace twite
