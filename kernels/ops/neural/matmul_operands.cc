#include "kernels/ops/neural/matmul_operands.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/checks.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {
namespace {

constexpr TypeSet kIntegerWeights = kQuantizedTypes | kSubByteTypes;

}  // namespace

absl::Status MatMulOperands::Check(Node& node, const Tensors& tensors, const Shape& output_shape) {
  tensors_ = tensors;
  Tensor& output = node.output();
  TWITE_TRY(RequireType(input(), kFloatComputeTypes, "the input"));
  if (bias() != nullptr) TWITE_TRY(RequireSize(*bias(), output_shape.back(), "the bias"));

  if (!kQuantizedTypes.contains(input().type())) {
    kind_ = weights().is_quantized() ? Kind::kDynamicRange : Kind::kFloat;
    return CheckFloatAccumulation(node, output_shape);
  }
  kind_ = Kind::kQuantized;
  requantizes_floats_ = node.code() == schema::BuiltinOperator_FULLY_CONNECTED &&
                        weights().is_quantized() && weights().quantization()->block_size > 0;
  if (requantizes_floats_) return CheckFloatAccumulation(node, output_shape);
  TWITE_TRY(CheckQuantized(output));
  TWITE_TRY(node.SetOutput(0, output.type(), output_shape));
  integer_input_ = node.Reserve<int32_t>(input().size());
  integer_weights_ = node.Reserve<int32_t>(weights().size());
  integer_sums_ = node.Reserve<int64_t>(output.size());
  return absl::OkStatus();
}

absl::Status MatMulOperands::CheckFloatAccumulation(Node& node, const Shape& output_shape) {
  constexpr TypeSet kFloatOperandTypes = kFloatComputeTypes - kQuantizedTypes;
  const Tensor& output = node.output();
  TWITE_TRY(RequireFloatOrQuantized(input(), "the input"));
  TWITE_TRY(RequireType(weights(), kFloatOperandTypes | kIntegerWeights, "the weight tensor"));
  TWITE_TRY(RequireFloatOrQuantized(weights(), "the weight tensor"));
  if (bias() != nullptr) {
    TWITE_TRY(requantizes_floats_ ? RequireFloatOrQuantized(*bias(), "the bias")
                                  : RequireType(*bias(), kFloatOperandTypes, "the bias"));
  }
  // With blockwise weights, a quantized input may have a float output.
  const bool dequantizes = requantizes_floats_ && kFloatOperandTypes.contains(output.type());
  TWITE_TRY(node.SetOutput(0, dequantizes ? output.type() : input().type(), output_shape));
  TWITE_TRY(RequireFloatOrQuantized(output, "the output"));
  float_input_ = FloatView(node, input());
  float_weights_ = FloatView(node, weights());
  float_output_ = FloatView(node, output);
  return absl::OkStatus();
}

absl::Status MatMulOperands::CheckQuantized(const Tensor& output) const {
  TWITE_TRY(RequireType(weights(), kIntegerWeights, "the weight tensor"));
  TWITE_TRY(RequireType(output, kQuantizedTypes | DataType::kInt32, "the output"));
  if (bias() != nullptr) TWITE_TRY(RequireType(*bias(), kIndexTypes, "the bias"));
  // An int32 output receives the raw accumulators, so no operand needs a scale.
  if (output.type() != DataType::kInt32) {
    TWITE_TRY(RequirePerTensor(input(), "the input"));
    TWITE_TRY(RequirePerTensor(output, "the output"));
    TWITE_TRY(RequireFloatOrQuantized(weights(), "the weight tensor"));
  }
  const Quantization* quantization = weights().quantization().get();
  TWITE_REQUIRE(quantization == nullptr || quantization->per_tensor() ||
                    (quantization->block_size == 0 && quantization->axis == tensors_.channel_axis),
                "the weights have scales along axis ", quantization->axis, " with block size ",
                quantization->block_size,
                ", but should have one scale, or one for each index of axis ",
                tensors_.channel_axis);
  return absl::OkStatus();
}

int32_t* MatMulOperands::SubtractZeroPoints(const Tensor& tensor, absl::Span<int32_t> values) {
  const Quantization* quantization = tensor.quantization().get();
  const int64_t zero_point_count =
      quantization == nullptr ? 1 : std::ssize(quantization->zero_points);
  const int64_t inner_size =
      zero_point_count == 1 ? 1 : tensor.shape().Product(quantization->axis + 1, tensor.rank());
  Dispatch<kQuantizedTypes>(StorageType(tensor.type()), [&]<typename T>() {
    const int32_t zero_point = tensor.zero_point();
    for (int64_t i = 0; i < tensor.size(); ++i) {
      values[i] =
          tensor.data<T>()[i] - (zero_point_count == 1
                                     ? zero_point
                                     : quantization->zero_point(i / inner_size % zero_point_count));
    }
  }).IgnoreError();  // Check has validated the type.
  return values.data();
}

void MatMulOperands::Requantize(absl::Span<const int64_t> sums, Tensor& output) const {
  // This limit prevents overflow when the bias is added.
  constexpr int64_t kMaxBias = int64_t{1} << 62;
  const bool is_raw = output.type() == DataType::kInt32;
  const int64_t zero_point = is_raw ? 0 : output.zero_point();
  const int64_t channel_count = output.dim(-1);
  Dispatch<kQuantizedTypes | DataType::kInt32>(output.type(), [&]<typename T>() {
    const auto [min, max] = GetIntegerRange(output.type());
    for (int64_t channel = 0; channel < channel_count; ++channel) {
      const QuantizedMultiplier scale(
          input().scale(), weights().is_quantized() ? weights().quantization()->scale(channel) : 1,
          output.scale(), QuantizedMultiplier::UsesDoubleRounding(*this));
      const int64_t bias_value =
          bias() == nullptr ? 0 : std::clamp(GetIntegerAt(*bias(), channel), -kMaxBias, kMaxBias);
      for (int64_t i = channel; i < output.size(); i += channel_count) {
        const int64_t value = is_raw ? sums[i] + bias_value : scale(sums[i] + bias_value);
        output.data<T>()[i] = static_cast<T>(std::clamp(value + zero_point, min, max));
      }
    }
  }).IgnoreError();  // Check has validated the type.
}

void MatMulOperands::AddBias(absl::Span<float> sums) const {
  if (bias() == nullptr) return;
  for (int64_t channel = 0; channel < bias()->size(); ++channel) {
    const float bias_value = GetFloatAt(*bias(), channel);
    for (size_t i = channel; i < sums.size(); i += bias()->size()) sums[i] += bias_value;
  }
}

bool QuantizedMultiplier::UsesDoubleRounding(const MatMulOperands& operands) {
  // For an int16 input without an int32 bias, LiteRT uses int64 accumulators and a 16-bit mantissa.
  return operands.input().type() != DataType::kInt16 ||
         (operands.bias() != nullptr && operands.bias()->type() == DataType::kInt32);
}

QuantizedMultiplier::QuantizedMultiplier(float input_scale, double weight_scale, float output_scale,
                                         bool uses_double_rounding)
    : uses_double_rounding_(uses_double_rounding) {
  int exponent = 0;
  const double fraction = std::frexp(input_scale * weight_scale / output_scale, &exponent);
  mantissa_ = std::llround(std::ldexp(fraction, 31));
  shift_ = 31 - exponent;
  if (!uses_double_rounding_) {
    mantissa_ = (mantissa_ + (1 << 15)) >> 16;
    shift_ -= 16;
  }
}

int64_t QuantizedMultiplier::operator()(int64_t sum) const {
  constexpr int64_t kMaxProduct = int64_t{1} << 61;
  int64_t product = 0;
  if (shift_ < 1 || shift_ > 61 || __builtin_mul_overflow(sum, mantissa_, &product) ||
      product > kMaxProduct || product < -kMaxProduct) {
    const double scaled =
        std::ldexp(static_cast<double>(sum) * static_cast<double>(mantissa_), -shift_);
    return RoundAndSaturate(scaled, 0, INT32_MIN, INT32_MAX);
  }
  const auto rounding_shift = [](int64_t value, int bits) {
    return (value + (int64_t{1} << (bits - 1))) >> bits;
  };
  if (!uses_double_rounding_ || shift_ <= 31) return rounding_shift(product, shift_);
  const int64_t high = rounding_shift(product, 31);
  return high < 0 ? -rounding_shift(-high, shift_ - 31) : rounding_shift(high, shift_ - 31);
}

}  // namespace twite
