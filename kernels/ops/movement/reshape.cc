// Operators that change the shape and preserve the order of the elements.
#include <algorithm>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

int64_t MultiplyNonzeroDimensions(Shape shape) {
  std::replace(shape.begin(), shape.end(), int64_t{0}, int64_t{1});
  return shape.NumElements();
}

// Infers the dimension that is -1 in `requested`, if there is one.
absl::StatusOr<Shape> ResolveShape(const Shape& requested, const Tensor& input) {
  Shape shape = requested;
  int64_t* unknown = nullptr;
  for (int64_t& dimension : shape) {
    TWITE_REQUIRE(dimension >= -1, "the new shape ", requested, " has a dimension below -1");
    if (dimension != -1) continue;
    TWITE_REQUIRE(unknown == nullptr, "the new shape ", requested, " has more than one -1");
    unknown = &dimension;
    dimension = 1;
  }
  if (unknown != nullptr) {
    // If both shapes are empty, any length is consistent, so the nonzero dimensions determine it.
    const int64_t known_size = shape.NumElements();
    *unknown = known_size != 0
                   ? input.size() / known_size
                   : MultiplyNonzeroDimensions(input.shape()) / MultiplyNonzeroDimensions(shape);
  }
  TWITE_REQUIRE(shape.NumElements() == input.size(), "the new shape ", requested, " cannot hold ",
                input.size(), " elements");
  return shape;
}

class Reshape final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {1, 2}, .shape_inputs = {1}};

 private:
  static absl::StatusOr<Shape> ReadRequestedShape(const Node& node) {
    // Older converters store a placeholder in input 1, and the shape in the options.
    const Tensor* tensor = node.optional_input(1);
    if (tensor != nullptr && tensor->rank() == 1 && kIndexTypes.contains(tensor->type())) {
      return ReadIntegers(*tensor, "the new shape");
    }
    const auto new_shape = GetView(GetBuiltinOptions<schema::ReshapeOptions>(node).new_shape());
    TWITE_REQUIRE(new_shape.size() <= kMaxRank, "the new shape has rank ", new_shape.size(),
                  ", which is above the limit of ", kMaxRank);
    // Older converters also encode the shape of a scalar as [0].
    if (new_shape.size() == 1 && new_shape[0] == 0 && node.input(0).size() != 0) return Shape();
    return Shape(new_shape.begin(), new_shape.end());
  }

  absl::Status PlanCopies(Node& node) override {
    TWITE_ASSIGN(const Shape requested, ReadRequestedShape(node));
    TWITE_ASSIGN(const Shape shape, ResolveShape(requested, node.input(0)));
    return PlanReshape(node, shape);
  }
};

class Squeeze final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    const auto axes = GetView(GetBuiltinOptions<schema::SqueezeOptions>(node).squeeze_dims());
    Shape is_listed = Shape::Filled(input.rank(), axes.empty() ? 1 : 0);
    for (const int32_t entry : axes) {
      TWITE_ASSIGN(const int axis, ResolveAxis(entry, input.rank()));
      TWITE_REQUIRE(input.dim(axis) == 1, "axis ", axis, " has length ", input.dim(axis),
                    ", but only a length of 1 can be squeezed");
      is_listed[axis] = 1;
    }
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (is_listed[axis] == 0 || input.dim(axis) != 1) shape.push_back(input.dim(axis));
    }
    return PlanReshape(node, shape);
  }
};

class ExpandDims final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .shape_inputs = {1}};

 private:
  absl::Status PlanCopies(Node& node) override {
    Shape shape = node.input(0).shape();
    TWITE_ASSIGN(const int64_t entry, ReadInteger(node.input(1), "the axis"));
    TWITE_ASSIGN(const int axis, ResolveAxis(entry, shape.rank() + 1));
    const StridedView view = StridedView::FromShape(shape);
    Requantize(0, view, 0, view);
    shape.Insert(axis, 1);
    return node.SetOutput(0, node.input(0).type(), shape);
  }
};

// Sparse constants are decoded to dense tensors before any operator reads them.
class Densify final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {};

 private:
  absl::Status PlanCopies(Node& node) override { return PlanReshape(node, node.input(0).shape()); }
};

}  // namespace

void RegisterReshapes(Registry& registry) {
  registry.Add<Reshape>(schema::BuiltinOperator_RESHAPE);
  registry.Add<Squeeze>(schema::BuiltinOperator_SQUEEZE);
  registry.Add<ExpandDims>(schema::BuiltinOperator_EXPAND_DIMS);
  registry.Add<Densify>(schema::BuiltinOperator_DENSIFY);
}

}  // namespace twite
