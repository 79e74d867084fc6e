#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/common/options.h"
#include "kernels/ops/elementwise/expression.h"
#include "kernels/ops/elementwise/register.h"

namespace twite {
namespace {

// RELU and its bounded variants are the identity followed by a clamp.
struct Relu {
  absl::Status Check(const Node& node) {
    clamp = {0, Clamp::kInfinity};
    if (node.code() == schema::BuiltinOperator_RELU6) clamp = {0, 6};
    if (node.code() == schema::BuiltinOperator_RELU_0_TO_1) clamp = {0, 1};
    if (node.code() == schema::BuiltinOperator_RELU_N1_TO_1) clamp = {-1, 1};
    return absl::OkStatus();
  }

  template <typename T>
  T operator()(T x) const {
    return x;
  }

  Clamp clamp;
};

struct Prelu {
  template <typename T>
  T operator()(T x, T alpha) const {
    return x < 0 ? x * alpha : x;
  }
};

struct LeakyRelu {
  absl::Status Check(const Node& node) {
    alpha = GetBuiltinOptions<schema::LeakyReluOptions>(node).alpha();
    return absl::OkStatus();
  }

  template <typename T>
  T operator()(T x) const {
    return Prelu()(x, static_cast<T>(alpha));
  }

  float alpha = 0;
};

struct Gelu {
  absl::Status Check(const Node& node) {
    approximate = GetBuiltinOptions<schema::GeluOptions>(node).approximate();
    return absl::OkStatus();
  }

  template <typename T>
  T operator()(T x) const {
    constexpr T kSqrt2 = std::numbers::sqrt2_v<T>;
    if (!approximate) return x / 2 * std::erfc(-x / kSqrt2);
    constexpr auto kCubicCoefficient = static_cast<T>(0.044715);
    const T inner = kSqrt2 * std::numbers::inv_sqrtpi_v<T> * (x + (kCubicCoefficient * x * x * x));
    return x / 2 * (1 + std::tanh(inner));
  }

  bool approximate = false;
};

}  // namespace

void RegisterActivations(Registry& registry) {
  for (const auto code :
       {schema::BuiltinOperator_RELU, schema::BuiltinOperator_RELU6,
        schema::BuiltinOperator_RELU_0_TO_1, schema::BuiltinOperator_RELU_N1_TO_1}) {
    AddUnary<kFloatTypes | kSignedTypes>(registry, code, Relu());
  }
  AddBinary<kFloatTypes>(registry, schema::BuiltinOperator_PRELU, Prelu());
  AddUnary<kFloatTypes>(registry, schema::BuiltinOperator_LEAKY_RELU, LeakyRelu());
  AddUnary<kFloatTypes>(registry, schema::BuiltinOperator_GELU, Gelu());
  AddUnary<kFloatTypes>(registry, schema::BuiltinOperator_ELU,
                        [](auto x) { return x < 0 ? std::expm1(x) : x; });
  AddUnary<kFloatTypes>(registry, schema::BuiltinOperator_HARD_SWISH,
                        []<typename T>(T x) { return x * (std::clamp<T>(x + 3, 0, 6) / 6); });
}

}  // namespace twite
