#include "kernels/ops/fused/softplus.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/elementwise/expression.h"

namespace twite {
namespace {

struct SoftplusExpression {
  template <typename T>
  T operator()(T x, T /*one*/) const {
    return std::max(x, T{0}) + std::log1p(std::exp(-std::abs(x)));
  }
};

}  // namespace

void RegisterSoftplus(Registry& registry) {
  using Softplus = TypedExpressionOperator<2, kFloatTypes, SoftplusExpression>;
  registry.AddFused(kSoftplus, "SOFTPLUS", Softplus::kSpec, Registry::Make<Softplus>);
}

}  // namespace twite
