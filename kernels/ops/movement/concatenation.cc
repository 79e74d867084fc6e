// CONCATENATION and PACK.
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

class Concatenation final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {1, Count::kAny}};

 private:
  // Scalars are concatenated as vectors of one element.
  static Shape GetShapeAtLeast1D(const Tensor& input) {
    return input.rank() == 0 ? Shape{1} : input.shape();
  }

  // LiteRT ignores the scales of symmetric types wider than 8 bits, so their quantized values are
  // copied unchanged.
  static bool ShouldRequantize(const Tensor& input, const Tensor& output) {
    return input.element_size() == 1 || input.zero_point() != 0 || output.zero_point() != 0;
  }

  static absl::StatusOr<Shape> InferOutputShape(const Node& node, int axis) {
    Shape output_shape = GetShapeAtLeast1D(node.input(0));
    for (int i = 1; i < node.num_inputs(); ++i) {
      const Shape shape = GetShapeAtLeast1D(node.input(i));
      Shape expected = output_shape;
      if (shape.rank() == output_shape.rank()) expected[axis] = shape[axis];
      TWITE_REQUIRE(shape == expected, "input ", i, " has shape ", node.input(i).shape(),
                    ", but should match ", node.input(0).shape(), " except along axis ", axis);
      output_shape[axis] += shape[axis];
    }
    return output_shape;
  }

  absl::Status PlanCopies(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::ConcatenationOptions>(node);
    TWITE_REQUIRE(options.fused_activation_function() == schema::ActivationFunctionType_NONE,
                  "fused_activation_function is ",
                  static_cast<int>(options.fused_activation_function()),
                  ", but only NONE (0) is supported");
    TWITE_ASSIGN(const int axis,
                 ResolveAxis(options.axis(), GetShapeAtLeast1D(node.input(0)).rank()));
    TWITE_ASSIGN(const Shape shape, InferOutputShape(node, axis));
    TWITE_TRY(node.SetOutput(0, node.input(0).type(), shape));
    int64_t start = 0;
    for (int i = 0; i < node.num_inputs(); ++i) {
      const StridedView src = StridedView::FromShape(GetShapeAtLeast1D(node.input(i)));
      const StridedView dst = StridedView::FromShape(shape).Slice(axis, start, src.extent[axis]);
      if (ShouldRequantize(node.input(i), node.output())) {
        Requantize(i, src, 0, dst);
      } else {
        Copy(i, src, 0, dst);
      }
      start += src.extent[axis];
    }
    return absl::OkStatus();
  }
};

class Pack final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {1, Count::kAny}};

 private:
  absl::Status PlanCopies(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::PackOptions>(node);
    const Tensor& first = node.input(0);
    TWITE_REQUIRE(options.values_count() == node.num_inputs(), "values_count is ",
                  options.values_count(), ", but there are ", node.num_inputs(), " inputs");
    TWITE_ASSIGN(const int axis, ResolveAxis(options.axis(), first.rank() + 1));
    Shape shape = first.shape();
    shape.Insert(axis, node.num_inputs());
    TWITE_TRY(node.SetOutput(0, first.type(), shape));
    for (int i = 0; i < node.num_inputs(); ++i) {
      TWITE_REQUIRE(node.input(i).shape() == first.shape(), "input ", i, " has shape ",
                    node.input(i).shape(), ", but should have ", first.shape());
      Requantize(i, StridedView::FromShape(first.shape()), 0,
                 StridedView::FromShape(shape).SelectIndex(axis, i));
    }
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterConcatenations(Registry& registry) {
  registry.Add<Concatenation>(schema::BuiltinOperator_CONCATENATION);
  registry.Add<Pack>(schema::BuiltinOperator_PACK);
}

}  // namespace twite
