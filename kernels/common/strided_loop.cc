#include "kernels/common/strided_loop.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace twite {

CollapsedAxes::CollapsedAxes(absl::Span<const StridedView> views) {
  const Shape& extent = views[0].extent;
  for (int axis = extent.rank() - 1; axis >= 0; --axis) {
    if (extent[axis] == 1) continue;
    const auto is_contiguous = [&](const StridedView& view) {
      return view.strides[axis] == GetStride(view, lengths_.rank() - 1) * lengths_.back();
    };
    if (!lengths_.empty() && std::all_of(views.begin(), views.end(), is_contiguous)) {
      lengths_.back() *= extent[axis];
    } else {
      lengths_.push_back(extent[axis]);
      view_axes_.push_back(axis);
    }
  }
  if (lengths_.empty()) lengths_.push_back(1);
}

StridedLoop::StridedLoop(absl::Span<const StridedView> views) {
  const int64_t element_count = views[0].extent.NumElements();
  if (element_count == 0) return;
  for (size_t i = 0; i < views.size(); ++i) start_offsets_[i] = views[i].offset;

  const CollapsedAxes collapsed(views);
  for (int axis = 0; axis < collapsed.lengths().rank(); ++axis) {
    Axis& loop_axis = axis == 0 ? row_ : outer_axes_.emplace_back();
    loop_axis.length = collapsed.lengths()[axis];
    for (size_t i = 0; i < views.size(); ++i) {
      loop_axis.strides[i] = collapsed.GetStride(views[i], axis);
    }
  }
  num_rows_ = element_count / row_.length;
}

StridedLoop StridedLoop::CreateBroadcast(const Shape& result, absl::Span<const Shape> operands) {
  std::array<StridedView, kMaxOperands> views = {StridedView::FromShape(result)};
  for (size_t i = 0; i < operands.size(); ++i) {
    views[i + 1] = StridedView::FromShape(operands[i]).BroadcastTo(result);
  }
  return StridedLoop(absl::MakeConstSpan(views).first(operands.size() + 1));
}

}  // namespace twite
