#include "kernels/ops/movement/data_movement_operator.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kernels/common/elements.h"
#include "kernels/common/float_view.h"

namespace twite {
namespace {

using Kind = DataMovementOperator::CopyRegion::Kind;

constexpr int kNoRegion = -1;
constexpr int kMultipleRegions = -2;

void ConvertRows(const StridedLoop& loop, const Tensor& src, Tensor& dst) {
  loop.ForEachRow([&](const StridedLoop::Offsets& offsets) {
    ConvertViaFloat(src, {offsets[1], loop.row_strides()[1]}, dst,
                    {offsets[0], loop.row_strides()[0]}, loop.row_length());
  });
}

}  // namespace

void DataMovementOperator::AddCopyRegion(Kind kind, int input, const StridedView& src, int output,
                                         const StridedView& dst) {
  if (dst.extent.NumElements() > 0)
    copy_regions_.push_back({kind, input, output, StridedLoop({dst, src})});
}

void DataMovementOperator::Copy(int input, const StridedView& src, int output,
                                const StridedView& dst) {
  AddCopyRegion(Kind::kCopy, input, src, output, dst);
}

void DataMovementOperator::Copy(int input, const StridedView& src, int output) {
  Copy(input, src, output, StridedView::FromShape(src.extent));
}

void DataMovementOperator::Requantize(int input, const StridedView& src, int output,
                                      const StridedView& dst) {
  AddCopyRegion(Kind::kRequantize, input, src, output, dst);
}

void DataMovementOperator::CopyWithinOutput(int output, const StridedView& src,
                                            const StridedView& dst) {
  AddCopyRegion(Kind::kCopyWithinOutput, -1, src, output, dst);
}

void DataMovementOperator::FillWithScalar(int input, int output, const StridedView& dst) {
  Requantize(input, StridedView().BroadcastTo(dst.extent), output, dst);
}

void DataMovementOperator::FillWithZero(int output, const StridedView& dst) {
  AddCopyRegion(Kind::kZero, -1, StridedView().BroadcastTo(dst.extent), output, dst);
}

absl::Status DataMovementOperator::PlanExtraction(Node& node, const StridedView& src,
                                                  const Shape& shape) {
  TWITE_TRY(node.SetOutput(0, node.input(0).type(), shape));
  Copy(0, src);
  return absl::OkStatus();
}

absl::Status DataMovementOperator::PlanReshape(Node& node, const Shape& shape) {
  return PlanExtraction(node, StridedView::FromShape(node.input(0).shape()), shape);
}

absl::Status DataMovementOperator::Check(Node& node) {
  copy_regions_.clear();
  TWITE_TRY(PlanCopies(node));
  sole_region_indices_.assign(node.num_outputs(), kNoRegion);
  for (CopyRegion& region : copy_regions_) {
    int& sole_index = sole_region_indices_[region.output];
    sole_index = sole_index == kNoRegion ? static_cast<int>(&region - copy_regions_.data())
                                         : kMultipleRegions;
    if (region.input < 0) continue;
    const Tensor& src = node.input(region.input);
    const Tensor& dst = node.output(region.output);
    TWITE_REQUIRE(src.type() == dst.type(), "input ", region.input, " is ", src.type(),
                  ", but should be ", dst.type());
    if (!src.is_quantized() || !dst.is_quantized() || HasSameTypeAndQuantization(src, dst)) {
      region.kind = Kind::kCopy;
    }
  }
  return absl::OkStatus();
}

std::optional<Operator::View> DataMovementOperator::OutputAsView(const Node& node,
                                                                 int output) const {
  if (sole_region_indices_[output] < 0) return std::nullopt;
  const CopyRegion& region = copy_regions_[sole_region_indices_[output]];
  if (!region.is_contiguous_copy()) return std::nullopt;
  return View{region.input, region.loop.start_offsets()[1] * node.output(output).element_size()};
}

void DataMovementOperator::RunCopyRegion(const CopyRegion& region, Node& node) {
  Tensor& dst = node.output(region.output);
  const auto copy = [&](const void* src) {
    CopyRows(region.loop, 0, region.loop.num_rows(), dst.element_size(), src, dst.data());
  };
  switch (region.kind) {
    case Kind::kCopy:
      copy(node.input(region.input).data());
      break;
    case Kind::kRequantize:
      ConvertRows(region.loop, node.input(region.input), dst);
      break;
    case Kind::kCopyWithinOutput:
      copy(dst.data());
      break;
    case Kind::kZero:
      copy(ZeroElement(dst).bytes.data());
      break;
  }
}

absl::Status DataMovementOperator::Run(Node& node) {
  for (const CopyRegion& region : copy_regions_) {
    if (!region.IsInPlace(node)) RunCopyRegion(region, node);
  }
  return absl::OkStatus();
}

}  // namespace twite
