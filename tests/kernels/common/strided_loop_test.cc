#include "kernels/common/strided_loop.h"

#include <array>
#include <cstdint>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace twite {
namespace {

using ::testing::ElementsAre;
using OffsetPair = std::array<int64_t, 2>;

// Computes the offset of an element of `view` from the definition, without collapsing any axes.
int64_t ComputeOffset(const StridedView& view, int64_t flat_index) {
  int64_t offset = view.offset;
  for (int axis = view.extent.rank() - 1; axis >= 0; --axis) {
    offset += flat_index % view.extent[axis] * view.strides[axis];
    flat_index /= view.extent[axis];
  }
  return offset;
}

TEST(CollapsedAxesTest, MergesOnlyAxesThatAreContiguousInEveryView) {
  const Shape shape = {2, 3, 1, 4, 5};
  const std::vector<StridedView> views = {StridedView::FromShape(shape),
                                          StridedView::FromShape({4, 5}).BroadcastTo(shape)};
  const CollapsedAxes collapsed(views);
  EXPECT_EQ(collapsed.lengths(), Shape({20, 6}));
  EXPECT_EQ(collapsed.GetStride(views[0], 0), 1);
  EXPECT_EQ(collapsed.GetStride(views[0], 1), 20);
  EXPECT_EQ(collapsed.GetStride(views[1], 0), 1);
  EXPECT_EQ(collapsed.GetStride(views[1], 1), 0);
}

TEST(CollapsedAxesTest, CollapsesSingleElementToOneContiguousAxis) {
  for (const Shape& shape : {Shape(), Shape({1, 1})}) {
    const StridedView view = StridedView().BroadcastTo(shape);
    const CollapsedAxes collapsed({view});
    EXPECT_EQ(collapsed.lengths(), Shape({1}));
    EXPECT_EQ(collapsed.GetStride(view, 0), 1);
  }
}

TEST(UnravelIndexTest, StoresInnermostIndexFirst) {
  std::array<int64_t, 3> indices;
  UnravelIndex(2 + (4 * 1) + (12 * 5), Shape({4, 3, 7}), indices.data());
  EXPECT_THAT(indices, ElementsAre(2, 1, 5));
}

TEST(ForEachPositionTest, VisitsOnePositionWithoutAxes) {
  std::vector<OffsetPair> visited;
  ForEachPosition<2>({}, {3, 4}, 0, 1,
                     [&](const OffsetPair& offsets) { visited.push_back(offsets); });
  EXPECT_THAT(visited, ElementsAre(OffsetPair{3, 4}));
}

TEST(StridedLoopTest, VisitsEveryRowRangeInElementOrder) {
  const StridedView source =
      StridedView::FromShape({3, 5, 2, 4}).Permute({2, 0, 1, 3}).Slice(2, 4, 3, -2).Repeat(1, 2);
  const StridedView destination = StridedView::FromShape(source.extent);
  const StridedLoop loop({destination, source});
  ASSERT_EQ(loop.row_length(), 4);
  ASSERT_EQ(loop.num_rows(), 36);
  for (int64_t begin = 0; begin <= loop.num_rows(); ++begin) {
    for (int64_t end = begin; end <= loop.num_rows(); ++end) {
      int64_t flat_index = begin * loop.row_length();
      loop.ForEachRow(begin, end, [&](const StridedLoop::Offsets& offsets) {
        EXPECT_EQ(offsets[0], flat_index);
        EXPECT_EQ(offsets[1], ComputeOffset(source, flat_index));
        flat_index += loop.row_length();
      });
      EXPECT_EQ(flat_index, end * loop.row_length());
    }
  }
}

TEST(StridedLoopTest, HasNoRowsForEmptyViews) {
  EXPECT_EQ(StridedLoop::CreateBroadcast({2, 0, 3}, {Shape({3})}).num_rows(), 0);
}

}  // namespace
}  // namespace twite
