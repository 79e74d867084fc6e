// Fuses nodes that only pad or dilate the input of a convolution into its window parameters.
#include <algorithm>

#include "kernels/common/checks.h"
#include "kernels/ops/movement/pad.h"
#include "kernels/ops/neural/convolution.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

bool IsConvolution2D(const Node& node) {
  return node.code() == BuiltinOperator_CONV_2D || node.code() == BuiltinOperator_DEPTHWISE_CONV_2D;
}

// Fuses the PAD before the convolution `node`. For a 1-D convolution, a RESHAPE from
// [batch, width, channels] to [batch, 1, width, channels] lies between the two.
absl::Status FusePad(GraphRewriter& rewriter, Node& node) {
  Node* reshape = rewriter.GetProducer(node.input(0), BuiltinOperator_RESHAPE);
  const Shape& input_shape = node.input(0).shape();
  if (reshape != nullptr &&
      (!rewriter.HasOneUse(node.input(0)) ||
       !HasSameTypeAndQuantization(reshape->input(0), node.input(0)) || input_shape[1] != 1 ||
       reshape->input(0).shape() != Shape{input_shape[0], input_shape[2], input_shape[3]})) {
    return absl::OkStatus();
  }
  Node* pad =
      rewriter.GetProducer((reshape == nullptr ? node : *reshape).input(0), BuiltinOperator_PAD);
  if (pad == nullptr || pad->num_inputs() > 2 || !GraphRewriter::IsPure(*pad) ||
      pad->input(0).size() == 0 || !HasSameTypeAndQuantization(pad->input(0), pad->output())) {
    return absl::OkStatus();
  }
  Shape before = pad->op<Pad>().padding_before();
  Shape after = pad->op<Pad>().padding_after();
  if (before[0] + after[0] + before.back() + after.back() > 0) return absl::OkStatus();
  Tensor* input = pad->inputs[0];
  if (reshape != nullptr) {
    before.Insert(1, 0);
    after.Insert(1, 0);
    const Shape shape = {input_shape[0], 1, input->dim(1), input_shape[3]};
    TWITE_ASSIGN(Tensor * sizes, rewriter.AddInt32Constant(shape));
    TWITE_ASSIGN(input, rewriter.graph().AddTensor(input->type(), shape, input->quantization()));
    TWITE_TRY(rewriter.Replace(*reshape, rewriter.CreateNode(BuiltinOperator_RESHAPE, *reshape,
                                                             {pad->inputs[0], sizes}, *input)));
  }
  Convolution::Fusion& fusion = node.op<Convolution>().fusion;
  fusion = {.padding_top = before[1],
            .padding_bottom = after[1],
            .padding_left = before[2],
            .padding_right = after[2]};
  rewriter.SetInput(node, 0, input);
  return rewriter.CheckNode(node);
}

// For dynamic shapes, TensorFlow expresses dilation as SPACE_TO_BATCH_ND, an undilated convolution
// and BATCH_TO_SPACE_ND.
absl::Status FuseDilation(GraphRewriter& rewriter, Node& batch_to_space) {
  Node* node = rewriter.GetProducer(batch_to_space.input(0));
  if (node == nullptr || !rewriter.HasOneUse(batch_to_space.input(0)) ||
      !GraphRewriter::IsPure(*node) || !IsConvolution2D(*node) ||
      batch_to_space.input(1).size() != 2 || batch_to_space.output().size() == 0 ||
      !HasSameTypeAndQuantization(batch_to_space.input(0), batch_to_space.output())) {
    return absl::OkStatus();
  }
  const Node* space_to_batch =
      rewriter.GetProducer(node->input(0), BuiltinOperator_SPACE_TO_BATCH_ND);
  auto& convolution = node->op<Convolution>();
  const Window& window = convolution.geometry().window;
  const auto is_dense_and_unpadded = [](const WindowAxis& axis) {
    return axis.stride == 1 && axis.dilation == 1 && axis.padding_before == 0 &&
           axis.padding_after() == 0;
  };
  if (space_to_batch == nullptr || !GraphRewriter::IsPure(*space_to_batch) ||
      space_to_batch->input(0).size() == 0 ||
      !HasSameTypeAndQuantization(space_to_batch->input(0), space_to_batch->output()) ||
      !is_dense_and_unpadded(window.height) || !is_dense_and_unpadded(window.width)) {
    return absl::OkStatus();
  }
  TWITE_ASSIGN(const Shape block_shape, ReadIntegers(batch_to_space.input(1), ""));
  TWITE_ASSIGN(const Shape input_block_shape, ReadIntegers(space_to_batch->input(1), ""));
  if (input_block_shape != block_shape) return absl::OkStatus();
  TWITE_ASSIGN(const EdgePadding padding, EdgePadding::FromTensor(space_to_batch->input(2), 2, ""));
  TWITE_ASSIGN(const EdgePadding crops, EdgePadding::FromTensor(batch_to_space.input(2), 2, ""));
  Convolution::Fusion fusion = convolution.fusion;
  fusion.padding_top = padding.before[0] - crops.before[0];
  fusion.padding_bottom = padding.after[0] - crops.after[0];
  fusion.padding_left = padding.before[1] - crops.before[1];
  fusion.padding_right = padding.after[1] - crops.after[1];
  if (std::min({fusion.padding_top, fusion.padding_bottom, fusion.padding_left,
                fusion.padding_right}) < 0)
    return absl::OkStatus();
  fusion.height_dilation = block_shape[0];
  fusion.width_dilation = block_shape[1];
  convolution.fusion = fusion;
  rewriter.SetInput(*node, 0, space_to_batch->inputs[0]);
  return rewriter.ReplaceAndTakeOutputs(*node, batch_to_space);
}

}  // namespace

absl::Status FusePadding(GraphRewriter& rewriter) {
  return rewriter.ForEachNode([&](Node& node) {
    return IsConvolution2D(node) ? FusePad(rewriter, node) : absl::OkStatus();
  });
}

absl::Status FuseDilations(GraphRewriter& rewriter) {
  return rewriter.ForEachNode([&](Node& node) {
    return node.code() == BuiltinOperator_BATCH_TO_SPACE_ND ? FuseDilation(rewriter, node)
                                                            : absl::OkStatus();
  });
}

}  // namespace twite
