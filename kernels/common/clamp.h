#ifndef TWITE_KERNELS_COMMON_CLAMP_H_
#define TWITE_KERNELS_COMMON_CLAMP_H_

#include <cstdint>
#include <limits>
#include <utility>

#include "twite/tensor.h"

namespace twite {

namespace schema {
enum ActivationFunctionType : int8_t;
}  // namespace schema

// The bounds that a fused activation imposes on a dequantized result.
struct Clamp {
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  // Returns an error for TANH and SIGN_BIT, which only recurrent operators support.
  static absl::StatusOr<Clamp> FromActivation(schema::ActivationFunctionType activation);

  bool is_unbounded() const { return min == -kInfinity && max == kInfinity; }
  bool operator==(const Clamp&) const = default;

  // Clamps `value`. NaN is propagated.
  float operator()(float value) const {
    if (value < min) return min;
    return value > max ? max : value;
  }

  // Returns the clamp that is equivalent to applying this clamp and then `next`.
  Clamp Compose(const Clamp& next) const { return {next(min), next(max)}; }

  // Returns the bounds as quantized values of the integer `tensor`, saturated to its type.
  std::pair<int64_t, int64_t> GetQuantizedRange(const Tensor& tensor) const;

  // Clamps every element of the numeric `tensor` in place.
  absl::Status Apply(Tensor& tensor) const;

  float min = -kInfinity;
  float max = kInfinity;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_CLAMP_H_
