#include <memory>
#include <vector>

#include "kernels/ops/neural/convolution.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

// Whether an arbitrarily small change of a float input can make a large change of an output.
bool IsDiscontinuous(const Node& node) {
  switch (node.code()) {
    case BuiltinOperator_ARG_MAX:
    case BuiltinOperator_ARG_MIN:
    case BuiltinOperator_CEIL:
    case BuiltinOperator_EQUAL:
    case BuiltinOperator_FLOOR:
    case BuiltinOperator_FLOOR_DIV:
    case BuiltinOperator_FLOOR_MOD:
    case BuiltinOperator_GREATER:
    case BuiltinOperator_GREATER_EQUAL:
    case BuiltinOperator_LESS:
    case BuiltinOperator_LESS_EQUAL:
    case BuiltinOperator_NON_MAX_SUPPRESSION_V4:
    case BuiltinOperator_NON_MAX_SUPPRESSION_V5:
    case BuiltinOperator_NOT_EQUAL:
    case BuiltinOperator_ROUND:
    case BuiltinOperator_SIGN:
    case BuiltinOperator_TOPK_V2:
    case BuiltinOperator_UNIQUE:
    case BuiltinOperator_WHERE:
      return true;
    case BuiltinOperator_CAST:
      return (kIntegerTypes | DataType::kBool).contains(node.output().type());
    default:
      return false;
  }
}

// Whether each output is a sum over many inputs. The search stops at such a node, so that the inner
// layers of a network that ends in ARG_MAX keep their fastest kernels.
bool SumsInputs(const Node& node) {
  return AsConvolution(node) != nullptr || node.code() == BuiltinOperator_BATCH_MATMUL ||
         node.code() == BuiltinOperator_MEAN || node.code() == BuiltinOperator_SUM ||
         node.code() == kMeanSquare;
}

}  // namespace

absl::Status MarkDiscontinuousConsumers(GraphRewriter& rewriter) {
  const std::vector<std::unique_ptr<Node>>& nodes = rewriter.graph().nodes();
  // For each tensor index, this records whether the values reach a discontinuous node.
  std::vector<bool> is_sensitive(rewriter.graph().num_tensors());
  for (size_t node_index = nodes.size(); node_index-- > 0;) {
    const Node* node = nodes[node_index].get();
    if (node == nullptr) continue;
    bool has_sensitive_output = false;
    for (const Tensor* output : node->outputs)
      has_sensitive_output |= is_sensitive[output->index()];
    if (Convolution* convolution = AsConvolution(*node)) {
      convolution->fusion.has_discontinuous_consumer = has_sensitive_output;
    }
    if (!IsDiscontinuous(*node) && (!has_sensitive_output || SumsInputs(*node))) continue;
    for (const Tensor* input : node->inputs) {
      if (input != nullptr && kFloatTypes.contains(input->type())) {
        is_sensitive[input->index()] = true;
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace twite
