// The linear interpolation micro-kernel, which computes both passes of a bilinear resize.
#ifndef TWITE_KERNELS_MICROKERNELS_IMAGE_INTERPOLATE_H_
#define TWITE_KERNELS_MICROKERNELS_IMAGE_INTERPOLATE_H_

#include <cstdint>

#include "absl/types/span.h"
#include "kernels/common/resize_axis.h"

namespace twite::cpu {

// Writes one output row for each element of `interpolations`. Input and output rows are contiguous
// and have `length` elements.
void InterpolateRows(const float* input, absl::Span<const ResizeAxis::Interpolation> interpolations,
                     int64_t length, float* output);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_IMAGE_INTERPOLATE_H_
