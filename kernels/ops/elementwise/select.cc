#include "kernels/ops/elementwise/select.h"

#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/ops/elementwise/register.h"

namespace twite {
namespace {

// SELECT does not broadcast: `condition` has one value in total, per row, or per element. Returns
// the shape with which `condition` broadcasts to `x` and `y`.
absl::StatusOr<Shape> AlignCondition(const Tensor& condition, const Tensor& x, const Tensor& y) {
  if (condition.size() == 1 && x.size() == 1 && y.size() == 1) return Shape();
  TWITE_REQUIRE(x.shape() == y.shape(), "x and y have different shapes: ", x.shape(), " and ",
                y.shape());
  if (condition.shape() == x.shape()) return x.shape();
  if (condition.rank() <= 1 && condition.size() == 1) return Shape();
  TWITE_REQUIRE(condition.rank() == 1 && x.rank() > 0 && condition.dim(0) == x.dim(0),
                "the condition has shape ", condition.shape(),
                ", but should be a scalar, have the shape ", x.shape(),
                " of x, or match its first axis");
  Shape per_row_shape = Shape::Filled(x.rank(), 1);
  per_row_shape[0] = x.dim(0);
  return per_row_shape;
}

}  // namespace

absl::Status Select::Check(Node& node) {
  const Tensor& x = node.input(1);
  const Tensor& y = node.input(2);
  TWITE_TRY(RequireType(node.input(0), DataType::kBool, "the condition"));
  TWITE_TRY(RequireType(y, x.type(), "y"));
  Shape condition = node.input(0).shape();
  if (node.code() == schema::BuiltinOperator_SELECT) {
    TWITE_ASSIGN(condition, AlignCondition(node.input(0), x, y));
  }
  TWITE_ASSIGN(Shape shape, BroadcastShapes(x.shape(), y.shape()));
  TWITE_ASSIGN(shape, BroadcastShapes(condition, shape));
  TWITE_TRY(node.SetOutput(0, x.type(), shape));
  loop_ = StridedLoop::CreateBroadcast(shape, {condition, x.shape(), y.shape()});
  return absl::OkStatus();
}

absl::Status Select::Run(Node& node) {
  DispatchBySize(node.output().element_size(), [&]<typename T>() {
    const StridedLoop::Offsets strides = loop_.row_strides();
    loop_.ForEachRow([&](const StridedLoop::Offsets& offsets) {
      T* output = node.output().data<T>() + offsets[0];
      const uint8_t* condition = node.input(0).data<uint8_t>() + offsets[1];
      const T* x = node.input(1).data<T>() + offsets[2];
      const T* y = node.input(2).data<T>() + offsets[3];
      for (int64_t i = 0; i < loop_.row_length(); ++i) {
        output[i] = condition[i * strides[1]] != 0 ? x[i * strides[2]] : y[i * strides[3]];
      }
    });
  });
  return absl::OkStatus();
}

void RegisterSelect(Registry& registry) {
  registry.Add<Select>(schema::BuiltinOperator_SELECT);
  registry.Add<Select>(schema::BuiltinOperator_SELECT_V2);
}

}  // namespace twite
