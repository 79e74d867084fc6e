#include "kernels/common/strided_view.h"

#include <cstdint>

namespace twite {

StridedView& StridedView::Slice(int axis, int64_t start, int64_t count, int64_t step) {
  // `start` is arbitrary for an empty slice, and `step` is arbitrary for a single index.
  if (count > 0) offset += start * strides[axis];
  if (count > 1) strides[axis] *= step;
  extent[axis] = count;
  return *this;
}

StridedView& StridedView::SelectIndex(int axis, int64_t index) {
  offset += index * strides[axis];
  extent.Erase(axis);
  strides.Erase(axis);
  return *this;
}

StridedView& StridedView::Permute(const Shape& order) {
  const StridedView original = *this;
  for (int axis = 0; axis < order.rank(); ++axis) {
    extent[axis] = original.extent[static_cast<int>(order[axis])];
    strides[axis] = original.strides[static_cast<int>(order[axis])];
  }
  return *this;
}

StridedView& StridedView::Split(int axis, int64_t outer, int64_t inner) {
  extent[axis] = inner;
  extent.Insert(axis, outer);
  strides.Insert(axis, strides[axis] * inner);
  return *this;
}

StridedView& StridedView::Repeat(int axis, int64_t count) {
  extent.Insert(axis, count);
  strides.Insert(axis, 0);
  return *this;
}

StridedView& StridedView::BroadcastTo(const Shape& shape) {
  while (extent.rank() < shape.rank()) Repeat(0, 1);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (extent[axis] != shape[axis]) strides[axis] = 0;
  }
  extent = shape;
  return *this;
}

bool StridedView::IsContiguous() const {
  int64_t expected_stride = 1;
  for (int axis = extent.rank() - 1; axis >= 0; --axis) {
    if (extent[axis] > 1 && strides[axis] != expected_stride) return false;
    expected_stride *= extent[axis];
  }
  return true;
}

}  // namespace twite
