#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "interpreter/platform/tuning.h"
#include "kernels/ops/fused/strided_copy.h"
#include "kernels/ops/neural/convolution.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

bool ShouldExpand(const Node& node) {
  if (node.code() != schema::BuiltinOperator_CONV_2D &&
      node.code() != schema::BuiltinOperator_DEPTHWISE_CONV_2D)
    return false;
  const Convolution::Geometry& geometry = node.op<Convolution>().geometry();
  return geometry.groups > 1 && geometry.group_input_channels == 1 &&
         geometry.group_output_channels > 1 &&
         geometry.group_output_channels <= tuning::kMaxExpandedDepthMultiplier &&
         node.input(0).size() * geometry.group_output_channels <=
             tuning::kMaxExpandedInputToOutputRatio * node.output().size();
}

absl::Status RepeatInputChannels(GraphRewriter& rewriter, Node& convolution) {
  Tensor& input = *convolution.inputs[0];
  const int64_t multiplier = convolution.op<Convolution>().geometry().group_output_channels;
  Shape shape = input.shape();
  shape.back() *= multiplier;
  TWITE_ASSIGN(Tensor * expanded,
               rewriter.graph().AddTensor(input.type(), shape, input.quantization()));
  std::unique_ptr<Node> copy = rewriter.CreateNode(kStridedCopy, convolution, {&input}, *expanded);
  copy->op<StridedCopy>().source = StridedView::FromShape({input.size()}).Repeat(1, multiplier);
  return rewriter.ReplaceWithPair(convolution, GraphRewriter::Placement::kBefore, std::move(copy),
                                  *expanded, GraphRewriter::GetNodeIndex(convolution) + 1);
}

}  // namespace

absl::Status ExpandDepthMultiplier(GraphRewriter& rewriter) {
  std::vector<Node*> convolutions;
  TWITE_TRY(rewriter.ForEachNode([&](Node& node) {
    if (ShouldExpand(node)) convolutions.push_back(&node);
    return absl::OkStatus();
  }));
  if (!convolutions.empty()) rewriter.ReserveInsertionSlots();
  for (Node* convolution : convolutions) TWITE_TRY(RepeatInputChannels(rewriter, *convolution));
  return absl::OkStatus();
}

}  // namespace twite
