#include "kernels/ops/indexing/indices.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernels/common/arithmetic.h"
#include "kernels/common/blocked_loop.h"
#include "kernels/common/checks.h"

namespace twite {

absl::Status CheckIndices(const Tensor& indices, int64_t length) {
  if (indices.size() == 0) return absl::OkStatus();
  return Dispatch<kIndexOrInt16Types>(indices.type(), [&]<typename T>() {
    const absl::Span<const T> values = indices.values<T>();
    const auto max_index =
        static_cast<T>(std::min<int64_t>(length - 1, std::numeric_limits<T>::max()));
    // The sign bit of `signs` is set if any index is negative or greater than `max_index`. The
    // compiler vectorizes the loop.
    T signs = 0;
    size_t first = 0;
    const auto accumulate_sign = [&](T index) {
      signs = static_cast<T>(signs | index | scalar::Subtract()(max_index, index));
    };
    for (; first + kBlockLength <= values.size(); first += kBlockLength) {
      for (int i = 0; i < kBlockLength; ++i) accumulate_sign(values[first + i]);
    }
    for (const T index : values.subspan(first)) accumulate_sign(index);
    if (signs >= 0) return absl::OkStatus();
    const auto [min_value, max_value] = std::minmax_element(values.begin(), values.end());
    TWITE_REQUIRE(*min_value >= 0 && *max_value < length, "index ",
                  int64_t{*min_value < 0 ? *min_value : *max_value},
                  " is out of range for a length of ", length);
    return absl::OkStatus();
  });
}

absl::Status ComputeFlatIndices(const Tensor& coordinates, int64_t point_stride,
                                const Shape& indexed_shape, absl::Span<int64_t> flat_indices) {
  const absl::Span<const int64_t> lengths(indexed_shape.begin(), indexed_shape.rank());
  return Dispatch<kIndexOrInt16Types>(coordinates.type(), [&]<typename T>() {
    const T* point = coordinates.data<T>();
    for (int64_t& result : flat_indices) {
      int64_t flat_index = 0;
      for (size_t axis = 0; axis < lengths.size(); ++axis) {
        TWITE_REQUIRE(point[axis] >= 0 && point[axis] < lengths[axis], "index ",
                      Shape(point, point + lengths.size()), " is out of range for shape ",
                      indexed_shape);
        flat_index = (flat_index * lengths[axis]) + point[axis];
      }
      result = flat_index;
      point += point_stride;
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<SliceAddressing> SliceAddressing::Create(const Tensor& indices,
                                                        const Shape& tensor_shape) {
  TWITE_TRY(RequireType(indices, kIndexOrInt16Types, "the index tensor"));
  TWITE_TRY(RequireMinRank(indices, 1, "the index tensor"));
  TWITE_REQUIRE(indices.dim(-1) <= tensor_shape.rank(), "an index has ", indices.dim(-1),
                " coordinates, which is too many for shape ", tensor_shape);
  const int index_rank = static_cast<int>(indices.dim(-1));
  SliceAddressing addressing;
  addressing.indexed_shape = tensor_shape.Slice(0, index_rank);
  addressing.slices_shape = indices.shape().Slice(0, indices.rank() - 1);
  addressing.num_points = addressing.slices_shape.NumElements();
  addressing.slices_shape.Append(tensor_shape.Slice(index_rank, tensor_shape.rank()));
  addressing.slice_size = tensor_shape.Product(index_rank, tensor_shape.rank());
  return addressing;
}

}  // namespace twite
