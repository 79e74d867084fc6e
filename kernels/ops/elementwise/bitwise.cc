#include <algorithm>
#include <climits>
#include <cstdint>
#include <utility>

#include "kernels/ops/elementwise/expression.h"
#include "kernels/ops/elementwise/register.h"

namespace twite {
namespace {

template <typename T>
constexpr int kBitWidth = sizeof(T) * CHAR_BIT;

// As in TensorFlow, `count` is clamped to [0, bit width - 1].
struct ShiftRight {
  template <typename T>
  T operator()(T value, T count) const {
    return static_cast<T>(value >> std::clamp<T>(count, 0, kBitWidth<T> - 1));
  }
};

// As in XLA, a `count` outside [0, bit width - 1] produces 0.
struct ShiftLeft {
  template <typename T>
  T operator()(T value, T count) const {
    if (std::cmp_less(count, 0) || std::cmp_greater_equal(count, kBitWidth<T>)) return 0;
    return static_cast<T>(static_cast<uint64_t>(value) << count);
  }
};

}  // namespace

void RegisterBitwise(Registry& registry) {
  constexpr TypeSet kBool = DataType::kBool;
  AddUnary<kBool>(registry, schema::BuiltinOperator_LOGICAL_NOT, [](bool a) { return !a; });
  AddBinary<kBool>(registry, schema::BuiltinOperator_LOGICAL_AND,
                   [](bool a, bool b) { return a && b; });
  AddBinary<kBool>(registry, schema::BuiltinOperator_LOGICAL_OR,
                   [](bool a, bool b) { return a || b; });
  AddBinary<kIntegerTypes | kBool>(registry, schema::BuiltinOperator_STABLEHLO_AND,
                                   [](auto a, auto b) { return a & b; });
  AddBinary<kIntegerTypes | kBool>(registry, schema::BuiltinOperator_BITWISE_XOR,
                                   [](auto a, auto b) { return a ^ b; });
  AddBinary<kIntegerTypes>(registry, schema::BuiltinOperator_RIGHT_SHIFT, ShiftRight());
  AddBinary<kIntegerTypes>(registry, schema::BuiltinOperator_STABLEHLO_SHIFT_LEFT, ShiftLeft());
}

}  // namespace twite
