#ifndef TWITE_INTERPRETER_EXECUTION_EXECUTION_PLAN_H_
#define TWITE_INTERPRETER_EXECUTION_EXECUTION_PLAN_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "interpreter/graph/graph.h"
#include "interpreter/graph/step.h"
#include "interpreter/memory/mapped_buffer.h"

namespace twite {

// A subgraph compiled for specific input shapes: a flat list of steps and an arena.
class ExecutionPlan {
 public:
  // `caller` is the graph of the node that calls this subgraph, or null for an entry point.
  ExecutionPlan(Context& context, int subgraph_index, const Graph* caller = nullptr);
  ExecutionPlan(const ExecutionPlan&) = delete;
  ExecutionPlan& operator=(const ExecutionPlan&) = delete;
  ~ExecutionPlan();

  Graph& graph() { return graph_; }
  absl::Span<const Step> steps() const { return steps_; }
  absl::Span<const std::byte> arena() const { return {arena_.data(), arena_.size()}; }
  uint64_t MultiplyAccumulates() const;
  bool is_prepared() const { return is_prepared_; }

  // Changes the shape of `input`. Unless `input` is dynamic, the plan must then be prepared again.
  absl::Status ResizeInput(Tensor& input, const Shape& shape);

  // Changes the shape of the model's tensor at `index`. If a node produces that tensor, Prepare
  // recomputes its shape.
  absl::Status ResizeTensor(int index, const Shape& shape);

  // Discards the plan and the state. The next Prepare starts from the model.
  void Reset();

  // Returns the model's tensor at `index`, without loading its value.
  absl::StatusOr<Tensor*> FindTensor(int index);
  // Loads and returns the value of `tensor`, a tensor of the model. If the subgraph is not in use
  // as an entry point and all tensors are preserved, the result is the tensor of its latest call.
  absl::StatusOr<Tensor*> LoadTensor(const Tensor& tensor);

  // Declares that the caller may never run the plan, so Prepare defers a node's error to run time.
  void MarkAsConditional() { is_conditional_ = true; }

  // Lets `input` have any shape in any run. The nodes that depend on it are checked at run time.
  void MakeInputDynamic(Tensor& input);

  // Runs each stage of a pipeline as a separate step, so that its output can be examined. The
  // passes and the kernels stay the same.
  void DisablePipelines() {
    are_pipelines_enabled_ = false;
    Invalidate();
  }

  // Builds, checks and optimizes the graph, selects kernels and plans memory. It has no effect if
  // the plan is up to date.
  absl::Status Prepare();

  // Prepares the plan if necessary, and runs it.
  absl::Status Run();

  // Runs a loop body in an iteration after the first.
  absl::Status RunWithoutPrologue();

  // Runs an entry point, and calls `after_step` after each step with the step's index.
  absl::Status Run(absl::FunctionRef<void(int step)> after_step);

  // Resets the variable tensors, including those of callees, to their initial values.
  absl::Status ResetVariables();

 private:
  struct PreviousPlan;

  void Invalidate();
  bool IsOutdated() const;
  absl::Status Compile();
  absl::Status BuildGraph();
  absl::Status CompileGraph(Graph::Checks checks);
  absl::Status PlanSteps();
  absl::Status BindCalleeVariables();
  template <typename AfterStep>
  absl::Status RunSteps(AfterStep after_step);

  Graph graph_;
  std::vector<Step> prologue_;
  std::vector<Step> steps_;
  MappedBuffer arena_;
  bool is_prepared_ = false;
  bool is_size_checked_ = false;
  bool are_pipelines_enabled_ = true;
  bool is_conditional_ = false;
  // This is false until the first successful Prepare, and again after a resize.
  bool has_state_ = false;
  // If the plan depends on whether the resource variables have their assumed shapes, this records
  // whether they had.
  std::optional<bool> planned_variable_match_;
  std::unique_ptr<PreviousPlan> previous_plan_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_EXECUTION_EXECUTION_PLAN_H_
