// Operators that move square blocks between the spatial axes and the channel axis of an image.
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

absl::Status CheckImageAndBlock(const Tensor& input, int64_t block_size) {
  TWITE_REQUIRE(block_size > 0, "block_size is ", block_size, ", but should be positive");
  return RequireRank(input, 4, "the input");
}

// Transposes [batch, row, block row, column, block column, channel] to [batch, row, column, block
// row, block column, channel]. The permutation is its own inverse.
StridedView SwapBlockRowAndColumn(const Shape& shape) {
  return StridedView::FromShape(shape).Permute({0, 1, 3, 2, 4, 5});
}

class SpaceToDepth final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Shape& image = node.input(0).shape();
    const int64_t block_size = GetBuiltinOptions<schema::SpaceToDepthOptions>(node).block_size();
    TWITE_TRY(CheckImageAndBlock(node.input(0), block_size));
    TWITE_REQUIRE(image[1] % block_size == 0 && image[2] % block_size == 0, "block_size ",
                  block_size, " does not divide the height ", image[1], " and the width ",
                  image[2]);
    const int64_t rows = image[1] / block_size;
    const int64_t columns = image[2] / block_size;
    return PlanExtraction(
        node, SwapBlockRowAndColumn({image[0], rows, block_size, columns, block_size, image[3]}),
        {image[0], rows, columns, Shape{block_size, block_size, image[3]}.NumElements()});
  }
};

class DepthToSpace final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Shape& image = node.input(0).shape();
    const int64_t block_size = GetBuiltinOptions<schema::DepthToSpaceOptions>(node).block_size();
    TWITE_TRY(CheckImageAndBlock(node.input(0), block_size));
    TWITE_REQUIRE(image[3] % (block_size * block_size) == 0, "the square of block_size ",
                  block_size, " does not divide the depth ", image[3]);
    const int64_t depth = image[3] / (block_size * block_size);
    return PlanExtraction(
        node, SwapBlockRowAndColumn({image[0], image[1], image[2], block_size, block_size, depth}),
        {image[0], image[1] * block_size, image[2] * block_size, depth});
  }
};

}  // namespace

void RegisterSpaceAndDepth(Registry& registry) {
  registry.Add<SpaceToDepth>(schema::BuiltinOperator_SPACE_TO_DEPTH);
  registry.Add<DepthToSpace>(schema::BuiltinOperator_DEPTH_TO_SPACE);
}

}  // namespace twite
