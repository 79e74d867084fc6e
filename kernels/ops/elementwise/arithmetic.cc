#include "kernels/common/arithmetic.h"

#include <cmath>
#include <type_traits>

#include "kernels/common/options.h"
#include "kernels/ops/elementwise/expression.h"
#include "kernels/ops/elementwise/register.h"

namespace twite {
namespace {

// Applies `Operation` and then the fused activation in the node's options.
template <typename Operation, typename Options>
struct WithActivation : Operation {
  absl::Status Check(const Node& node) {
    TWITE_ASSIGN(
        clamp, Clamp::FromActivation(GetBuiltinOptions<Options>(node).fused_activation_function()));
    return absl::OkStatus();
  }

  Clamp clamp;
};

// Applies the division `Operation`, and returns an error if an integer divisor is zero.
template <typename Operation>
struct CheckedDivision {
  template <typename T>
  auto operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      if (b == 0) return absl::StatusOr<T>(Invalid("an integer is divided by zero"));
      return absl::StatusOr<T>(Operation()(a, b));
    } else {
      return Operation()(a, b);
    }
  }
};

// Dividing the minimum integer by -1 would trap, so that divisor is handled separately.
template <typename T>
bool IsMinusOne(T value) {
  return scalar::IsNegative(value) && value == static_cast<T>(-1);
}

struct Quotient {
  template <typename T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      if (IsMinusOne(b)) return scalar::Negate(a);
    }
    return static_cast<T>(a / b);
  }
};

double ComputeRemainder(double a, double b) { return std::fmod(a, b); }

// Computes the same result as std::fmod, but faster. Each intermediate value is exact in double
// while the quotient is below 2^28.
float ComputeRemainder(float a, float b) {
  const double quotient = double{a} / b;
  if (!(std::abs(quotient) < 0x1p28) || std::isinf(b)) return std::fmod(a, b);
  const auto truncated = static_cast<double>(static_cast<int32_t>(quotient));
  return std::copysign(static_cast<float>(a - (truncated * b)), a);
}

// Computes the remainder that has the sign of the divisor.
struct FlooredRemainder {
  template <typename T>
  T operator()(T a, T b) const {
    T remainder;
    if constexpr (std::is_integral_v<T>) {
      remainder = IsMinusOne(b) ? T{0} : static_cast<T>(a % b);
    } else {
      remainder = ComputeRemainder(a, b);
    }
    const bool signs_differ = scalar::IsNegative(remainder) != scalar::IsNegative(b);
    return remainder != 0 && signs_differ ? static_cast<T>(remainder + b) : remainder;
  }
};

struct FlooredQuotient {
  template <typename T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      const T quotient = Quotient()(a, b);
      const bool is_exact = scalar::Multiply()(quotient, b) == a;
      const bool signs_differ = scalar::IsNegative(a) != scalar::IsNegative(b);
      return !is_exact && signs_differ ? static_cast<T>(quotient - 1) : quotient;
    } else {
      // In float, a quotient just below an integer could round up to that integer.
      return static_cast<T>(std::floor(static_cast<double>(a) / b));
    }
  }
};

template <typename T>
absl::StatusOr<T> ComputeIntegerPower(T base, T exponent) {
  TWITE_REQUIRE(!scalar::IsNegative(exponent), "an integer is raised to the negative power ",
                +exponent);
  T power = 1;
  for (; exponent != 0; exponent /= 2) {
    // This selects `base` or 1 as the factor without a branch.
    const T factor =
        scalar::Add()(T{1}, static_cast<T>(scalar::Subtract()(base, T{1}) & -(exponent & 1)));
    power = scalar::Multiply()(power, factor);
    base = scalar::Multiply()(base, base);
  }
  return power;
}

// Registers `code` and its StableHLO equivalent, which has no options and therefore no activation.
template <TypeSet kTypes, typename Expression>
void AddBinaryWithStablehlo(Registry& registry, schema::BuiltinOperator code,
                            schema::BuiltinOperator stablehlo_code, Expression expression) {
  AddBinary<kTypes | DataType::kBool>(registry, code, expression);
  AddBinary<kTypes | DataType::kBool>(registry, stablehlo_code, expression);
}

}  // namespace

void RegisterArithmetic(Registry& registry) {
  constexpr TypeSet kArithmeticTypes = kNumberTypes | kComplexTypes;
  AddBinaryWithStablehlo<kArithmeticTypes>(registry, schema::BuiltinOperator_ADD,
                                           schema::BuiltinOperator_STABLEHLO_ADD,
                                           WithActivation<scalar::Add, schema::AddOptions>());
  AddBinaryWithStablehlo<kArithmeticTypes>(registry, schema::BuiltinOperator_MUL,
                                           schema::BuiltinOperator_STABLEHLO_MULTIPLY,
                                           WithActivation<scalar::Multiply, schema::MulOptions>());
  AddBinaryWithStablehlo<kNumberTypes>(registry, schema::BuiltinOperator_MAXIMUM,
                                       schema::BuiltinOperator_STABLEHLO_MAXIMUM,
                                       scalar::Maximum());
  AddBinaryWithStablehlo<kNumberTypes>(registry, schema::BuiltinOperator_MINIMUM,
                                       schema::BuiltinOperator_STABLEHLO_MINIMUM,
                                       scalar::Minimum());
  AddBinary<kArithmeticTypes>(registry, schema::BuiltinOperator_SUB,
                              WithActivation<scalar::Subtract, schema::SubOptions>());
  AddBinary<kArithmeticTypes>(registry, schema::BuiltinOperator_DIV,
                              WithActivation<CheckedDivision<Quotient>, schema::DivOptions>());
  AddBinary<kNumberTypes>(registry, schema::BuiltinOperator_FLOOR_DIV,
                          CheckedDivision<FlooredQuotient>());
  AddBinary<kNumberTypes>(registry, schema::BuiltinOperator_FLOOR_MOD,
                          CheckedDivision<FlooredRemainder>());
  AddBinary<kFloatTypes | kSignedTypes>(registry, schema::BuiltinOperator_SQUARED_DIFFERENCE,
                                        [](auto a, auto b) {
                                          const auto difference = scalar::Subtract()(a, b);
                                          return scalar::Multiply()(difference, difference);
                                        });
  AddBinary<kFloatTypes | kIndexTypes>(registry, schema::BuiltinOperator_POW, [](auto a, auto b) {
    if constexpr (std::is_integral_v<decltype(a)>) {
      return ComputeIntegerPower(a, b);
    } else {
      return std::pow(a, b);
    }
  });
  AddBinary<kFloatTypes>(registry, schema::BuiltinOperator_ATAN2,
                         [](auto y, auto x) { return std::atan2(y, x); });
}

}  // namespace twite
