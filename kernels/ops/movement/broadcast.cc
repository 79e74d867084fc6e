// Operators that repeat elements.
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/per_axis.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

class Tile final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .shape_inputs = {1}};

 private:
  absl::Status PlanCopies(Node& node) override {
    Shape shape = node.input(0).shape();
    TWITE_ASSIGN(const Shape multiples, ReadPerAxis(node.input(1), shape.rank(), 0, "multiples"));
    StridedView tiled = StridedView::FromShape(shape);
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      tiled.Repeat(axis, multiples[axis]);
      shape[axis] *= multiples[axis];
    }
    return PlanExtraction(node, tiled, shape);
  }
};

class BroadcastTo final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .shape_inputs = {1}};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Shape& src = node.input(0).shape();
    TWITE_ASSIGN(const Shape shape, ReadIntegers(node.input(1), "the shape"));
    const absl::StatusOr<Shape> common = BroadcastShapes(src, shape);
    TWITE_REQUIRE(common.ok() && *common == shape, "shape ", src, " does not broadcast to ", shape);
    return PlanExtraction(node, StridedView::FromShape(src).BroadcastTo(shape), shape);
  }
};

class Fill final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .typed_input = 1, .shape_inputs = {0}};

 private:
  absl::Status PlanCopies(Node& node) override {
    TWITE_TRY(RequireSize(node.input(1), 1, "the value"));
    TWITE_ASSIGN(const Shape shape, ReadIntegers(node.input(0), "the shape"));
    TWITE_TRY(node.SetOutput(0, node.input(1).type(), shape));
    FillWithScalar(1, 0, StridedView::FromShape(shape));
    return absl::OkStatus();
  }
};

class ZerosLike final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.reads_only_shapes = true};

  bool ReadsInput(int /*input*/) const override { return false; }

 private:
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    FillWithZero(0, StridedView::FromShape(input.shape()));
    return node.SetOutput(0, input.type(), input.shape());
  }
};

}  // namespace

void RegisterBroadcasts(Registry& registry) {
  registry.Add<Tile>(schema::BuiltinOperator_TILE);
  registry.Add<BroadcastTo>(schema::BuiltinOperator_BROADCAST_TO);
  registry.Add<Fill>(schema::BuiltinOperator_FILL);
  registry.Add<ZerosLike>(schema::BuiltinOperator_ZEROS_LIKE);
}

}  // namespace twite
