// Readers for operands that hold one parameter for each axis of a tensor.
#ifndef TWITE_KERNELS_COMMON_PER_AXIS_H_
#define TWITE_KERNELS_COMMON_PER_AXIS_H_

#include <cstdint>
#include <string_view>

#include "kernels/common/strided_view.h"
#include "twite/tensor.h"

namespace twite {

// Requires that every entry is in [min, kMaxDimension], so that arithmetic with dimensions cannot
// overflow.
absl::Status RequireEntriesAtLeast(const Shape& entries, int64_t min, std::string_view name);

// Requires exactly `count` entries, each in [min, kMaxDimension].
absl::Status RequireEntries(const Shape& entries, int count, int64_t min, std::string_view name);

// Reads one integer in [min, kMaxDimension] for each of `rank` axes.
absl::StatusOr<Shape> ReadPerAxis(const Tensor& tensor, int rank, int64_t min,
                                  std::string_view name);

// The number of elements that are added to, or cropped from, both ends of each axis.
struct EdgePadding {
  // `pairs` holds the padding before and after axis 0, then that of axis 1, and so on.
  static EdgePadding FromPairs(const Shape& pairs);
  // `tensor` must have shape [rank, 2] and no negative elements.
  static absl::StatusOr<EdgePadding> FromTensor(const Tensor& tensor, int rank,
                                                std::string_view name);

  // Returns `shape` with the padding added.
  Shape GetPaddedShape(Shape shape) const;

  Shape before;
  Shape after;
};

// Dilation followed by edge padding, as in StableHLO's pad. Negative edge padding crops.
struct InteriorPadding {
  struct ViewPair {
    StridedView src;  // The input elements that are not cropped.
    StridedView dst;  // The corresponding elements of the result.
  };

  // Returns the shape of the result. A dimension is negative if the cropping exceeds its length.
  Shape GetResultShape(Shape input) const;
  // Maps the input to the result. `result` must be a valid shape.
  ViewPair MapToResult(const Shape& input, const Shape& result) const;

  Shape dilations;
  EdgePadding padding;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_PER_AXIS_H_
