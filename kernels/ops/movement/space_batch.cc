// Operators that move blocks between the spatial axes and the batch axis of a tensor.
#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "kernels/common/checks.h"
#include "kernels/common/per_axis.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

// Maps a spatial tensor [batch, spatial axes..., remaining axes...] to its batched form. Axis 0 of
// the batched form is [offsets within a block..., batch], and the other axes are [block indices
// along each spatial axis..., remaining axes...].
struct BlockMapping {
  using Visit = absl::FunctionRef<void(const StridedView& spatial, const StridedView& batched)>;

  static absl::StatusOr<BlockMapping> FromNode(const Node& node, std::string_view padding_name) {
    BlockMapping mapping;
    TWITE_ASSIGN(mapping.block, ReadIntegers(node.input(1), "the block shape"));
    const int spatial_rank = mapping.block.rank();
    TWITE_TRY(RequireEntriesAtLeast(mapping.block, 1, "the block shape"));
    TWITE_REQUIRE(mapping.block.NumElements() <= kMaxDimension, "the block shape ", mapping.block,
                  " has more than ", kMaxDimension, " elements");
    TWITE_TRY(RequireMinRank(node.input(0), 1 + spatial_rank, "the input"));
    TWITE_ASSIGN(mapping.padding,
                 EdgePadding::FromTensor(node.input(2), spatial_rank, padding_name));
    return mapping;
  }

  // Partitions the `spatial` tensor into views, and calls `visit` with each view and the
  // corresponding view of the `batched` tensor.
  void ForEachViewPair(const Shape& spatial, const Shape& batched, Visit visit) const {
    if (spatial.NumElements() == 0) return;
    // Each spatial axis is split into a block index and an offset within the block.
    StridedView blocks = StridedView::FromShape(batched);
    int64_t block_offset_stride = blocks.strides[0] * spatial[0];
    blocks.extent[0] = spatial[0];
    for (int axis = block.rank() - 1; axis >= 0; --axis) {
      blocks.extent.Insert(axis + 2, block[axis]);
      blocks.strides.Insert(axis + 2, block_offset_stride);
      block_offset_stride *= block[axis];
    }
    VisitAxis(block.rank() - 1, StridedView::FromShape(spatial), blocks, visit);
  }

  // The padding divides an axis into at most three ranges: a partial first block, whole blocks, and
  // a partial last block. Axes are split from last to first, so the indices of the remaining axes
  // stay valid.
  void VisitAxis(int axis, const StridedView& spatial, const StridedView& blocks,
                 Visit visit) const {
    if (axis < 0) {
      visit(spatial, blocks);
      return;
    }
    const int64_t size = block[axis];
    const int64_t length = spatial.extent[axis + 1];
    for (int64_t start = 0; start < length;) {
      const int64_t padded = padding.before[axis] + start;
      const int64_t width = std::min(size - (padded % size), length - start);
      const int64_t count = width == size ? (length - start) / size : 1;
      VisitAxis(
          axis - 1,
          StridedView(spatial).Slice(axis + 1, start, count * width).Split(axis + 1, count, width),
          StridedView(blocks)
              .Slice((2 * axis) + 1, padded / size, count)
              .Slice((2 * axis) + 2, padded % size, width),
          visit);
      start += count * width;
    }
  }

  Shape block;
  EdgePadding padding;
};

constexpr OperatorSpec kBlockMappingSpec = {.inputs = 3, .shape_inputs = {1, 2}};

class SpaceToBatch final : public DataMovementOperator {
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_ASSIGN(const BlockMapping mapping, BlockMapping::FromNode(node, "the padding"));
    const Shape& block = mapping.block;
    const Shape padded = mapping.padding.GetPaddedShape(input.shape().Slice(1, 1 + block.rank()));
    Shape shape = input.shape();
    shape[0] *= block.NumElements();
    for (int axis = 0; axis < block.rank(); ++axis) {
      TWITE_REQUIRE(padded[axis] % block[axis] == 0, "the block shape ", block,
                    " does not divide the padded shape ", padded);
      shape[axis + 1] = padded[axis] / block[axis];
    }
    TWITE_TRY(node.SetOutput(0, input.type(), shape));
    if (node.output().size() != input.size()) FillWithZero(0, StridedView::FromShape(shape));
    mapping.ForEachViewPair(input.shape(), shape,
                            [this](const StridedView& spatial, const StridedView& batched) {
                              Requantize(0, spatial, 0, batched);
                            });
    return absl::OkStatus();
  }
};

class BatchToSpace final : public DataMovementOperator {
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_ASSIGN(const BlockMapping mapping, BlockMapping::FromNode(node, "the cropping"));
    const Shape& block = mapping.block;
    Shape shape = input.shape();
    TWITE_REQUIRE(shape[0] % block.NumElements() == 0, "the block shape ", block,
                  " does not divide the batch size ", shape[0]);
    shape[0] /= block.NumElements();
    for (int axis = 0; axis < block.rank(); ++axis) {
      const int64_t length = shape[axis + 1] * block[axis];
      const int64_t cropped = mapping.padding.before[axis] + mapping.padding.after[axis];
      TWITE_REQUIRE(cropped <= length, "the crops of spatial axis ", axis, " sum to ", cropped,
                    ", but should be at most its length ", length);
      shape[axis + 1] = length - cropped;
    }
    TWITE_TRY(node.SetOutput(0, input.type(), shape));
    mapping.ForEachViewPair(shape, input.shape(),
                            [this](const StridedView& spatial, const StridedView& batched) {
                              Requantize(0, batched, 0, spatial);
                            });
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterSpaceAndBatch(Registry& registry) {
  registry.Add<SpaceToBatch>(schema::BuiltinOperator_SPACE_TO_BATCH_ND, kBlockMappingSpec);
  registry.Add<BatchToSpace>(schema::BuiltinOperator_BATCH_TO_SPACE_ND, kBlockMappingSpec);
}

}  // namespace twite
