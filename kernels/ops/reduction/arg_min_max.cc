#include "kernels/ops/reduction/arg_min_max.h"

#include <cstdint>

#include "kernels/common/arithmetic.h"
#include "kernels/common/checks.h"
#include "kernels/ops/reduction/register.h"

namespace twite {
namespace {

template <typename T>
int64_t FindArgMinMax(const T* elements, int64_t stride, int64_t count, bool is_arg_max) {
  using Value = scalar::ComputeType<T>;
  int64_t best_index = 0;
  auto best_value = static_cast<Value>(elements[0]);
  for (int64_t i = 1; i < count; ++i) {
    const auto value = static_cast<Value>(elements[i * stride]);
    const bool is_better = is_arg_max ? value > best_value : value < best_value;
    if (is_better || (scalar::IsNan(best_value) && !scalar::IsNan(value))) {
      best_value = value;
      best_index = i;
    }
  }
  return best_index;
}

}  // namespace

absl::Status ArgMinMax::Check(Node& node) {
  const Tensor& input = node.input(0);
  if (input.is_quantized()) TWITE_TRY(RequirePerTensor(input, "the input"));
  TWITE_TRY(RequireType(node.output(), kIndexTypes, "the output"));
  TWITE_ASSIGN(const int64_t axis, ReadInteger(node.input(1), "the axis"));
  TWITE_ASSIGN(axis_, ResolveAxis(axis, input.rank()));
  Shape shape = input.shape();
  shape.Erase(axis_);
  TWITE_REQUIRE(input.dim(axis_) > 0 || shape.NumElements() == 0, "axis ", axis_,
                " is empty, but should have at least 1 element");
  return node.SetOutput(0, node.output().type(), shape);
}

absl::Status ArgMinMax::Run(Node& node) {
  const Tensor& input = node.input(0);
  const int64_t count = input.dim(axis_);
  const int64_t stride = input.shape().Product(axis_ + 1, input.rank());
  const bool is_arg_max = node.code() == schema::BuiltinOperator_ARG_MAX;
  return Dispatch<kSpec.types>(input.type(), [&]<typename T>() {
    for (int64_t i = 0; i < node.output().size(); ++i) {
      const T* first = input.data<T>() + (i / stride * stride * count) + (i % stride);
      SetIntegerAt(node.output(), i, FindArgMinMax(first, stride, count, is_arg_max));
    }
  });
}

void RegisterArgMinMax(Registry& registry) {
  registry.Add<ArgMinMax>(schema::BuiltinOperator_ARG_MAX);
  registry.Add<ArgMinMax>(schema::BuiltinOperator_ARG_MIN);
}

}  // namespace twite
