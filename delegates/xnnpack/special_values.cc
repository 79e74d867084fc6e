#include "delegates/xnnpack/special_values.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/packing.h"
#include "kernels/microkernels/gemm/dynamic_quantization.h"
#include "kernels/ops/neural/convolution.h"

namespace twite::xnnpack {
namespace {

// Adds the products of one tap and one input pixel to the sums of one output pixel.
template <typename Weight>
void AccumulateTap(const Convolution& convolution, int64_t tap, const float* pixel, float* sums) {
  const Convolution::Geometry& geometry = convolution.geometry();
  const Tensor& weights = convolution.operands().weights();
  for (int64_t channel = 0; channel < geometry.output_channels(); ++channel) {
    // No further product can change a NaN.
    if (std::isnan(sums[channel])) continue;
    const float* inputs =
        pixel + (channel / geometry.group_output_channels * geometry.group_input_channels);
    const Weight* row = weights.data<Weight>() + geometry.GetWeightIndex(channel, tap, 0);
    const float scale = weights.is_quantized() ? weights.quantization()->scale(channel) : 1;
    float sum = sums[channel];
    for (int64_t i = 0; i < geometry.group_input_channels; ++i) {
      sum += inputs[i] * (static_cast<float>(row[i * geometry.input_stride]) * scale);
    }
    sums[channel] = sum;
  }
}

void RecomputeImage(Node& node, int64_t image, int64_t image_count) {
  const auto& convolution = node.op<Convolution>();
  const Convolution::Geometry& geometry = convolution.geometry();
  const MatMulOperands& operands = convolution.operands();
  const int64_t channels = geometry.output_channels();
  const int64_t output_size = node.output().size() / image_count;
  auto* output = node.output().data<float>();
  const absl::Span<float> results(output + (image * output_size), output_size);
  std::fill(results.begin(), results.end(), 0.0F);
  const auto accumulate_tap = operands.weights().type() == DataType::kFloat32
                                  ? AccumulateTap<float>
                                  : AccumulateTap<int8_t>;
  const int64_t pixel_count = geometry.window.output_pixels() / image_count;
  for (int64_t position = image * pixel_count; position < (image + 1) * pixel_count; ++position) {
    geometry.window.ForEachTap(position, [&](int64_t tap, int64_t tap_position) {
      const int64_t source = geometry.transposed ? position : tap_position;
      const int64_t target = geometry.transposed ? tap_position : position;
      accumulate_tap(convolution, tap,
                     operands.input().data<float>() + (source * geometry.input_channels()),
                     output + (target * channels));
    });
  }
  for (int64_t i = 0; i < output_size; ++i) {
    if (operands.bias() != nullptr) results[i] += operands.bias()->data<float>()[i % channels];
    results[i] = convolution.clamp()(results[i]);
  }
}

}  // namespace

bool HasSpecialValues(absl::Span<const float> values) {
  constexpr float kMaxMagnitude = 0x1p120F;
  const float magnitude = cpu::GetMaxAbsValue(values.data(), std::ssize(values));
  return std::isnan(magnitude) || magnitude > kMaxMagnitude;
}

absl::Status RecomputeSpecialImages(Node& node) {
  const auto& convolution = node.op<Convolution>();
  const absl::Span<const float> input = convolution.operands().input().values<float>();
  if (!HasSpecialValues(input)) return absl::OkStatus();
  const Window& window = convolution.geometry().window;
  // XNNPACK quantizes by row only the matrices, which are neither grouped nor transposed.
  const bool is_per_pixel = window.is_identity() && convolution.geometry().groups == 1 &&
                            !convolution.geometry().transposed;
  const int64_t image_count = is_per_pixel ? window.input_pixels() : window.batch;
  const size_t image_size = input.size() / image_count;
  return RunWithConstants(node, {Convolution::kWeightsInput, convolution.bias_input()}, [&] {
    for (int64_t image = 0; image < image_count; ++image) {
      if (HasSpecialValues(input.subspan(image * image_size, image_size))) {
        RecomputeImage(node, image, image_count);
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace twite::xnnpack
