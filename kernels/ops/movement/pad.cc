#include "kernels/ops/movement/pad.h"

#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

// Reads the paddings of `node`, and sets the shape of its output.
absl::StatusOr<EdgePadding> SetPaddedOutput(Node& node) {
  const Tensor& input = node.input(0);
  TWITE_ASSIGN(EdgePadding padding,
               EdgePadding::FromTensor(node.input(1), input.rank(), "the padding"));
  TWITE_TRY(node.SetOutput(0, input.type(), padding.GetPaddedShape(input.shape())));
  return padding;
}

// Returns the view of the output that excludes the padding of the first `axis_count` axes.
StridedView GetInteriorView(const Node& node, const EdgePadding& padding, int axis_count) {
  StridedView view = StridedView::FromShape(node.output().shape());
  for (int axis = 0; axis < axis_count; ++axis) {
    view.Slice(axis, padding.before[axis], node.input(0).dim(axis));
  }
  return view;
}

class MirrorPad final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .shape_inputs = {1}};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    const schema::MirrorPadMode mode = GetBuiltinOptions<schema::MirrorPadOptions>(node).mode();
    TWITE_REQUIRE(mode == schema::MirrorPadMode_REFLECT || mode == schema::MirrorPadMode_SYMMETRIC,
                  "mode ", static_cast<int>(mode),
                  " is not supported; expected REFLECT or SYMMETRIC");
    // REFLECT does not repeat the edge element.
    const int edge_offset = mode == schema::MirrorPadMode_REFLECT ? 1 : 0;
    TWITE_ASSIGN(const EdgePadding padding, SetPaddedOutput(node));
    Requantize(0, StridedView::FromShape(input.shape()), 0,
               GetInteriorView(node, padding, input.rank()));
    // Each axis mirrors the already padded inner axes, which also fills the corners.
    for (int axis = input.rank() - 1; axis >= 0; --axis) {
      const StridedView tile = GetInteriorView(node, padding, axis);
      const auto mirror = [&](int64_t src, int64_t dst, int64_t width) {
        TWITE_REQUIRE(width == 0 || width <= input.dim(axis) - edge_offset, "axis ", axis,
                      " has length ", input.dim(axis), ", which is too short to mirror ", width,
                      " elements");
        CopyWithinOutput(0, StridedView(tile).Slice(axis, src, width, -1),
                         StridedView(tile).Slice(axis, dst, width));
        return absl::OkStatus();
      };
      const int64_t start = padding.before[axis];
      const int64_t end = start + input.dim(axis);
      TWITE_TRY(mirror((2 * start) - 1 + edge_offset, 0, start));
      TWITE_TRY(mirror(end - 1 - edge_offset, end, padding.after[axis]));
    }
    return absl::OkStatus();
  }
};

}  // namespace

void Pad::FillBorder(const Node& node, const StridedView& border) {
  if (node.optional_input(2) != nullptr) {
    FillWithScalar(2, 0, border);
  } else {
    FillWithZero(0, border);
  }
}

absl::Status Pad::PlanCopies(Node& node) {
  const Tensor& input = node.input(0);
  if (const Tensor* value = node.optional_input(2)) {
    TWITE_TRY(RequireScalar(*value, input.type(), "the padding value"));
  }
  TWITE_ASSIGN(padding_, SetPaddedOutput(node));
  for (int axis = 0; axis < input.rank(); ++axis) {
    StridedView tile = GetInteriorView(node, padding_, axis);
    FillBorder(node, StridedView(tile).Slice(axis, 0, padding_before()[axis]));
    FillBorder(node,
               tile.Slice(axis, padding_before()[axis] + input.dim(axis), padding_after()[axis]));
  }
  Copy(0, StridedView::FromShape(input.shape()), 0, GetInteriorView(node, padding_, input.rank()));
  return absl::OkStatus();
}

void RegisterPads(Registry& registry) {
  registry.Add<Pad>(schema::BuiltinOperator_PAD);
  registry.Add<Pad>(schema::BuiltinOperator_PADV2);
  registry.Add<MirrorPad>(schema::BuiltinOperator_MIRROR_PAD);
}

}  // namespace twite
