#include "kernels/ops/control/callee.h"

#include <memory>
#include <string_view>
#include <vector>

namespace twite {
namespace {

absl::Status CheckTypesMatch(Callee::Tensors actual, Callee::Tensors expected,
                             std::string_view kind, int subgraph) {
  TWITE_REQUIRE(actual.size() == expected.size(), "subgraph ", subgraph, " has ", actual.size(),
                " ", kind, "s, but should have ", expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    TWITE_REQUIRE(actual[i]->type() == expected[i]->type(), kind, " ", i, " of subgraph ", subgraph,
                  " is ", actual[i]->type(), ", but should be ", expected[i]->type());
  }
  return absl::OkStatus();
}

}  // namespace

Callee::Callee(const Node& caller, int subgraph)
    : plan_(caller.graph().context(), subgraph, &caller.graph()) {
  const SubgraphInfo& info = plan_.graph().info();
  std::vector<bool> is_used(info.tensors.size());
  for (const int32_t index : info.outputs) is_used[index] = true;
  for (const OperatorInfo& op : info.operators) {
    for (const int32_t index : op.inputs) {
      if (index >= 0) is_used[index] = true;
    }
  }
  for (const int32_t index : info.inputs) uses_input_.push_back(is_used[index]);
}

absl::StatusOr<std::unique_ptr<Callee>> Callee::Create(const Node& caller, int subgraph,
                                                       Tensors arguments, Tensors results) {
  auto callee = std::make_unique<Callee>(caller, subgraph);
  TWITE_TRY(CheckTypesMatch(callee->inputs(), arguments, "input", subgraph));
  TWITE_TRY(CheckTypesMatch(callee->outputs(), results, "output", subgraph));
  for (size_t i = 0; i < arguments.size(); ++i) {
    TWITE_TRY(callee->plan_.ResizeInput(*callee->inputs()[i], arguments[i]->shape()));
  }
  // A subgraph may list one tensor as two of its inputs.
  for (size_t i = 0; i < arguments.size(); ++i) {
    TWITE_REQUIRE(callee->inputs()[i]->shape() == arguments[i]->shape(), "input ", i,
                  " of subgraph ", subgraph,
                  " is the same tensor as another input, but the arguments have shapes ",
                  arguments[i]->shape(), " and ", callee->inputs()[i]->shape());
  }
  return callee;
}

absl::Status Callee::Call(Tensors arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!uses_input_[i]) continue;
    TWITE_TRY(plan_.ResizeInput(*inputs()[i], arguments[i]->shape()));
    TWITE_TRY(inputs()[i]->CopyFrom(*arguments[i]));
  }
  return plan_.Run();
}

absl::Status CopyToOutput(const Tensor& result, Node& node, int output) {
  TWITE_TRY(node.ResizeOutput(output, result.shape()));
  return node.output(output).CopyFrom(result);
}

}  // namespace twite
