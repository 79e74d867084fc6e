// Strided iteration: dimension collapsing, and iteration over the positions of the outer axes.
// The reference kernels use StridedLoop. Optimized kernels that choose their own inner axes use the
// functions that it is built from.
#ifndef TWITE_KERNELS_COMMON_STRIDED_LOOP_H_
#define TWITE_KERNELS_COMMON_STRIDED_LOOP_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "kernels/common/strided_view.h"

namespace twite {

// The fewest axes that traverse several views in their original element order. Axes of length 1
// are dropped, and adjacent axes are merged where they are contiguous in every view.
class CollapsedAxes {
 public:
  // `views` must not be empty, and all views must have the same extent.
  explicit CollapsedAxes(absl::Span<const StridedView> views);

  // Returns the length of each collapsed axis, innermost first. There is at least one axis: views
  // of a single element collapse to one axis of length 1 and stride 1.
  const Shape& lengths() const { return lengths_; }

  // Returns the stride of `view`, one of the constructor's views, along collapsed axis `axis`.
  int64_t GetStride(const StridedView& view, int axis) const {
    return view_axes_.empty() ? 1 : view.strides[static_cast<int>(view_axes_[axis])];
  }

 private:
  Shape lengths_;
  // For each collapsed axis, the innermost axis of the views that it covers.
  Shape view_axes_;
};

// An axis that several operands traverse together, with one stride for each operand.
template <size_t kOperandCount>
struct StridedAxis {
  using Offsets = std::array<int64_t, kOperandCount>;

  // Moves `offsets` by `count` indices along this axis.
  void Advance(Offsets& offsets, int64_t count) const {
    for (size_t i = 0; i < kOperandCount; ++i) offsets[i] += strides[i] * count;
  }

  int64_t length = 0;
  Offsets strides = {};
};

// Converts `flat_index` to one index for each of `axes`, which are ordered innermost first.
// `get_length` projects an axis to its length. The length of the outermost axis is not read.
template <typename Axes, typename GetLength = std::identity>
void UnravelIndex(int64_t flat_index, const Axes& axes, int64_t* indices,
                  GetLength get_length = {}) {
  for (auto axis = axes.begin(); axis != axes.end(); ++axis, ++indices) {
    *indices = flat_index;
    if (flat_index == 0 || axis + 1 == axes.end()) continue;
    const int64_t length = std::invoke(get_length, *axis);
    *indices = flat_index % length;
    flat_index /= length;
  }
}

namespace internal {

// Returns the offsets of position `flat_index`, and stores its index along each axis in `indices`.
// It is not inlined, because ForEachPosition is instantiated for every visitor.
template <size_t kOperandCount>
[[gnu::noinline]] std::array<int64_t, kOperandCount> SeekPosition(
    absl::Span<const StridedAxis<kOperandCount>> axes,
    const std::array<int64_t, kOperandCount>& start_offsets, int64_t flat_index, int64_t* indices) {
  UnravelIndex(flat_index, axes, indices, &StridedAxis<kOperandCount>::length);
  std::array<int64_t, kOperandCount> offsets = start_offsets;
  for (const StridedAxis<kOperandCount>& axis : axes) axis.Advance(offsets, *indices++);
  return offsets;
}

}  // namespace internal

// Calls `visit(offsets)` for the positions of `axes` whose flat indices are in [begin, end). `axes`
// are ordered innermost first, and an empty list has one position. `start_offsets` are the offsets
// of position 0. It does not allocate, and it divides only once, to find a nonzero `begin`.
template <size_t kOperandCount, typename Visit>
void ForEachPosition(absl::Span<const StridedAxis<kOperandCount>> axes,
                     const std::array<int64_t, kOperandCount>& start_offsets, int64_t begin,
                     int64_t end, Visit visit) {
  // Each collapsed axis at least doubles a position count that fits in 64 bits.
  constexpr int kMaxAxes = 64;
  if (begin >= end) return;
  std::array<int64_t, kMaxAxes> indices;
  auto offsets = internal::SeekPosition(axes, start_offsets, begin, indices.data());
  for (int64_t position = begin;;) {
    visit(static_cast<const std::array<int64_t, kOperandCount>&>(offsets));
    if (++position == end) return;
    const StridedAxis<kOperandCount>* axis = axes.data();
    int64_t* index = indices.data();
    for (; ++*index == axis->length; ++axis, ++index) {
      *index = 0;
      axis->Advance(offsets, 1 - axis->length);
    }
    axis->Advance(offsets, 1);
  }
}

// Traverses up to kMaxOperands views of the same extent together, one row at a time. A row is the
// innermost collapsed axis, so one loop supports any rank and rows are as long as possible.
class StridedLoop {
 public:
  static constexpr int kMaxOperands = 4;
  using Axis = StridedAxis<kMaxOperands>;
  // One offset or stride for each view, in elements.
  using Offsets = Axis::Offsets;

  StridedLoop() = default;
  explicit StridedLoop(absl::Span<const StridedView> views);

  // Creates a loop whose view 0 is a contiguous tensor of shape `result`. The following views are
  // contiguous tensors of the shapes in `operands`, broadcast to `result`.
  static StridedLoop CreateBroadcast(const Shape& result, absl::Span<const Shape> operands);

  int64_t num_rows() const { return num_rows_; }
  int64_t row_length() const { return row_.length; }
  // Returns the stride of each view between adjacent elements of a row.
  const Offsets& row_strides() const { return row_.strides; }
  const Offsets& start_offsets() const { return start_offsets_; }
  // Returns the collapsed axes other than that of the row, innermost first.
  absl::Span<const Axis> outer_axes() const { return outer_axes_; }

  // Calls `visit(offsets)` with the offsets of the first element of each row in [begin, end).
  template <typename Visit>
  void ForEachRow(int64_t begin, int64_t end, Visit visit) const {
    ForEachPosition(outer_axes(), start_offsets_, begin, end, visit);
  }
  template <typename Visit>
  void ForEachRow(Visit visit) const {
    ForEachRow(0, num_rows_, visit);
  }

 private:
  Offsets start_offsets_ = {};
  Axis row_;
  absl::InlinedVector<Axis, 3> outer_axes_;
  int64_t num_rows_ = 0;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_STRIDED_LOOP_H_
