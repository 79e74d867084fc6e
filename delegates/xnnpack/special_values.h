// XNNPACK assumes finite input. Its clamps turn NaN into a bound, its depthwise kernels multiply
// pixels outside the window by zero weights, and its dynamic quantization derives one scale from a
// whole row or image. These functions detect such input, and compute the results without XNNPACK.
#ifndef TWITE_DELEGATES_XNNPACK_SPECIAL_VALUES_H_
#define TWITE_DELEGATES_XNNPACK_SPECIAL_VALUES_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "twite/operator.h"

namespace twite::xnnpack {

// Whether XNNPACK's float clamps keep NaN. The minimum and maximum instructions of AArch64 do.
#ifdef __aarch64__
inline constexpr bool kClampsPropagateNan = true;
#else
inline constexpr bool kClampsPropagateNan = false;
#endif

// Whether any of `values` is NaN, infinite, or above 2^120 in magnitude, where the range of the
// values could overflow.
bool HasSpecialValues(absl::Span<const float> values);

// For a convolution with float32 input and float32 or symmetric int8 weights, after XNNPACK has run
// it: overwrites the output of each image whose input has special values. In a matrix product,
// each row counts as an image.
absl::Status RecomputeSpecialImages(Node& node);

}  // namespace twite::xnnpack

#endif  // TWITE_DELEGATES_XNNPACK_SPECIAL_VALUES_H_
