#include "interpreter/model/sparse_decoder.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include <utility>
#include "interpreter/model/flat_vector.h"
#include "twite/schema/model_generated.h"

namespace twite {
namespace {

template <typename Table>
std::vector<int32_t> CopyAsInt32(const void* table) {
  const auto values = GetView(static_cast<const Table*>(table)->values());
  return {values.begin(), values.end()};
}

std::vector<int32_t> ReadIndices(schema::SparseIndexVector type, const void* table) {
  if (table == nullptr) return {};
  switch (type) {
    case schema::SparseIndexVector_Int32Vector:
      return CopyAsInt32<schema::Int32Vector>(table);
    case schema::SparseIndexVector_Uint16Vector:
      return CopyAsInt32<schema::Uint16Vector>(table);
    case schema::SparseIndexVector_Uint8Vector:
      return CopyAsInt32<schema::Uint8Vector>(table);
    default:
      return {};
  }
}

class Densifier {
 public:
  Densifier(const Tensor& values, Tensor& dense) : values_(values), dense_(dense) {}

  absl::Status Run(const schema::SparsityParameters& sparsity) {
    SparsityInfo info = ReadSparsity(sparsity);
    levels_ = std::move(info.levels);
    TWITE_TRY(MapLevelsToAxes(info.traversal_order, info.block_map));
    return ScatterLevel(0, 0, 0);
  }

 private:
  absl::Status MapLevelsToAxes(absl::Span<const int32_t> order, absl::Span<const int32_t> blocks) {
    const int rank = dense_.rank();
    TWITE_REQUIRE(blocks.size() <= static_cast<size_t>(rank), "it has ", blocks.size(),
                  " block axes, but its rank is ", rank);
    Shape axes = Shape::Filled(rank + static_cast<int>(blocks.size()), 0);
    std::iota(axes.begin(), axes.end(), 0);
    TWITE_REQUIRE(levels_.size() == order.size() &&
                      std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end()),
                  "its sparse traversal order does not list each of its ", axes.rank(), " axes");

    Shape extents = dense_.shape();
    Shape strides = extents.Strides();
    for (const int32_t axis : blocks) {
      const auto level = std::find(order.begin(), order.end(), extents.rank()) - order.begin();
      const int64_t block = levels_[level].dense_size;
      TWITE_REQUIRE(axis >= 0 && axis < rank && block > 0 && extents[axis] % block == 0,
                    "sparse blocks of ", block, " do not divide axis ", axis, " of ", dense_);
      extents.push_back(block);
      strides.push_back(strides[axis]);
      extents[axis] /= block;
      strides[axis] *= block;
    }
    for (const int32_t axis : order) {
      extents_.push_back(extents[axis]);
      strides_.push_back(strides[axis]);
    }
    return absl::OkStatus();
  }

  // Scatters the values under entry `parent_index` of level `depth` - 1. `offset` is the flat index
  // in `dense_` that the outer levels select.
  absl::Status ScatterLevel(int depth, int64_t parent_index, int64_t offset) {
    if (depth == extents_.rank()) {
      TWITE_REQUIRE(parent_index < values_.size(), "its sparse indices need more than its ",
                    values_.size(), " values");
      const size_t size = dense_.element_size();
      std::memcpy(dense_.data() + (offset * size), values_.data() + (parent_index * size), size);
      return absl::OkStatus();
    }
    const SparseLevel& level = levels_[depth];
    const int64_t extent = extents_[depth];
    if (!level.compressed) {
      for (int64_t i = 0; i < extent; ++i) {
        TWITE_TRY(
            ScatterLevel(depth + 1, (parent_index * extent) + i, offset + (i * strides_[depth])));
      }
      return absl::OkStatus();
    }
    TWITE_REQUIRE(parent_index + 1 < std::ssize(level.segments), "sparse level ", depth,
                  " has only ", level.segments.size(), " segment bounds");
    const int64_t begin = level.segments[parent_index];
    const int64_t end = level.segments[parent_index + 1];
    TWITE_REQUIRE(begin >= 0 && begin <= end && end <= std::ssize(level.indices), "sparse level ",
                  depth, " has a segment from ", begin, " to ", end, " in ", level.indices.size(),
                  " indices");
    for (int64_t i = begin; i < end; ++i) {
      const int64_t index = level.indices[i];
      TWITE_REQUIRE(index >= 0 && index < extent, "sparse level ", depth, " has index ", index,
                    " on an axis of ", extent);
      TWITE_TRY(ScatterLevel(depth + 1, i, offset + (index * strides_[depth])));
    }
    return absl::OkStatus();
  }

  const Tensor& values_;
  Tensor& dense_;
  std::vector<SparseLevel> levels_;
  Shape extents_;
  Shape strides_;
};

}  // namespace

SparsityInfo ReadSparsity(const schema::SparsityParameters& sparsity) {
  SparsityInfo info = {GetView(sparsity.traversal_order()), GetView(sparsity.block_map())};
  if (sparsity.dim_metadata() == nullptr) return info;
  for (const schema::DimensionMetadata* stored : *sparsity.dim_metadata()) {
    info.levels.push_back({stored->format() != schema::DimensionType_DENSE, stored->dense_size(),
                           ReadIndices(stored->array_segments_type(), stored->array_segments()),
                           ReadIndices(stored->array_indices_type(), stored->array_indices())});
  }
  return info;
}

absl::Status Densify(const schema::SparsityParameters& sparsity, const Tensor& values,
                     Tensor& dense) {
  return Densifier(values, dense).Run(sparsity);
}

}  // namespace twite
