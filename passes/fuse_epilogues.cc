// Fuses the elementwise consumers of a convolution into its constants or its epilogue.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/common/packing.h"
#include "kernels/ops/elementwise/elementwise_operator.h"
#include "kernels/ops/neural/convolution.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

bool IsFloat32(const Tensor& tensor) { return tensor.type() == DataType::kFloat32; }

// Whether `tensor` is a float32 constant with one element, or one for each channel of `output`.
bool IsPerChannelConstant(const Tensor& tensor, const Tensor& output) {
  return tensor.is_constant() && IsFloat32(tensor) && tensor.rank() <= output.rank() &&
         (tensor.size() == 1 ||
          (tensor.size() == tensor.dim(-1) && tensor.size() == output.dim(-1)));
}

// Combines element i of sources[0], or zero where that is null, with the element of sources[1] for
// channel i / run_length.
template <typename Operation>
void CombinePerChannel(const int64_t& run_length, LazyConstant::Sources sources, Tensor& result) {
  const Tensor* source = sources[0];
  const absl::Span<const float> per_channel = sources[1]->values<float>();
  for (int64_t start = 0; start < result.size(); start += run_length) {
    const float operand = per_channel[start / run_length % per_channel.size()];
    for (int64_t i = start; i < start + run_length; ++i) {
      result.data<float>()[i] =
          Operation()(source == nullptr ? 0 : source->data<float>()[i], operand);
    }
  }
}

class EpilogueFuser {
 public:
  explicit EpilogueFuser(GraphRewriter& rewriter) : rewriter_(rewriter) {}

  absl::Status Run() {
    return rewriter_.ForEachNode([this](Node& node) {
      switch (node.code()) {
        case BuiltinOperator_RELU:
        case BuiltinOperator_RELU6:
        case BuiltinOperator_RELU_0_TO_1:
        case BuiltinOperator_RELU_N1_TO_1:
          TWITE_TRY(HoistAboveReshape(node));
          return FuseClamp(node);
        case BuiltinOperator_ADD:
        case BuiltinOperator_MUL:
          TWITE_TRY(HoistAboveReshape(node));
          return FuseArithmetic(node);
        case BuiltinOperator_HARD_SWISH:
        case BuiltinOperator_LEAKY_RELU:
        case BuiltinOperator_PRELU:
          TWITE_TRY(HoistAboveReshape(node));
          return FuseActivation(node);
        default:
          return absl::OkStatus();
      }
    });
  }

 private:
  // Returns the pure convolution that produces `tensor`, if `consumer` is its only use and has an
  // output of the same shape, type and quantization.
  Node* FindConvolution(const Tensor& tensor, const Node& consumer) const {
    Node* node = rewriter_.GetProducer(tensor);
    return node != nullptr && AsConvolution(*node) != nullptr && node->num_outputs() == 1 &&
                   rewriter_.HasOneUse(tensor) && GraphRewriter::IsPure(*node) &&
                   tensor.type() == consumer.output().type() &&
                   HasSameTypeAndQuantization(tensor, consumer.output()) &&
                   tensor.shape() == consumer.output().shape()
               ? node
               : nullptr;
  }

  // Returns the result of FindConvolution if it is float32 and has no activation and no clamp.
  Node* FindLinearConvolution(const Tensor& tensor, const Node& consumer) const {
    Node* node = FindConvolution(tensor, consumer);
    if (node == nullptr || !IsFloat32(tensor)) return nullptr;
    const auto& convolution = node->op<Convolution>();
    return convolution.clamp().is_unbounded() && !convolution.fusion.has_activation() ? node
                                                                                      : nullptr;
  }

  bool SupportsEpilogue(const Node& node) const {
    return rewriter_.SupportsFusion(node, FusionKind::kEpilogue);
  }

  // Appends `tensor` to the inputs of `node`, after the bias, and returns its index.
  int AddInput(Node& node, Tensor* tensor) {
    const int input = std::max(node.num_inputs(), node.op<Convolution>().bias_input() + 1);
    rewriter_.SetInput(node, input, tensor);
    return input;
  }

  // Removes `last`, and gives its index, its output and its clamp to `convolution`.
  absl::Status FuseConsumer(Node& convolution, Node& last) {
    Clamp& clamp = convolution.op<Convolution>().fusion.clamp;
    clamp = clamp.Compose(last.op<ElementwiseOperator>().clamp());
    return rewriter_.ReplaceAndTakeOutputs(convolution, last);
  }

  // Converters reshape the output of a 1-D convolution before its bias and activation. This moves
  // `node` above that reshape, where it can be fused.
  absl::Status HoistAboveReshape(Node& node) {
    for (int input = 0; input < (node.code() == BuiltinOperator_PRELU ? 1 : node.num_inputs());
         ++input) {
      Node* reshape = rewriter_.GetProducer(node.input(input));
      if (reshape != nullptr && CanHoistAboveReshape(node, input, *reshape))
        return SwapWithReshape(*reshape, node, input);
    }
    return absl::OkStatus();
  }

  bool CanHoistAboveReshape(const Node& node, int input, const Node& reshape) const {
    if (reshape.code() != BuiltinOperator_RESHAPE && reshape.code() != BuiltinOperator_SQUEEZE)
      return false;
    const Tensor& convolution_output = reshape.input(0);
    const Tensor& output = node.output();
    const Node* convolution = rewriter_.GetProducer(convolution_output);
    if (convolution == nullptr || AsConvolution(*convolution) == nullptr ||
        !rewriter_.HasOneUse(reshape.output()) || convolution_output.rank() == 0 ||
        output.rank() == 0 || output.shape() != reshape.output().shape() ||
        output.dim(-1) != convolution_output.dim(-1) ||
        !HasSameTypeAndQuantization(convolution_output, reshape.output())) {
      return false;
    }
    if (node.num_inputs() == 1 || IsPerChannelConstant(node.input(1 - input), convolution_output))
      return true;
    const Tensor& residual = node.input(1 - input);
    const Node* producer = rewriter_.GetProducer(residual);
    return producer != nullptr &&
           GraphRewriter::GetNodeIndex(*producer) < GraphRewriter::GetNodeIndex(reshape) &&
           residual.size() == convolution_output.size() &&
           BroadcastShapes(convolution_output.shape(), residual.shape()).value_or(Shape()) ==
               convolution_output.shape();
  }

  absl::Status SwapWithReshape(Node& reshape, Node& node, int input) {
    Tensor& convolution_output = *reshape.inputs[0];
    Tensor& output = node.output();
    TWITE_ASSIGN(Tensor * result,
                 rewriter_.graph().AddTensor(output.type(), convolution_output.shape(),
                                             output.quantization()));
    const int reshape_index = GraphRewriter::GetNodeIndex(reshape);
    rewriter_.SetInput(node, input, &convolution_output);
    return rewriter_.ReplaceWithPair(node, GraphRewriter::Placement::kAfter,
                                     rewriter_.Remove(reshape), *result, reshape_index);
  }

  absl::Status FuseClamp(Node& node) {
    Node* producer = FindConvolution(node.input(0), node);
    return producer == nullptr ? absl::OkStatus() : FuseConsumer(*producer, node);
  }

  absl::Status FuseActivation(Node& node) {
    Node* producer = FindLinearConvolution(node.input(0), node);
    if (producer == nullptr || !SupportsEpilogue(*producer)) return absl::OkStatus();
    if (node.code() == BuiltinOperator_HARD_SWISH) {
      producer->op<Convolution>().fusion.has_hard_swish = true;
      return FuseConsumer(*producer, node);
    }
    Tensor* alpha = node.inputs.back();
    if (node.code() == BuiltinOperator_LEAKY_RELU) {
      TWITE_ASSIGN(alpha, rewriter_.AddFloatConstant(
                              GetBuiltinOptions<schema::LeakyReluOptions>(node).alpha()));
    }
    if (!IsPerChannelConstant(*alpha, node.output())) return absl::OkStatus();
    producer->op<Convolution>().fusion.prelu_alpha_input = AddInput(*producer, alpha);
    return FuseConsumer(*producer, node);
  }

  absl::Status FuseArithmetic(Node& node) {
    // If both inputs are convolutions, the later one is fused, because it moves the shorter
    // distance from its producer.
    Node* producer = nullptr;
    Tensor* other = nullptr;
    for (int i = 0; i < 2; ++i) {
      Node* candidate = FindLinearConvolution(node.input(i), node);
      if (candidate == nullptr || candidate->op<Convolution>().fusion.residual_input >= 0) continue;
      if (producer != nullptr &&
          GraphRewriter::GetNodeIndex(*candidate) < GraphRewriter::GetNodeIndex(*producer))
        continue;
      producer = candidate;
      other = node.inputs[1 - i];
    }
    if (producer == nullptr) return absl::OkStatus();
    const bool is_addition = node.code() == BuiltinOperator_ADD;
    if (IsPerChannelConstant(*other, node.output()) && HasFloatConstants(*producer) &&
        (is_addition || CanScaleWeights(*other))) {
      TWITE_TRY(is_addition ? UpdateBias(*producer, *other, /*is_addition=*/true)
                            : ScaleConstants(*producer, *other));
    } else if (is_addition && other->size() == node.output().size() &&
               SupportsEpilogue(*producer)) {
      producer->op<Convolution>().fusion.residual_input = AddInput(*producer, other);
    } else {
      return absl::OkStatus();
    }
    return FuseConsumer(*producer, node);
  }

  // A factor above 2^32 could overflow the weights, and a sum of infinite products is NaN where the
  // infinite product of a sum is not.
  bool CanScaleWeights(Tensor& factors) const {
    constexpr float kMaxFactor = 0x1p32F;
    return rewriter_.graph().constants().Load(factors).ok() &&
           std::ranges::all_of(factors.values<float>(),
                               [](float factor) { return std::abs(factor) <= kMaxFactor; });
  }

  bool HasFloatConstants(const Node& node) const {
    // Each fused node adds one level of recursion to the loading of the constants.
    constexpr int kMaxDepth = 12;
    const auto is_foldable = [&](const Tensor* tensor) {
      return tensor == nullptr ||
             (tensor->is_constant() && IsFloat32(*tensor) && tensor->size() > 0 &&
              rewriter_.graph().constants().GetDepth(*tensor) < kMaxDepth);
    };
    return node.code() != BuiltinOperator_CONV_3D &&
           node.code() != BuiltinOperator_CONV_3D_TRANSPOSE &&
           is_foldable(&node.input(Convolution::kWeightsInput)) &&
           is_foldable(node.optional_input(node.op<Convolution>().bias_input()));
  }

  // Replaces input `input_index` of `node` with a constant of `shape`. Its element i is the sum or
  // the product of the old element, or of zero for an absent input, and the element of
  // `per_channel` for channel i / run_length.
  absl::Status CombineConstant(Node& node, int input_index, const Shape& shape, Tensor& per_channel,
                               int64_t run_length, bool is_addition) {
    Tensor* source = input_index < node.num_inputs() ? node.inputs[input_index] : nullptr;
    TWITE_ASSIGN(Tensor * tensor, rewriter_.graph().AddTensor(DataType::kFloat32, shape));
    const auto compute =
        is_addition ? CombinePerChannel<std::plus<>> : CombinePerChannel<std::multiplies<>>;
    rewriter_.graph().MakeConstant(*tensor,
                                   LazyConstant({source, &per_channel}, run_length, compute));
    rewriter_.SetInput(node, input_index, tensor);
    return absl::OkStatus();
  }

  absl::Status UpdateBias(Node& node, Tensor& per_channel, bool is_addition) {
    return CombineConstant(node, node.op<Convolution>().bias_input(), {node.output().dim(-1)},
                           per_channel, 1, is_addition);
  }

  absl::Status ScaleConstants(Node& node, Tensor& factors) {
    TWITE_TRY(UpdateBias(node, factors, /*is_addition=*/false));
    return CombineConstant(node, Convolution::kWeightsInput,
                           node.input(Convolution::kWeightsInput).shape(), factors,
                           node.op<Convolution>().geometry().output_stride, /*is_addition=*/false);
  }

  GraphRewriter& rewriter_;
};

}  // namespace

absl::Status FuseEpilogues(GraphRewriter& rewriter) { return EpilogueFuser(rewriter).Run(); }

}  // namespace twite
