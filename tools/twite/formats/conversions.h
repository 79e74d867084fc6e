// Converts values between the types of files and the types of a model.
#ifndef TWITE_TOOLS_TWITE_FORMATS_CONVERSIONS_H_
#define TWITE_TOOLS_TWITE_FORMATS_CONVERSIONS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "twite/tensor.h"

namespace twite::cli {

inline constexpr TypeSet kAnyFloatTypes = kFloatTypes | kFloat8Types;
inline constexpr TypeSet kAnyIntegerTypes = kIntegerTypes | kSubByteTypes;

// Converts a numeric `tensor` to float32, and dequantizes it if it is quantized.
absl::StatusOr<Tensor> ToFloat32(const Tensor& tensor);

// Returns a rank-1 tensor of `count` copies of the first element of `value`.
absl::StatusOr<Tensor> RepeatValue(const Tensor& value, int64_t count);

// Copies `values` into an `input` of the same size. Floats are rounded to the input's type or
// quantized, and integers must be within its range. Any other conversion is an error, since it is
// probably unintended.
absl::Status ConvertValues(const Tensor& values, Tensor& input);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_CONVERSIONS_H_
