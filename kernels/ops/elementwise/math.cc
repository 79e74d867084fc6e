#include <cmath>
#include <complex>
#include <type_traits>

#include "kernels/common/arithmetic.h"
#include "kernels/ops/elementwise/expression.h"
#include "kernels/ops/elementwise/register.h"

namespace twite {
namespace {

void RegisterSignedMath(Registry& registry) {
  constexpr TypeSet kTypes = kFloatTypes | kSignedTypes;
  AddUnary<kTypes>(registry, schema::BuiltinOperator_NEG, [](auto x) { return scalar::Negate(x); });
  AddUnary<kTypes>(registry, schema::BuiltinOperator_ABS, []<typename T>(T x) {
    if constexpr (std::is_integral_v<T>) {
      return x < 0 ? scalar::Negate(x) : x;
    } else {
      return std::abs(x);
    }
  });
  AddUnary<kTypes>(registry, schema::BuiltinOperator_SIGN, []<typename T>(T x) {
    if (x > 0) return T{1};
    return x < 0 ? T{-1} : x;  // Signed zeros and NaN are returned unchanged.
  });
  AddUnary<kTypes>(registry, schema::BuiltinOperator_SQUARE,
                   [](auto x) { return scalar::Multiply()(x, x); });
}

void RegisterFloatMath(Registry& registry) {
  const auto add = [&](schema::BuiltinOperator code, auto expression) {
    AddUnary<kFloatTypes>(registry, code, expression);
  };
  add(schema::BuiltinOperator_SQRT, [](auto x) { return std::sqrt(x); });
  add(schema::BuiltinOperator_RSQRT, [](auto x) { return 1 / std::sqrt(x); });
  add(schema::BuiltinOperator_EXP, [](auto x) { return std::exp(x); });
  add(schema::BuiltinOperator_LOG, [](auto x) { return std::log(x); });
  add(schema::BuiltinOperator_SIN, [](auto x) { return std::sin(x); });
  add(schema::BuiltinOperator_COS, [](auto x) { return std::cos(x); });
  add(schema::BuiltinOperator_FLOOR, [](auto x) { return std::floor(x); });
  add(schema::BuiltinOperator_CEIL, [](auto x) { return std::ceil(x); });
  // ROUND rounds ties to even.
  add(schema::BuiltinOperator_ROUND, [](auto x) { return std::rint(x); });
}

void RegisterComplexMath(Registry& registry) {
  AddUnary<kComplexTypes>(registry, schema::BuiltinOperator_REAL, [](auto z) { return z.real(); });
  AddUnary<kComplexTypes>(registry, schema::BuiltinOperator_IMAG, [](auto z) { return z.imag(); });
  AddUnary<kComplexTypes>(registry, schema::BuiltinOperator_COMPLEX_ABS,
                          [](auto z) { return std::abs(z); });
}

}  // namespace

void RegisterMath(Registry& registry) {
  RegisterSignedMath(registry);
  RegisterFloatMath(registry);
  RegisterComplexMath(registry);
}

}  // namespace twite
