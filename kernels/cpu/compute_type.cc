#include "kernels/cpu/compute_type.h"

#include <algorithm>
#include <cmath>

#include "interpreter/platform/tuning.h"
#include "kernels/cpu/conversion.h"
#include "kernels/microkernels/rounding.h"
#include "kernels/ops/neural/convolution_checks.h"

namespace twite::cpu {

ActivationQuantization ActivationQuantization::FromNode(const Node& node) {
  const MatMulOperands& operands = node.op<Convolution>().operands();
  const Tensor& input = operands.input();
  const Tensor& output = node.output();
  return {input.scale(),        output.scale(),
          input.zero_point(),   output.zero_point(),
          input.type(),         output.type(),
          input.is_quantized(), QuantizedMultiplier::UsesDoubleRounding(operands)};
}

double ActivationQuantization::GetAccumulatorScale(double weight_scale) const {
  return QuantizedMultiplier(input_scale, weight_scale, output_scale, rounds_twice)
             .effective_scale() *
         output_scale;
}

float ActivationQuantization::GetRequantizationScale(float weight_scale) const {
  const float scale = weight_scale * GetScaleRatio();
  if (std::isnormal(GetScaleRatio()) && std::isnormal(scale)) return scale;
  // The scale stays finite, so that a sum of zero stays zero.
  return static_cast<float>(std::min(double{input_scale} * weight_scale / output_scale, 1e38));
}

bool IsDepthwise(const Convolution::Geometry& geometry) {
  return geometry.groups > 1 && geometry.group_input_channels == 1 &&
         geometry.group_output_channels == 1;
}

bool UsesDynamicRange(const Convolution& convolution) {
  const Convolution::Geometry& geometry = convolution.geometry();
  const Tensor& weights = convolution.operands().weights();
  return convolution.operands().input().type() == DataType::kFloat32 && !IsDepthwise(geometry) &&
         (weights.size() >= tuning::kMinDynamicRangeWeightCount ||
          geometry.window.tap_count() > 1) &&
         HasPerChannelInt8Weights(convolution) &&
         weights.size() / geometry.output_channels() <= kMaxDynamicRangeDepth;
}

bool HasWeightOffsets(const Tensor& weights) {
  for (int64_t channel = 0; channel < std::ssize(weights.quantization()->zero_points); ++channel) {
    if (GetWeightOffset(weights, channel) != 0) return true;
  }
  return false;
}

absl::Status CheckFloatAccumulation(const MatMulOperands& operands, int64_t depth,
                                    const Tensor& output) {
  if (!operands.input().is_quantized() || !operands.weights().is_quantized())
    return absl::OkStatus();
  return CheckFloatRounding(
      GetMaxAbsValue(operands.input()) * GetMaxAbsValue(operands.weights()) * std::sqrt(depth),
      output);
}

Epilogue MakeRequantizationEpilogue(const Clamp& clamp, const Tensor& output) {
  const auto [min, max] = clamp.GetQuantizedRange(output);
  return {.clamp = {kMagicBias + static_cast<float>(min), kMagicBias + static_cast<float>(max)},
          .output = Epilogue::Output::kQuantized8};
}

}  // namespace twite::cpu
