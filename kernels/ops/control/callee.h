#ifndef TWITE_KERNELS_OPS_CONTROL_CALLEE_H_
#define TWITE_KERNELS_OPS_CONTROL_CALLEE_H_

#include <memory>
#include <vector>

#include "interpreter/execution/execution_plan.h"

namespace twite {

// A subgraph that a node calls. Each call site has its own execution plan, specialized for its
// shapes.
class Callee {
 public:
  using Tensors = absl::Span<Tensor* const>;

  // Checks that the inputs and outputs of `subgraph` have the types of `arguments` and `results`,
  // and resizes its inputs to the shapes of `arguments`. The call graph, including the index
  // `subgraph`, was validated before the caller's graph was built.
  static absl::StatusOr<std::unique_ptr<Callee>> Create(const Node& caller, int subgraph,
                                                        Tensors arguments, Tensors results);

  Callee(const Node& caller, int subgraph);

  ExecutionPlan& plan() { return plan_; }
  Tensors inputs() { return plan_.graph().inputs(); }
  Tensors outputs() { return plan_.graph().outputs(); }

  // Copies the `arguments` that the subgraph uses to its inputs, and runs it.
  absl::Status Call(Tensors arguments);

 private:
  ExecutionPlan plan_;
  std::vector<bool> uses_input_;
};

// Copies `result` to output number `output` of `node`, whose shape may be deferred.
absl::Status CopyToOutput(const Tensor& result, Node& node, int output);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_CONTROL_CALLEE_H_
