// Converters express some operations as several nodes. This pass rewrites them to shorter forms.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/ops/elementwise/elementwise_operator.h"
#include "kernels/ops/fused/mean_square.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

constexpr schema::BuiltinOperator kBroadcastingOpcodes[] = {
    BuiltinOperator_ADD,        BuiltinOperator_DIV,           BuiltinOperator_EQUAL,
    BuiltinOperator_GREATER,    BuiltinOperator_GREATER_EQUAL, BuiltinOperator_LESS,
    BuiltinOperator_LESS_EQUAL, BuiltinOperator_LOGICAL_AND,   BuiltinOperator_LOGICAL_OR,
    BuiltinOperator_MAXIMUM,    BuiltinOperator_MINIMUM,       BuiltinOperator_MUL,
    BuiltinOperator_NOT_EQUAL,  BuiltinOperator_SELECT_V2,     BuiltinOperator_SUB};

// Returns the producer of `tensor` if it is a pure node with opcode `code`, a float32 input and no
// fused activation.
Node* FindFloatProducer(const GraphRewriter& rewriter, const Tensor& tensor,
                        schema::BuiltinOperator code) {
  Node* node = rewriter.GetProducer(tensor, code);
  return node != nullptr && node->input(0).type() == DataType::kFloat32 &&
                 node->op<ElementwiseOperator>().clamp().is_unbounded() &&
                 GraphRewriter::IsPure(*node)
             ? node
             : nullptr;
}

// Replaces `x > 0 ? x : x * alpha` with PRELU.
absl::Status RecognizePrelu(GraphRewriter& rewriter, Node& select) {
  Tensor* x = select.inputs[1];
  const Node* comparison = FindFloatProducer(rewriter, select.input(0), BuiltinOperator_GREATER);
  const Node* product = FindFloatProducer(rewriter, select.input(2), BuiltinOperator_MUL);
  if (comparison == nullptr || product == nullptr || comparison->inputs[0] != x ||
      rewriter.GetScalarValue(*comparison->inputs[1]) != 0.0F ||
      select.input(0).shape() != x->shape() || select.output().shape() != x->shape() ||
      (product->inputs[0] != x && product->inputs[1] != x)) {
    return absl::OkStatus();
  }
  Tensor* alpha = product->inputs[product->inputs[0] == x ? 1 : 0];
  std::unique_ptr<Node> prelu =
      rewriter.CreateNode(BuiltinOperator_PRELU, select, {x, alpha}, select.output());
  return prelu == nullptr ? absl::OkStatus() : rewriter.Replace(select, std::move(prelu));
}

// Whether `tensor` broadcasts over exactly the axes that `reduction` reduces.
bool BroadcastsOverReducedAxes(const Tensor& tensor, const Node& reduction) {
  const Tensor& input = reduction.input(0);
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int tensor_axis = axis - input.rank() + tensor.rank();
    if ((tensor_axis < 0 ? 1 : tensor.dim(tensor_axis)) !=
        (reduction.op<Reduce>().is_reduced_axis(axis) ? 1 : input.dim(axis)))
      return false;
  }
  return true;
}

// Replaces the mean or the sum of x^2, or of (x - center)^2, with MEAN_SQUARE.
absl::Status RecognizeMeanSquare(GraphRewriter& rewriter, Node& reduction) {
  const Tensor& squares = reduction.input(0);
  const std::optional<ReductionSizes> sizes = ReductionSizes::FromNode(reduction);
  if (!sizes.has_value() || !rewriter.HasOneUse(squares) || squares.size() == 0)
    return absl::OkStatus();
  std::vector<Tensor*> inputs;
  if (const Node* square = FindFloatProducer(rewriter, squares, BuiltinOperator_SQUARE)) {
    inputs = square->inputs;
  } else if (const Node* product = FindFloatProducer(rewriter, squares, BuiltinOperator_MUL)) {
    if (product->inputs[0] == product->inputs[1]) inputs = {product->inputs[0]};
  } else if (const Node* difference =
                 FindFloatProducer(rewriter, squares, BuiltinOperator_SQUARED_DIFFERENCE)) {
    if (difference->input(0).size() == squares.size() &&
        BroadcastsOverReducedAxes(difference->input(1), reduction))
      inputs = difference->inputs;
  }
  if (inputs.empty()) return absl::OkStatus();
  std::unique_ptr<Node> fused =
      rewriter.CreateNode(kMeanSquare, reduction, inputs, reduction.output());
  fused->op<MeanSquare>().sizes = *sizes;
  fused->op<MeanSquare>().divisor = reduction.code() == BuiltinOperator_MEAN ? sizes->reduced : 1;
  return rewriter.Replace(reduction, std::move(fused));
}

// Moves the broadcast that produces input `input_index` of `node` below it. The node then runs on
// `source` and computes `result_shape`, which is smaller than its output, and a BROADCAST_TO
// expands that result.
absl::Status SinkBroadcast(GraphRewriter& rewriter, Node& node, int input_index, Tensor& source,
                           const Shape& result_shape) {
  Node& broadcast = *rewriter.GetProducer(node.input(input_index));
  const int broadcast_index = GraphRewriter::GetNodeIndex(broadcast);
  const auto is_available = [&](const Tensor* operand) {
    const Node* producer = rewriter.GetProducer(*operand);
    return producer == nullptr || GraphRewriter::GetNodeIndex(*producer) <= broadcast_index;
  };
  Tensor& output = node.output();
  std::unique_ptr<Node> new_broadcast =
      rewriter.CreateNode(BuiltinOperator_BROADCAST_TO, node, {nullptr, nullptr}, output);
  if (new_broadcast == nullptr || output.size() == 0 ||
      !rewriter.HasOneUse(node.input(input_index)) || !GraphRewriter::IsPure(node) ||
      !std::ranges::all_of(node.inputs, is_available)) {
    return absl::OkStatus();
  }
  TWITE_ASSIGN(Tensor * result,
               rewriter.graph().AddTensor(output.type(), result_shape, output.quantization()));
  TWITE_ASSIGN(new_broadcast->inputs[1], rewriter.AddInt32Constant(output.shape()));
  rewriter.SetInput(node, input_index, &source);
  rewriter.Remove(broadcast);
  return rewriter.ReplaceWithPair(node, GraphRewriter::Placement::kAfter, std::move(new_broadcast),
                                  *result, broadcast_index);
}

// Makes `node`, which broadcasts implicitly, read the source of each BROADCAST_TO or FILL input.
absl::Status EliminateBroadcasts(GraphRewriter& rewriter, Node& node) {
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Node* producer = rewriter.GetProducer(node.input(i));
    if (producer == nullptr || !GraphRewriter::IsPure(*producer) ||
        (producer->code() != BuiltinOperator_BROADCAST_TO &&
         producer->code() != BuiltinOperator_FILL)) {
      continue;
    }
    Tensor* source = producer->inputs[producer->code() == BuiltinOperator_FILL ? 1 : 0];
    Shape shape = source->shape();
    for (int other = 0; other < node.num_inputs(); ++other) {
      if (other != i) shape = BroadcastShapes(shape, node.input(other).shape()).value_or(shape);
    }
    if (!HasSameTypeAndQuantization(*source, node.input(i))) continue;
    if (shape != node.output().shape()) {
      const int node_index = GraphRewriter::GetNodeIndex(node);
      TWITE_TRY(SinkBroadcast(rewriter, node, i, *source, shape));
      if (GraphRewriter::GetNodeIndex(node) != node_index) break;
      continue;
    }
    rewriter.SetInput(node, i, source);
    TWITE_TRY(rewriter.CheckNode(node));
  }
  return absl::OkStatus();
}

// Converts SELECT to SELECT_V2, which can broadcast, unless its condition selects whole rows.
absl::Status ConvertSelectToV2(GraphRewriter& rewriter, Node& select) {
  if (select.input(0).shape() != select.output().shape() ||
      select.input(1).shape() != select.output().shape() ||
      select.input(2).shape() != select.output().shape()) {
    return absl::OkStatus();
  }
  std::unique_ptr<Node> select_v2 =
      rewriter.CreateNode(BuiltinOperator_SELECT_V2, select, select.inputs, select.output());
  return select_v2 == nullptr ? absl::OkStatus() : rewriter.Replace(select, std::move(select_v2));
}

}  // namespace

absl::Status Canonicalize(GraphRewriter& rewriter) {
  if (rewriter.HasOpcode(BuiltinOperator_SELECT)) {
    TWITE_TRY(rewriter.ForEachNode([&](Node& node) {
      return node.code() == BuiltinOperator_SELECT ? ConvertSelectToV2(rewriter, node)
                                                   : absl::OkStatus();
    }));
  }
  if (rewriter.HasOpcode(BuiltinOperator_BROADCAST_TO) ||
      rewriter.HasOpcode(BuiltinOperator_FILL)) {
    TWITE_TRY(rewriter.ForEachNode([&](Node& node) {
      return std::ranges::count(kBroadcastingOpcodes, node.code()) > 0
                 ? EliminateBroadcasts(rewriter, node)
                 : absl::OkStatus();
    }));
  }
  if (!rewriter.HasOpcode(BuiltinOperator_GREATER) && !rewriter.HasOpcode(BuiltinOperator_MEAN) &&
      !rewriter.HasOpcode(BuiltinOperator_SUM))
    return absl::OkStatus();
  return rewriter.ForEachNode([&](Node& node) {
    if (node.code() == BuiltinOperator_SELECT_V2) return RecognizePrelu(rewriter, node);
    if (node.code() == BuiltinOperator_MEAN || node.code() == BuiltinOperator_SUM)
      return RecognizeMeanSquare(rewriter, node);
    return absl::OkStatus();
  });
}

}  // namespace twite
