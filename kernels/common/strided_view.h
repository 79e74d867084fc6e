#ifndef TWITE_KERNELS_COMMON_STRIDED_VIEW_H_
#define TWITE_KERNELS_COMMON_STRIDED_VIEW_H_

#include <cstdint>

#include "twite/shape.h"

namespace twite {

// A strided selection of a tensor's elements, like a NumPy view. The methods modify the view in
// place and can be chained. Callers must validate the arguments.
struct StridedView {
  // Returns the view of all elements of a row-major tensor of shape `shape`.
  static StridedView FromShape(const Shape& shape) { return {0, shape, shape.Strides()}; }

  // Keeps the `count` indices start, start + step, ... of `axis`.
  StridedView& Slice(int axis, int64_t start, int64_t count, int64_t step = 1);
  // Keeps only `index` of `axis`, and removes the axis.
  StridedView& SelectIndex(int axis, int64_t index);
  // Reorders the axes so that axis i is the former axis `order[i]`.
  StridedView& Permute(const Shape& order);
  // Splits `axis`, whose length is outer * inner, into two axes of lengths `outer` and `inner`.
  StridedView& Split(int axis, int64_t outer, int64_t inner);
  // Inserts a broadcast axis of length `count` and stride 0 before `axis`.
  StridedView& Repeat(int axis, int64_t count);
  // Broadcasts the view to `shape` by NumPy's rules.
  StridedView& BroadcastTo(const Shape& shape);

  // Returns whether the elements are consecutive and in row-major order.
  bool IsContiguous() const;

  // The offset and the strides are in elements.
  int64_t offset = 0;
  Shape extent;
  Shape strides;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_STRIDED_VIEW_H_
