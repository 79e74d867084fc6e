#ifndef TWITE_KERNELS_OPS_NEURAL_MATMUL_OPERANDS_H_
#define TWITE_KERNELS_OPS_NEURAL_MATMUL_OPERANDS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/float_view.h"
#include "twite/operator.h"

namespace twite {

// The operands of an operator that sums products of an input and weights. This class checks their
// types, and implements all of the reference kernel except for the loop over the products.
class MatMulOperands {
 public:
  enum class Kind : uint8_t {
    kFloat,
    // The input is float and the weights are quantized. Optimized kernels quantize the input
    // dynamically.
    kDynamicRange,
    kQuantized,
  };

  struct Tensors {
    const Tensor* input = nullptr;
    const Tensor* weights = nullptr;
    // This is null for a node without a bias.
    const Tensor* bias = nullptr;
    // This axis of the weights corresponds to the last axis of the output.
    int channel_axis = 0;
    // If true, the operator predates the int8 type, so IsMislabelledInt8 applies to its weights.
    bool predates_int8 = true;
  };

  // Checks `tensors`, and gives output 0 of `node` the shape `output_shape`.
  absl::Status Check(Node& node, const Tensors& tensors, const Shape& output_shape);

  Kind kind() const { return kind_; }
  // Returns whether a kQuantized node has blockwise weights, and so accumulates in float.
  bool requantizes_floats() const { return requantizes_floats_; }
  const Tensor& input() const { return *tensors_.input; }
  const Tensor& weights() const { return *tensors_.weights; }
  const Tensor* bias() const { return tensors_.bias; }

  // Calls `accumulate(input, weights, sums)`, which adds products to `sums` in the layout of the
  // output. Then it adds the bias and writes the output. The arguments point to floats, or to
  // integers whose zero points have been subtracted.
  template <typename Accumulate>
  void Run(Node& node, Accumulate accumulate) const {
    if (kind_ == Kind::kQuantized && !requantizes_floats_) {
      const absl::Span<int64_t> sums = node.scratch(integer_sums_);
      std::fill(sums.begin(), sums.end(), 0);
      accumulate(SubtractZeroPoints(input(), node.scratch(integer_input_)),
                 SubtractZeroPoints(weights(), node.scratch(integer_weights_)), sums.data());
      Requantize(sums, node.output());
      return;
    }
    float_output_.Write(node, node.output(), [&](absl::Span<float> sums) {
      std::fill(sums.begin(), sums.end(), 0.0F);
      const absl::Span<const float> float_weights =
          tensors_.predates_int8 ? float_weights_.ReadWeights(node, weights())
                                 : float_weights_.Read(node, weights());
      accumulate(float_input_.Read(node, input()).data(), float_weights.data(), sums.data());
      AddBias(sums);
    });
  }

 private:
  absl::Status CheckFloatAccumulation(Node& node, const Shape& output_shape);
  absl::Status CheckQuantized(const Tensor& output) const;
  static int32_t* SubtractZeroPoints(const Tensor& tensor, absl::Span<int32_t> values);
  void Requantize(absl::Span<const int64_t> sums, Tensor& output) const;
  void AddBias(absl::Span<float> sums) const;

  Kind kind_ = Kind::kFloat;
  bool requantizes_floats_ = false;
  Tensors tensors_;
  FloatView float_input_;
  FloatView float_weights_;
  FloatView float_output_;
  Scratch<int32_t> integer_input_;
  Scratch<int32_t> integer_weights_;
  Scratch<int64_t> integer_sums_;
};

// The fixed-point multiplier that requantizes the accumulators of one output channel. It rounds as
// LiteRT's reference kernels do, but saturates where those overflow.
class QuantizedMultiplier {
 public:
  // Returns whether LiteRT uses int32 accumulators for `operands`, which it rounds twice.
  static bool UsesDoubleRounding(const MatMulOperands& operands);

  QuantizedMultiplier(float input_scale, double weight_scale, float output_scale,
                      bool uses_double_rounding);

  int64_t operator()(int64_t sum) const;
  // Returns the value of the multiplier, which differs slightly from the ratio of the scales.
  double effective_scale() const { return std::ldexp(static_cast<double>(mantissa_), -shift_); }

 private:
  int64_t mantissa_ = 0;
  // The multiplier is mantissa_ / 2^shift_.
  int shift_ = 0;
  bool uses_double_rounding_ = false;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_NEURAL_MATMUL_OPERANDS_H_
