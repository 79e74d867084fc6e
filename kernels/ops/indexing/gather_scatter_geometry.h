#ifndef TWITE_KERNELS_OPS_INDEXING_GATHER_SCATTER_GEOMETRY_H_
#define TWITE_KERNELS_OPS_INDEXING_GATHER_SCATTER_GEOMETRY_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "flatbuffers/vector.h"
#include "kernels/common/strided_loop.h"
#include "twite/tensor.h"

namespace twite {

// The geometry that StableHLO's gather and scatter share. An index tensor holds the start indices
// of windows in an operand. The slices tensor holds all of those windows: it is the result of a
// gather, and the updates of a scatter. Its axes are the window axes, interleaved with the batch
// axes of the index tensor.
class GatherScatterGeometry {
 public:
  // An option that lists axes, and its name for error messages.
  struct AxisList {
    const flatbuffers::Vector<int64_t>* axes;
    std::string_view name;
  };

  struct Options {
    AxisList window_axes;  // The axes of the slices tensor that index within a window.
    // The operand axes along which windows have length 1, and which the slices tensor omits.
    AxisList collapsed_slice_dims;
    AxisList start_index_map;  // The operand axis that each entry of an index vector refers to.
    int64_t index_vector_axis;
  };

  // The handling of a window that extends outside the operand: its start is clamped so that it
  // fits, or its out-of-bounds elements are skipped.
  enum class OutOfBoundsMode : uint8_t { kClamp, kSkip };

  // Receives a run of `count` elements that are contiguous in both the operand and the slices
  // tensor.
  using Visit =
      absl::FunctionRef<void(int64_t operand_offset, int64_t slices_offset, int64_t count)>;

  static absl::StatusOr<GatherScatterGeometry> Create(const Options& options, const Tensor& operand,
                                                      const Tensor& indices);

  // Returns the length of a window along each operand axis, given the `slices` tensor.
  absl::StatusOr<Shape> GetWindowShape(const Tensor& slices) const;

  // Returns the shape of the slices tensor for windows of shape `window`.
  absl::StatusOr<Shape> GetSlicesShape(const Shape& window) const;

  // Prepares ForEachRun. `slices` must be a valid shape that GetSlicesShape returned for `window`.
  void PlanRuns(const Shape& window, const Shape& slices);

  void ForEachRun(const Tensor& indices, OutOfBoundsMode out_of_bounds_mode, Visit visit) const;

 private:
  static constexpr int kNoEntry = -1;

  struct Axis {
    int64_t length;
    int64_t stride;
    int64_t window_length = 1;
    int64_t slices_stride = 0;
    int index_entry = kNoEntry;
  };

  // The arguments of ForEachRun, and the offset of the current index vector.
  struct Traversal {
    const Tensor& indices;
    int64_t index_vector_offset;
    OutOfBoundsMode out_of_bounds_mode;
    Visit visit;
  };

  void VisitAxis(size_t axis_index, int64_t operand_offset, int64_t slices_offset,
                 const Traversal& traversal) const;
  int64_t GetStartIndex(const Axis& axis, const Traversal& traversal) const;

  Shape operand_shape_;
  Shape window_axes_;
  Shape collapsed_slice_dims_;
  Shape kept_axes_;  // The operand axes that are not collapsed, one for each of `window_axes_`.
  Shape start_index_map_;
  StridedView index_vectors_;  // A view of the first entry of each index vector.
  int64_t entry_stride_ = 0;

  // View 0 indexes the slices tensor, and view 1 indexes the index tensor.
  StridedLoop batch_loop_;
  // The operand axes, except the trailing ones that every run covers completely.
  std::vector<Axis> axes_;
  int64_t run_length_ = 1;  // The product of the lengths of those trailing axes.
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_INDEXING_GATHER_SCATTER_GEOMETRY_H_
