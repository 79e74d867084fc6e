#include "kernels/common/float_view.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>

#include "kernels/common/arithmetic.h"

namespace twite {
namespace {

constexpr TypeSet kNumericStorageTypes = kNumberTypes | kFloat8Types;

// Looks up the scale and zero point of each element of a tensor.
class QuantizationLookup {
 public:
  explicit QuantizationLookup(const Tensor& tensor) : quantization_(tensor.quantization().get()) {
    if (quantization_ == nullptr || quantization_->per_tensor()) return;
    has_fractions_ = !quantization_->zero_point_fractions.empty();
    scale_count_ = std::ssize(quantization_->scales);
    elements_per_scale_ = quantization_->block_size > 0
                              ? quantization_->block_size
                              : tensor.shape().Product(quantization_->axis + 1, tensor.rank());
  }

  struct Parameters {
    float scale = 1;
    int32_t zero_point = 0;
    float zero_point_fraction = 0;
  };

  Parameters GetScaleAndZeroPoint(int64_t index) const {
    if (quantization_ == nullptr) return {};
    const int64_t channel = scale_count_ == 1 ? 0 : index / elements_per_scale_ % scale_count_;
    return {quantization_->scale(channel), quantization_->zero_point(channel),
            has_fractions_ ? quantization_->zero_point_fraction(channel) : 0};
  }

 private:
  const Quantization* quantization_;
  int64_t scale_count_ = 1;
  int64_t elements_per_scale_ = 1;
  bool has_fractions_ = false;
};

}  // namespace

std::pair<int64_t, int64_t> GetIntegerRange(DataType type) {
  const int bits = StoredBits(type);
  const bool is_signed = !(kUnsignedTypes | DataType::kUInt4).contains(type);
  const int magnitude_bits = std::min(is_signed ? bits - 1 : bits, 63);
  const auto max = static_cast<int64_t>((uint64_t{1} << magnitude_bits) - 1);
  return {is_signed ? -max - 1 : 0, max};
}

absl::Status RequireFloatOrQuantized(const Tensor& tensor, std::string_view name) {
  TWITE_REQUIRE(tensor.is_quantized() || (kFloatTypes | kFloat8Types).contains(tensor.type()), name,
                " is ", tensor.type(), " without a scale");
  return absl::OkStatus();
}

void DequantizeToFloat(const Tensor& tensor, int64_t start, int64_t stride,
                       absl::Span<float> floats) {
  if (tensor.type() == DataType::kFloat32 && stride == 1) {
    std::copy_n(tensor.data<float>() + start, floats.size(), floats.begin());
    return;
  }
  const QuantizationLookup lookup(tensor);
  Dispatch<kNumericStorageTypes>(StorageType(tensor.type()), [&]<typename T>() {
    int64_t index = start;
    for (float& value : floats) {
      const T element = tensor.data<T>()[index];
      if constexpr (std::is_integral_v<T>) {
        const auto [scale, zero_point, fraction] = lookup.GetScaleAndZeroPoint(index);
        value = static_cast<float>((static_cast<double>(element) - zero_point - fraction) * scale);
      } else {
        value = static_cast<float>(element);
      }
      index += stride;
    }
  }).IgnoreError();  // The operator has checked the type.
}

void QuantizeFromFloat(absl::Span<const float> floats, Tensor& tensor, int64_t start,
                       int64_t stride) {
  if (tensor.type() == DataType::kFloat32 && stride == 1) {
    std::copy(floats.begin(), floats.end(), tensor.data<float>() + start);
    return;
  }
  const QuantizationLookup lookup(tensor);
  Dispatch<kNumericStorageTypes>(StorageType(tensor.type()), [&]<typename T>() {
    const auto [min, max] = GetIntegerRange(tensor.type());
    int64_t index = start;
    for (const float value : floats) {
      T& element = tensor.data<T>()[index];
      if constexpr (std::is_integral_v<T>) {
        const auto [scale, zero_point, fraction] = lookup.GetScaleAndZeroPoint(index);
        element =
            static_cast<T>(RoundAndSaturate((value / scale) + fraction, zero_point, min, max));
      } else {
        element = static_cast<T>(value);
      }
      index += stride;
    }
  }).IgnoreError();  // The operator has checked the type.
}

float GetFloatAt(const Tensor& tensor, int64_t index) {
  float value = 0;
  DequantizeToFloat(tensor, index, 1, {&value, 1});
  return value;
}

void ConvertViaFloat(const Tensor& src, ElementSequence src_elements, Tensor& dst,
                     ElementSequence dst_elements, int64_t count) {
  std::array<float, 256> tile;
  for (int64_t converted_count = 0; converted_count < count; converted_count += std::ssize(tile)) {
    const absl::Span<float> floats = absl::MakeSpan(tile).subspan(0, count - converted_count);
    DequantizeToFloat(src, src_elements.start + (converted_count * src_elements.stride),
                      src_elements.stride, floats);
    QuantizeFromFloat(floats, dst, dst_elements.start + (converted_count * dst_elements.stride),
                      dst_elements.stride);
  }
}

void DequantizeWeightsToFloat(const Tensor& weights, int64_t start, absl::Span<float> floats) {
  if (!IsMislabelledInt8(weights)) {
    DequantizeToFloat(weights, start, 1, floats);
    return;
  }
  const int8_t* quantized = weights.data<int8_t>() + start;
  for (float& value : floats) value = static_cast<float>(*quantized++) * weights.scale();
}

FloatView::FloatView(Node& node, const Tensor& tensor) {
  if (tensor.type() != DataType::kFloat32) scratch_ = node.Reserve<float>(tensor.size());
}

absl::Span<const float> FloatView::Read(const Node& node, const Tensor& input) const {
  if (input.type() == DataType::kFloat32) return input.values<float>();
  DequantizeToFloat(input, 0, 1, node.scratch(scratch_));
  return node.scratch(scratch_);
}

absl::Span<const float> FloatView::ReadWeights(const Node& node, const Tensor& weights) const {
  if (weights.type() == DataType::kFloat32) return weights.values<float>();
  DequantizeWeightsToFloat(weights, 0, node.scratch(scratch_));
  return node.scratch(scratch_);
}

absl::Status FloatComputeOperator::Check(Node& node) {
  TWITE_TRY(RequireFloatOrQuantized(node.input(0), "the input"));
  TWITE_TRY(RequireFloatOrQuantized(node.output(), "the output"));
  TWITE_ASSIGN(const Shape shape, InferOutputShape(node));

  TWITE_TRY(node.SetOutput(0, GetFloatComputeOutputType(node.input(0), node.output()), shape));
  input_ = FloatView(node, node.input(0));
  output_ = FloatView(node, node.output());
  return absl::OkStatus();
}

absl::Status FloatComputeOperator::Run(Node& node) {
  const absl::Span<const float> input = input_.Read(node, node.input(0));
  output_.Write(node, node.output(),
                [&](absl::Span<float> output) { Compute(node, input, output); });
  return absl::OkStatus();
}

}  // namespace twite
