#include "kernels/common/per_axis.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "kernels/common/checks.h"

namespace twite {

absl::Status RequireEntriesAtLeast(const Shape& entries, int64_t min, std::string_view name) {
  for (const int64_t entry : entries) {
    TWITE_REQUIRE(entry >= min && entry <= kMaxDimension, name, " ", entries, " has the entry ",
                  entry, ", which is outside [", min, ", ", kMaxDimension, "]");
  }
  return absl::OkStatus();
}

absl::Status RequireEntries(const Shape& entries, int count, int64_t min, std::string_view name) {
  TWITE_REQUIRE(entries.rank() == count, name, " has ", entries.rank(),
                " entries, but should have ", count);
  return RequireEntriesAtLeast(entries, min, name);
}

absl::StatusOr<Shape> ReadPerAxis(const Tensor& tensor, int rank, int64_t min,
                                  std::string_view name) {
  TWITE_TRY(RequireSize(tensor, rank, name));
  TWITE_ASSIGN(Shape entries, ReadIntegers(tensor, name));
  TWITE_TRY(RequireEntriesAtLeast(entries, min, name));
  return entries;
}

absl::StatusOr<EdgePadding> EdgePadding::FromTensor(const Tensor& tensor, int rank,
                                                    std::string_view name) {
  TWITE_TRY(RequireShape(tensor, {rank, 2}, name));
  TWITE_ASSIGN(const Shape pairs, ReadPerAxis(tensor, 2 * rank, 0, name));
  return FromPairs(pairs);
}

EdgePadding EdgePadding::FromPairs(const Shape& pairs) {
  EdgePadding padding;
  for (int axis = 0; axis < pairs.rank() / 2; ++axis) {
    padding.before.push_back(pairs[2 * axis]);
    padding.after.push_back(pairs[(2 * axis) + 1]);
  }
  return padding;
}

Shape EdgePadding::GetPaddedShape(Shape shape) const {
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] += before[axis] + after[axis];
  return shape;
}

Shape InteriorPadding::GetResultShape(Shape input) const {
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input[axis] > 0) input[axis] = ((input[axis] - 1) * dilations[axis]) + 1;
  }
  return padding.GetPaddedShape(input);
}

InteriorPadding::ViewPair InteriorPadding::MapToResult(const Shape& input,
                                                       const Shape& result) const {
  ViewPair views = {StridedView::FromShape(input), StridedView::FromShape(result)};
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t origin = padding.before[axis];
    const int64_t dilation = dilations[axis];
    const auto count_before = [&](int64_t position) {
      return std::clamp<int64_t>((position - origin + dilation - 1) / dilation, 0, input[axis]);
    };
    const int64_t first = count_before(0);
    const int64_t count = count_before(result[axis]) - first;
    views.src.Slice(axis, first, count);
    views.dst.Slice(axis, origin + (first * dilation), count, dilation);
  }
  return views;
}

}  // namespace twite
