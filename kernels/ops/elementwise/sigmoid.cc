// LOGISTIC and TANH are computed in float, except with the standard int16 quantization.
#include <cmath>

#include "kernels/ops/elementwise/expression.h"
#include "kernels/ops/elementwise/fixed_point_sigmoid.h"

#include "kernels/ops/elementwise/register.h"

namespace twite {
namespace {

struct Logistic {
  template <typename T>
  T operator()(T x) const {
    return 1 / (1 + std::exp(-x));
  }
};

struct Tanh {
  template <typename T>
  T operator()(T x) const {
    return std::tanh(x);
  }
};

template <typename Function, auto kFixedPointFunction>
class Sigmoid final : public TypedExpressionOperator<1, kFloatTypes, Function> {
  absl::Status Compute(const StridedLoop& loop, ElementwiseOperator::Inputs inputs,
                       Tensor& output) const override {
    const auto fixed_point = FixedPointSigmoid::Create(*inputs[0], output);
    if (!fixed_point.has_value()) return ExpressionOperator::Compute(loop, inputs, output);
    (*fixed_point.*kFixedPointFunction)(*inputs[0], output);
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterSigmoids(Registry& registry) {
  registry.Add<Sigmoid<Logistic, &FixedPointSigmoid::ApplyLogistic>>(
      schema::BuiltinOperator_LOGISTIC);
  registry.Add<Sigmoid<Tanh, &FixedPointSigmoid::ApplyTanh>>(schema::BuiltinOperator_TANH);
}

}  // namespace twite
