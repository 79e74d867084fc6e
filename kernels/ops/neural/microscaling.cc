#include "kernels/ops/neural/microscaling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "absl/strings/escaping.h"
#include "kernels/common/checks.h"
#include "twite/custom_options.h"

namespace twite {
namespace {

constexpr int64_t kBlockSize = 32;
constexpr float kMinQuantizedValue = -8;
constexpr float kMaxQuantizedValue = 7;

std::array<float, kBlockSize> FakeQuantizeBlock(const float* input, float max_scaled_value) {
  float max_magnitude = 0;
  for (int64_t i = 0; i < kBlockSize; ++i)
    max_magnitude = std::max(max_magnitude, std::abs(input[i]));
  const float scale = std::exp2(std::ceil(std::log2(max_magnitude / max_scaled_value)));
  std::array<float, kBlockSize> rounded;
  for (int64_t i = 0; i < kBlockSize; ++i) {
    const float quantized = scale == 0 ? input[i] : std::rint(input[i] / scale);
    rounded[i] = std::clamp(quantized, kMinQuantizedValue, kMaxQuantizedValue) * scale;
  }
  return rounded;
}

}  // namespace

absl::StatusOr<Microscaling> Microscaling::Create(absl::Span<const uint8_t> spec,
                                                  const Tensor& input, const Tensor& weights) {
  TWITE_ASSIGN(const CustomOptions options, CustomOptions::Parse(spec));
  TWITE_ASSIGN(const std::string_view name, options.Text("spec"));
  const bool is_centered = name == "cint2_fp32_int4_e8m0_drq";
  TWITE_REQUIRE(
      is_centered || name == "int2_fp32_int4_e8m0_drq", "quant_spec '", absl::CEscape(name),
      "' is unknown; the supported ones are int2_fp32_int4_e8m0_drq and cint2_fp32_int4_e8m0_drq");
  TWITE_ASSIGN(const double dilation, options.Real("act_dilation"));
  TWITE_REQUIRE(std::isfinite(dilation) && dilation >= 0, "act_dilation is ", dilation,
                ", but should be 0 or more");
  TWITE_TRY(RequireType(input, kFloatTypes, "the input of a quant_spec"));
  const Quantization* quantization = weights.quantization().get();
  TWITE_REQUIRE(weights.type() == DataType::kInt2 && weights.dim(1) % kBlockSize == 0 &&
                    quantization != nullptr && quantization->block_size == 0 &&
                    quantization->axis == 0,
                "the weights are ", weights.type(), " of shape ", weights.shape(),
                ", but a quant_spec requires int2 weights with a scale for each output channel and "
                "a depth that is a multiple of ",
                kBlockSize);
  Microscaling microscaling;
  microscaling.weight_offset_ = is_centered ? 0.5F : 0.0F;
  microscaling.max_scaled_value_ = kMaxQuantizedValue + static_cast<float>(dilation);
  return microscaling;
}

void Microscaling::Accumulate(const float* input, int64_t row_count, const Tensor& weights,
                              float* sums) const {
  const int64_t output_channels = weights.dim(0);
  const int64_t depth = weights.dim(1);
  const Quantization& quantization = *weights.quantization();
  for (int64_t start = 0; start < row_count * depth; start += kBlockSize) {
    const std::array<float, kBlockSize> block = FakeQuantizeBlock(input + start, max_scaled_value_);
    for (int64_t output = 0; output < output_channels; ++output) {
      const int8_t* weight = weights.data<int8_t>() + (output * depth) + (start % depth);
      const float offset = weight_offset_ - static_cast<float>(quantization.zero_point(output));
      float sum = 0;
      for (const float value : block) sum += value * (static_cast<float>(*weight++) + offset);
      sums[(start / depth * output_channels) + output] += sum * quantization.scale(output);
    }
  }
}

}  // namespace twite
