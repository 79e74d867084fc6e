// Scalar arithmetic that is defined for all operands: integers wrap around, and NaN propagates.
#ifndef TWITE_KERNELS_COMMON_ARITHMETIC_H_
#define TWITE_KERNELS_COMMON_ARITHMETIC_H_

#include <cmath>
#include <functional>
#include <type_traits>

#include "twite/tensor.h"

namespace twite {

// Returns whether arithmetic on `tensor` converts its elements to float first. Wider integer types
// keep exact integer arithmetic even if a converter has attached a scale to them.
inline bool IsComputedInFloat(const Tensor* tensor) {
  return kHalfTypes.contains(tensor->type()) ||
         (tensor->is_quantized() && kQuantizedTypes.contains(tensor->type()));
}

// Returns the output type of an operator that computes in float. A quantized operator may change
// the width, as MUL does from int16 to int8, and SOFTMAX from int8 to int16.
inline DataType GetFloatComputeOutputType(const Tensor& input, const Tensor& output) {
  const bool requantizes = input.is_quantized() && output.is_quantized();
  return requantizes ? output.type() : input.type();
}

namespace scalar {

// The type in which arithmetic on T is computed.
template <typename T>
using ComputeType = std::conditional_t<kIsSmallFloat<T>, float, T>;

template <typename T>
bool IsNan(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(value);
  } else {
    return false;
  }
}

template <typename T>
bool IsNegative(T value) {
  if constexpr (std::is_signed_v<T>) {
    return value < 0;
  } else {
    return false;
  }
}

// Applies `Operation` with wraparound. Integers are computed in an unsigned type that is too wide
// to be promoted to int.
template <typename Operation>
struct Wrapping {
  template <typename T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      using Unsigned = std::make_unsigned_t<decltype(a + b)>;
      return static_cast<T>(Operation()(static_cast<Unsigned>(a), static_cast<Unsigned>(b)));
    } else {
      return Operation()(a, b);
    }
  }
};

// For bool operands, Add and Maximum are logical OR, and Multiply and Minimum are logical AND.
using Add = Wrapping<std::plus<>>;
using Subtract = Wrapping<std::minus<>>;
using Multiply = Wrapping<std::multiplies<>>;

template <typename Compare>
struct MinMax {
  template <typename T>
  T operator()(T a, T b) const {
    // Two separate selects compile without a branch.
    const T selected = Compare()(b, a) ? b : a;
    return IsNan(b) ? b : selected;
  }
};

using Maximum = MinMax<std::greater<>>;
using Minimum = MinMax<std::less<>>;

template <typename T>
T Negate(T value) {
  if constexpr (std::is_integral_v<T>) {
    return Subtract()(T{0}, value);
  } else {
    return -value;
  }
}

}  // namespace scalar
}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_ARITHMETIC_H_
