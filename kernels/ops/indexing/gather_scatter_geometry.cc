#include "kernels/ops/indexing/gather_scatter_geometry.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "interpreter/model/flat_vector.h"
#include "kernels/common/checks.h"

namespace twite {
namespace {

bool Contains(const Shape& axes, int64_t axis) {
  return std::find(axes.begin(), axes.end(), axis) != axes.end();
}

// Returns the axes in [0, rank) that are not in `axes`.
Shape GetComplementAxes(const Shape& axes, int rank) {
  Shape complement;
  for (int axis = 0; axis < rank; ++axis) {
    if (!Contains(axes, axis)) complement.push_back(axis);
  }
  return complement;
}

Shape GetEntriesAt(const Shape& shape, const Shape& axes) {
  Shape entries;
  for (const int64_t axis : axes) entries.push_back(shape[static_cast<int>(axis)]);
  return entries;
}

void SetEntriesAt(Shape& shape, const Shape& axes, const Shape& entries) {
  for (int i = 0; i < axes.rank(); ++i) shape[static_cast<int>(axes[i])] = entries[i];
}

absl::StatusOr<Shape> ReadAxes(const GatherScatterGeometry::AxisList& list, int rank) {
  Shape axes;
  for (const int64_t axis : CopyToVector(list.axes)) {
    TWITE_REQUIRE(axis >= 0 && axis < rank, list.name, " has axis ", axis,
                  ", which is out of range for rank ", rank);
    TWITE_REQUIRE(!Contains(axes, axis), list.name, " repeats axis ", axis);
    axes.push_back(axis);
  }
  return axes;
}

}  // namespace

absl::StatusOr<GatherScatterGeometry> GatherScatterGeometry::Create(const Options& options,
                                                                    const Tensor& operand,
                                                                    const Tensor& indices) {
  TWITE_TRY(RequireType(indices, kIntegerTypes, "the index tensor"));
  TWITE_REQUIRE(options.index_vector_axis >= 0 && options.index_vector_axis <= indices.rank(),
                "index_vector_dim ", options.index_vector_axis,
                " is out of range for indices of rank ", indices.rank());
  GatherScatterGeometry geometry;
  geometry.operand_shape_ = operand.shape();
  TWITE_ASSIGN(geometry.collapsed_slice_dims_,
               ReadAxes(options.collapsed_slice_dims, operand.rank()));
  TWITE_ASSIGN(geometry.start_index_map_, ReadAxes(options.start_index_map, operand.rank()));
  geometry.kept_axes_ = GetComplementAxes(geometry.collapsed_slice_dims_, operand.rank());

  // If index_vector_dim equals the rank of `indices`, each index is a vector of one entry.
  const int vector_axis = static_cast<int>(options.index_vector_axis);
  StridedView vectors = StridedView::FromShape(indices.shape()).Repeat(indices.rank(), 1);
  TWITE_REQUIRE(vectors.extent[vector_axis] == geometry.start_index_map_.rank(),
                "an index vector has ", vectors.extent[vector_axis], " entries, but ",
                options.start_index_map.name, " is ", geometry.start_index_map_);
  geometry.entry_stride_ = vectors.strides[vector_axis];
  if (vector_axis < indices.rank()) vectors.SelectIndex(indices.rank(), 0);
  geometry.index_vectors_ = vectors.SelectIndex(vector_axis, 0);

  const int window_rank = geometry.kept_axes_.rank();
  TWITE_ASSIGN(geometry.window_axes_,
               ReadAxes(options.window_axes, vectors.extent.rank() + window_rank));
  TWITE_REQUIRE(geometry.window_axes_.rank() == window_rank, options.window_axes.name, " ",
                geometry.window_axes_, " and ", options.collapsed_slice_dims.name, " ",
                geometry.collapsed_slice_dims_, " should together have ", operand.rank(),
                " entries");
  return geometry;
}

absl::StatusOr<Shape> GatherScatterGeometry::GetWindowShape(const Tensor& slices) const {
  TWITE_TRY(RequireRank(slices, index_vectors_.extent.rank() + window_axes_.rank(), "the update"));
  Shape window = Shape::Filled(operand_shape_.rank(), 1);
  SetEntriesAt(window, kept_axes_, GetEntriesAt(slices.shape(), window_axes_));
  return window;
}

absl::StatusOr<Shape> GatherScatterGeometry::GetSlicesShape(const Shape& window) const {
  TWITE_REQUIRE(window.rank() == operand_shape_.rank(), "the window ", window, " should have rank ",
                operand_shape_.rank());
  const bool has_windows = index_vectors_.extent.NumElements() > 0;
  for (int axis = 0; axis < window.rank(); ++axis) {
    const bool is_collapsed = Contains(collapsed_slice_dims_, axis);
    if (is_collapsed && !has_windows) continue;
    TWITE_REQUIRE(!is_collapsed || window[axis] == 1, "the window ", window,
                  " should have length 1 along the collapsed axis ", axis);
    TWITE_REQUIRE(window[axis] >= 0 && window[axis] <= operand_shape_[axis], "the window ", window,
                  " does not fit in shape ", operand_shape_);
  }
  Shape slices = Shape::Filled(index_vectors_.extent.rank() + window_axes_.rank(), 0);
  SetEntriesAt(slices, window_axes_, GetEntriesAt(window, kept_axes_));
  SetEntriesAt(slices, GetComplementAxes(window_axes_, slices.rank()), index_vectors_.extent);
  return slices;
}

void GatherScatterGeometry::PlanRuns(const Shape& window, const Shape& slices) {
  if (slices.NumElements() == 0) return;
  const Shape slices_strides = slices.Strides();
  const StridedView window_origins = {
      0, index_vectors_.extent,
      GetEntriesAt(slices_strides, GetComplementAxes(window_axes_, slices.rank()))};
  batch_loop_ = StridedLoop({window_origins, index_vectors_});

  const Shape strides = operand_shape_.Strides();
  Shape window_strides = Shape::Filled(operand_shape_.rank(), 0);
  SetEntriesAt(window_strides, kept_axes_, GetEntriesAt(slices_strides, window_axes_));
  for (int axis = 0; axis < operand_shape_.rank(); ++axis) {
    axes_.push_back({operand_shape_[axis], strides[axis], window[axis], window_strides[axis]});
  }
  for (int entry = 0; entry < start_index_map_.rank(); ++entry) {
    axes_[start_index_map_[entry]].index_entry = entry;
  }
  for (; !axes_.empty(); axes_.pop_back()) {
    const Axis& last = axes_.back();
    if (last.index_entry != kNoEntry || last.window_length != last.length) break;
    if (last.length > 1 && last.slices_stride != run_length_) break;
    run_length_ *= last.length;
  }
}

void GatherScatterGeometry::ForEachRun(const Tensor& indices, OutOfBoundsMode out_of_bounds_mode,
                                       Visit visit) const {
  const StridedLoop::Offsets strides = batch_loop_.row_strides();
  batch_loop_.ForEachRow([&](const StridedLoop::Offsets& offsets) {
    for (int64_t i = 0; i < batch_loop_.row_length(); ++i) {
      VisitAxis(0, 0, offsets[0] + (i * strides[0]),
                {indices, offsets[1] + (i * strides[1]), out_of_bounds_mode, visit});
    }
  });
}

int64_t GatherScatterGeometry::GetStartIndex(const Axis& axis, const Traversal& traversal) const {
  if (axis.index_entry == kNoEntry) return 0;
  const int64_t start = GetIntegerAt(
      traversal.indices, traversal.index_vector_offset + (axis.index_entry * entry_stride_));
  return traversal.out_of_bounds_mode == OutOfBoundsMode::kClamp
             ? std::clamp<int64_t>(start, 0, axis.length - axis.window_length)
             : std::clamp(start, -axis.window_length, axis.length);
}

void GatherScatterGeometry::VisitAxis(size_t axis_index, int64_t operand_offset,
                                      int64_t slices_offset, const Traversal& traversal) const {
  if (axis_index == axes_.size()) {
    traversal.visit(operand_offset, slices_offset, run_length_);
    return;
  }
  const Axis& axis = axes_[axis_index];
  const int64_t start = GetStartIndex(axis, traversal);
  const int64_t first = std::max<int64_t>(-start, 0);
  const int64_t count = std::min(axis.window_length, axis.length - start) - first;
  operand_offset += (start + first) * axis.stride;
  slices_offset += first * axis.slices_stride;
  if (count > 0 && axis_index + 1 == axes_.size() && axis.slices_stride == run_length_) {
    traversal.visit(operand_offset, slices_offset, count * run_length_);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    VisitAxis(axis_index + 1, operand_offset + (i * axis.stride),
              slices_offset + (i * axis.slices_stride), traversal);
  }
}

}  // namespace twite
