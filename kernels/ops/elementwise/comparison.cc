#include "kernels/ops/elementwise/expression.h"
#include "kernels/ops/elementwise/register.h"

namespace twite {

void RegisterComparisons(Registry& registry) {
  constexpr TypeSet kEquatable = kNumberTypes | kComplexTypes | DataType::kBool | DataType::kString;
  AddBinary<kEquatable>(registry, schema::BuiltinOperator_EQUAL,
                        [](auto a, auto b) { return a == b; });
  AddBinary<kEquatable>(registry, schema::BuiltinOperator_NOT_EQUAL,
                        [](auto a, auto b) { return a != b; });
  AddBinary<kNumberTypes>(registry, schema::BuiltinOperator_LESS,
                          [](auto a, auto b) { return a < b; });
  AddBinary<kNumberTypes>(registry, schema::BuiltinOperator_GREATER,
                          [](auto a, auto b) { return a > b; });
  AddBinary<kNumberTypes>(registry, schema::BuiltinOperator_LESS_EQUAL,
                          [](auto a, auto b) { return a <= b; });
  AddBinary<kNumberTypes>(registry, schema::BuiltinOperator_GREATER_EQUAL,
                          [](auto a, auto b) { return a >= b; });
}

}  // namespace twite
