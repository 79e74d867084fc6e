// Validation of indices whose values are known only at run time.
#ifndef TWITE_KERNELS_OPS_INDEXING_INDICES_H_
#define TWITE_KERNELS_OPS_INDEXING_INDICES_H_

#include <cstdint>

#include "absl/types/span.h"
#include "kernels/common/checks.h"
#include "twite/tensor.h"

namespace twite {

// Requires that every element of `indices` is in [0, length).
absl::Status CheckIndices(const Tensor& indices, int64_t length);

// Converts points in a tensor of shape `indexed_shape` to row-major indices, one for each element
// of `flat_indices`. The coordinates of a point are consecutive, and points are `point_stride`
// elements apart. Returns an error if a coordinate is out of range.
absl::Status ComputeFlatIndices(const Tensor& coordinates, int64_t point_stride,
                                const Shape& indexed_shape, absl::Span<int64_t> flat_indices);

// Describes how indices of shape [points..., k] address a tensor. Each point has k coordinates for
// the leading axes, and selects a slice along the remaining axes.
struct SliceAddressing {
  static absl::StatusOr<SliceAddressing> Create(const Tensor& indices, const Shape& tensor_shape);

  Shape indexed_shape;  // The first k dimensions of the tensor.
  Shape slices_shape;   // The shape of all addressed slices together.
  int64_t num_points = 0;
  int64_t slice_size = 0;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_INDEXING_INDICES_H_
