// Conversions between any numeric tensor and float, so that a reference kernel needs only a float
// implementation.
#ifndef TWITE_KERNELS_COMMON_FLOAT_VIEW_H_
#define TWITE_KERNELS_COMMON_FLOAT_VIEW_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/types/span.h"
#include "twite/float_conversion.h"
#include "twite/operator.h"

namespace twite {

// The types that an operator supports by computing in float.
inline constexpr TypeSet kFloatComputeTypes = kHalfTypes | kQuantizedTypes | DataType::kFloat32;

// Rounds `scaled` to the nearest integer with ties away from zero, adds `zero_point` and saturates
// to [min, max]. NaN maps to `zero_point`.
inline int64_t RoundAndSaturate(double scaled, int64_t zero_point, int64_t min, int64_t max) {
  if (std::isnan(scaled)) return zero_point;
  const double value = std::round(scaled) + static_cast<double>(zero_point);
  if (value <= static_cast<double>(min)) return min;
  return value >= static_cast<double>(max) ? max : static_cast<int64_t>(value);
}

// Requires that `tensor` has a floating-point type or a quantization scale.
absl::Status RequireFloatOrQuantized(const Tensor& tensor, std::string_view name);

// Converts elements start, start + stride, ... of the numeric `tensor` to `floats`.
void DequantizeToFloat(const Tensor& tensor, int64_t start, int64_t stride,
                       absl::Span<float> floats);

// Converts `floats` to elements start, start + stride, ... of `tensor`, with rounding and
// saturation.
void QuantizeFromFloat(absl::Span<const float> floats, Tensor& tensor, int64_t start,
                       int64_t stride = 1);

// Returns element `index` of `tensor`, converted to float.
float GetFloatAt(const Tensor& tensor, int64_t index = 0);

// Selects elements start, start + stride, ... of a tensor.
struct ElementSequence {
  int64_t start = 0;
  int64_t stride = 1;
};

// Converts `count` elements from the type and quantization of `src` to those of `dst`.
void ConvertViaFloat(const Tensor& src, ElementSequence src_elements, Tensor& dst,
                     ElementSequence dst_elements, int64_t count);

// Returns whether `weights`, which are used with float activations, hold int8 values despite their
// uint8 type. Converters stored symmetric dynamic-range weights that way before the format had
// int8.
inline bool IsMislabelledInt8(const Tensor& weights) {
  return weights.type() == DataType::kUInt8 && weights.is_quantized() &&
         weights.quantization()->per_tensor() && weights.quantization()->block_size == 0 &&
         weights.zero_point() == 0;
}

// Converts consecutive `weights` that are used with float activations, beginning at `start`. It
// takes IsMislabelledInt8 into account.
void DequantizeWeightsToFloat(const Tensor& weights, int64_t start, absl::Span<float> floats);

// Presents an operand as floats, through scratch memory unless it is float32. Construct it in
// Check, after the operand's shape is set, and use it in Run.
class FloatView {
 public:
  FloatView() = default;
  FloatView(Node& node, const Tensor& tensor);

  absl::Span<const float> Read(const Node& node, const Tensor& input) const;
  // Reads `weights` that are used with float activations, as DequantizeWeightsToFloat does.
  absl::Span<const float> ReadWeights(const Node& node, const Tensor& weights) const;

  // Calls `compute(absl::Span<float>)`, and converts the values that it writes to `output`.
  template <typename Compute>
  void Write(const Node& node, Tensor& output, Compute compute) const {
    const bool is_float32 = output.type() == DataType::kFloat32;
    const absl::Span<float> floats = is_float32 ? output.values<float>() : node.scratch(scratch_);
    compute(floats);
    if (!is_float32) QuantizeFromFloat(floats, output, 0);
  }

 private:
  Scratch<float> scratch_;
};

// An operator whose reference kernel computes output 0 from input 0 in float. Both have the same
// type, or both are quantized.
class FloatComputeOperator : public Operator {
 public:
  absl::Status Check(Node& node) final;
  absl::Status Run(Node& node) final;

 protected:
  // Checks the remaining operands and options of `node`, and returns the shape of its output.
  virtual absl::StatusOr<Shape> InferOutputShape(Node& node) = 0;
  virtual void Compute(const Node& node, absl::Span<const float> input,
                       absl::Span<float> output) const = 0;

 private:
  FloatView input_;
  FloatView output_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_FLOAT_VIEW_H_
