#include "kernels/ops/neural/convolution.h"

#include <cstdint>

#include "twite/schema/builtin_operator_generated.h"

namespace twite {
namespace {

// Adds the products of the input channels of `pixel` and the weights of `tap` to `sums`, which are
// the accumulators of one output pixel.
template <typename T, typename Sum>
void AccumulateTap(const Convolution::Geometry& geometry, int64_t tap, const T* pixel,
                   const T* weights, Sum* sums) {
  for (int64_t group = 0; group < geometry.groups; ++group) {
    const T* inputs = pixel + (group * geometry.group_input_channels);
    for (int64_t group_channel = 0; group_channel < geometry.group_output_channels;
         ++group_channel) {
      const int64_t output = (group * geometry.group_output_channels) + group_channel;
      const T* row = weights + geometry.GetWeightIndex(output, tap, 0);
      Sum sum = sums[output];
      for (int64_t i = 0; i < geometry.group_input_channels; ++i) {
        sum += static_cast<Sum>(inputs[i]) * row[i * geometry.input_stride];
      }
      sums[output] = sum;
    }
  }
}

}  // namespace

absl::Status Convolution::Check(Node& node) {
  TWITE_ASSIGN(const Config config, Configure(node));
  geometry_ = config.geometry;
  clamp_ = config.clamp.Compose(fusion.clamp);
  return operands_.Check(node,
                         {&node.input(data_input_), &node.input(kWeightsInput),
                          node.optional_input(bias_input_), config.channel_axis},
                         config.output_shape);
}

absl::Status Convolution::Run(Node& node) {
  operands_.Run(node, [&](const auto* input, const auto* weights, auto* sums) {
    if (operands_.input().size() == 0) return;
    const Window& window = geometry_.window;
    for (int64_t window_output = 0; window_output < window.output_pixels(); ++window_output) {
      window.ForEachTap(window_output, [&](int64_t tap, int64_t window_input) {
        const int64_t input_pixel = geometry_.transposed ? window_output : window_input;
        const int64_t output_pixel = geometry_.transposed ? window_input : window_output;
        AccumulateTap(geometry_, tap, input + (input_pixel * geometry_.input_channels()), weights,
                      sums + (output_pixel * geometry_.output_channels()));
      });
    }
  });
  return ApplyEpilogue(node);
}

absl::Status Convolution::ApplyEpilogue(Node& node) const {
  ApplyFusion(node);
  return clamp_.Apply(node.output());
}

uint64_t Convolution::MultiplyAccumulates(const Node& /*node*/) const {
  const Window& window = geometry_.window;
  return Shape{window.output_pixels(), window.tap_count(), geometry_.group_input_channels,
               geometry_.output_channels()}
      .NumElements();
}

void Convolution::ApplyFusion(Node& node) const {
  if (fusion.residual_input < 0 && !fusion.has_activation()) return;
  const absl::Span<float> output = node.output().values<float>();
  for (size_t i = 0; i < output.size(); ++i) {
    if (fusion.residual_input >= 0) output[i] += node.input(fusion.residual_input).data<float>()[i];
    if (fusion.has_hard_swish) output[i] *= std::clamp(output[i] + 3, 0.0F, 6.0F) / 6;
    if (fusion.prelu_alpha_input >= 0 && output[i] < 0) {
      const Tensor& alpha = node.input(fusion.prelu_alpha_input);
      output[i] *= alpha.data<float>()[i % alpha.size()];
    }
  }
}

Convolution* AsConvolution(const Node& node) {
  switch (node.code()) {
    case schema::BuiltinOperator_CONV_2D:
    case schema::BuiltinOperator_CONV_3D:
    case schema::BuiltinOperator_CONV_3D_TRANSPOSE:
    case schema::BuiltinOperator_DEPTHWISE_CONV_2D:
    case schema::BuiltinOperator_FULLY_CONNECTED:
    case schema::BuiltinOperator_TRANSPOSE_CONV:
      return &node.op<Convolution>();
    default:
      return nullptr;
  }
}

}  // namespace twite
