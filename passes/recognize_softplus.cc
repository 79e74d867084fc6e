#include <cstdint>

#include "kernels/ops/elementwise/elementwise_operator.h"
#include "kernels/ops/fused/softplus.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"
#include "twite/scalar.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

// Returns the producer of the floating-point `tensor` if it is a pure node with opcode `code` and
// no fused activation.
const Node* FindFloatProducer(const GraphRewriter& rewriter, const Tensor& tensor,
                              schema::BuiltinOperator code) {
  const Node* node = rewriter.GetProducer(tensor, code);
  return node != nullptr && kFloatTypes.contains(tensor.type()) &&
                 node->input(0).type() == tensor.type() &&
                 node->op<ElementwiseOperator>().clamp().is_unbounded() &&
                 GraphRewriter::IsPure(*node)
             ? node
             : nullptr;
}

bool IsConstantOfOnes(Graph& graph, Tensor& tensor) {
  if (!tensor.is_constant() || !graph.constants().Load(tensor).ok()) return false;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (Scalar::Load(tensor.type(), tensor.data(), i).To<double>().value_or(0) != 1) return false;
  }
  return true;
}

// The EXP and the ADD stay in the graph for their other consumers, if they have any.
absl::Status ReplaceLog(GraphRewriter& rewriter, Node& log) {
  const Node* sum = FindFloatProducer(rewriter, log.input(0), BuiltinOperator_ADD);
  if (sum == nullptr || log.output().type() != log.input(0).type()) return absl::OkStatus();
  for (int i = 0; i < 2; ++i) {
    const Node* exponential = FindFloatProducer(rewriter, sum->input(i), BuiltinOperator_EXP);
    Tensor* ones = sum->inputs[1 - i];
    if (exponential == nullptr || ones->type() != log.output().type() ||
        !IsConstantOfOnes(rewriter.graph(), *ones)) {
      continue;
    }
    return rewriter.Replace(
        log, rewriter.CreateNode(kSoftplus, log, {exponential->inputs[0], ones}, log.output()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RecognizeSoftplus(GraphRewriter& rewriter) {
  return rewriter.ForEachNode([&](Node& node) {
    return node.code() == BuiltinOperator_LOG ? ReplaceLog(rewriter, node) : absl::OkStatus();
  });
}

}  // namespace twite
