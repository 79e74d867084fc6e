// Converts between float values and the elements of numeric tensors, quantized ones included.
#ifndef TWITE_FLOAT_CONVERSION_H_
#define TWITE_FLOAT_CONVERSION_H_

#include <cstdint>
#include <utility>

#include "absl/types/span.h"
#include "twite/tensor.h"

namespace twite {

// Returns the minimum and maximum of an integer `type`, which may be a sub-byte type. The maximum
// of uint64 is limited to that of int64.
std::pair<int64_t, int64_t> GetIntegerRange(DataType type);

// Converts the elements of an integer or floating-point `tensor` to `values`, which must have the
// same size. A quantized tensor is dequantized.
absl::Status ReadAsFloats(const Tensor& tensor, absl::Span<float> values);

// Converts `values` to the elements of an integer or floating-point `tensor` of the same size, and
// allocates its memory if necessary. For an integer tensor, values are quantized, rounded half away
// from zero and saturated, and NaN becomes the zero point.
absl::Status WriteFromFloats(absl::Span<const float> values, Tensor& tensor);

}  // namespace twite

#endif  // TWITE_FLOAT_CONVERSION_H_
