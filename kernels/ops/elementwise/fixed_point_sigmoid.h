// For LOGISTIC and TANH with the standard int16 quantization, LiteRT interpolates a lookup table,
// with an error of about one quantization step. Recurrent models amplify that error, so Twite uses
// the same interpolation to reproduce the results that their authors validated.
#ifndef TWITE_KERNELS_OPS_ELEMENTWISE_FIXED_POINT_SIGMOID_H_
#define TWITE_KERNELS_OPS_ELEMENTWISE_FIXED_POINT_SIGMOID_H_

#include <cstdint>
#include <optional>

#include "twite/tensor.h"

namespace twite {

struct FixedPointSigmoid {
  static constexpr int kKnots = 256;
  // Arguments are fixed-point numbers with this many fraction bits between adjacent knots.
  static constexpr int kFractionBits = 9;
  static constexpr int64_t kLastKnot = int64_t{kKnots - 1} << kFractionBits;

  // Returns nullopt unless both tensors are symmetric int16 and the output scale is 2^-15.
  static std::optional<FixedPointSigmoid> Create(const Tensor& input, const Tensor& output);

  void ApplyLogistic(const Tensor& input, Tensor& output) const;
  void ApplyTanh(const Tensor& input, Tensor& output) const;

  // The argument is the quantized input times `multiplier`, shifted right by `shift` with rounding.
  int64_t multiplier = 0;
  int shift = 0;
  // The value of the logistic function at each knot, in units of 2^-16.
  const uint16_t* knots = nullptr;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_ELEMENTWISE_FIXED_POINT_SIGMOID_H_
