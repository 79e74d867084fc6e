// An elementwise operator is defined by a set of types and a scalar expression:
//
//   AddBinary<kNumberTypes>(registry, schema::BuiltinOperator_LESS,
//                           [](auto a, auto b) { return a < b; });
//
// The expression is instantiated for the listed types. If they include float32, then float16,
// bfloat16 and quantized tensors are also supported, by conversion to float. The operands have the
// same type, and they are broadcast.
//
// The output has the type that the expression returns, except that integers keep their own width.
// An expression that rejects some values returns an absl::StatusOr.
//
// The expression may be a struct instead of a lambda, with any of these members:
//   absl::Status Check(const Node&);   // Reads options and performs additional checks.
//   Clamp clamp;                       // Holds a fused activation, which Check sets.
//   using Output = int32_t;            // Fixes the output type for all operand types.
#ifndef TWITE_KERNELS_OPS_ELEMENTWISE_EXPRESSION_H_
#define TWITE_KERNELS_OPS_ELEMENTWISE_EXPRESSION_H_

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/common/float_view.h"
#include "kernels/ops/elementwise/elementwise_operator.h"
#include "twite/registry.h"

namespace twite {

// The part of an expression operator that is independent of the expression.
class ExpressionOperator : public ElementwiseOperator {
 protected:
  // One row of elements of the type that the expression is instantiated for. The output is
  // contiguous.
  struct Row {
    std::array<const void*, 2> inputs;
    std::array<int64_t, 2> strides;
    void* output;
    int64_t length;
  };

  struct Binding {
    absl::Status (*compute)(const ExpressionOperator& op, const Row& row);
    DataType result_type;
  };

  absl::StatusOr<DataType> Prepare(const Node& node) override;
  absl::Status Compute(const StridedLoop& loop, Inputs inputs, Tensor& output) const override;

  // Binds the expression to operands of `type`. Returns an error if it does not support `type`.
  virtual absl::StatusOr<Binding> Bind(const Node& node, DataType type) = 0;

 private:
  absl::Status ComputeRowInFloat(const StridedLoop& loop, const StridedLoop::Offsets& offsets,
                                 Inputs inputs, Tensor& output) const;

  Binding binding_ = {};
  bool computes_in_float_ = false;
};

template <int kArity, TypeSet kTypes, typename Expression>
class TypedExpressionOperator : public ExpressionOperator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = kArity,
      .types = kTypes.contains(DataType::kFloat32) ? kTypes | kFloatComputeTypes : kTypes};

 private:
  template <typename T>
  static auto Apply(const Expression& expression, const Row& row, int64_t i) {
    const T& a = static_cast<const T*>(row.inputs[0])[kArity == 1 ? i : i * row.strides[0]];
    if constexpr (kArity == 1) {
      return expression(a);
    } else {
      return expression(a, static_cast<const T*>(row.inputs[1])[i * row.strides[1]]);
    }
  }

  template <typename Returned>
  struct Unwrap : std::type_identity<Returned> {};
  template <typename Value>
  struct Unwrap<absl::StatusOr<Value>> : std::type_identity<Value> {};

  template <typename T>
  using Returned = decltype(Apply<T>(std::declval<Expression>(), Row(), 0));
  template <typename T>
  using Value = typename Unwrap<Returned<T>>::type;

  static constexpr bool kHasFixedOutputType = requires { typename Expression::Output; };
  // Integer promotion of narrow operands must not change the output type.
  template <typename T>
  using Result =
      std::conditional_t<std::is_same_v<Value<T>, int> && !kHasFixedOutputType, T, Value<T>>;

  template <typename T>
  static absl::Status ComputeRow(const ExpressionOperator& op, const Row& shared_row) {
    // Stores to the output cannot alias these local copies.
    const Expression expression = static_cast<const TypedExpressionOperator&>(op).expression_;
    const Row row = shared_row;
    auto* output = static_cast<Result<T>*>(row.output);
    for (int64_t i = 0; i < row.length; ++i) {
      if constexpr (std::is_same_v<Returned<T>, Value<T>>) {
        output[i] = static_cast<Result<T>>(Apply<T>(expression, row, i));
      } else {
        TWITE_ASSIGN(const Value<T> value, Apply<T>(expression, row, i));
        output[i] = static_cast<Result<T>>(value);
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Binding> Bind(const Node& node, DataType type) override {
    if constexpr (requires { expression_.Check(node); }) TWITE_TRY(expression_.Check(node));
    if constexpr (requires { expression_.clamp; }) set_clamp(expression_.clamp);
    TWITE_REQUIRE(kTypes.contains(type), "input 0 is ", type, " without a scale");
    Binding binding = {};
    TWITE_TRY(Dispatch<kTypes - kHalfTypes>(type, [&]<typename T>() {
      binding = {&ComputeRow<T>, kDataTypeOf<Result<T>>};
    }));
    return binding;
  }

  Expression expression_;
};

template <TypeSet kTypes, typename Expression>
void AddUnary(Registry& registry, schema::BuiltinOperator code, Expression /*expression*/) {
  registry.Add<TypedExpressionOperator<1, kTypes, Expression>>(code);
}

template <TypeSet kTypes, typename Expression>
void AddBinary(Registry& registry, schema::BuiltinOperator code, Expression /*expression*/) {
  registry.Add<TypedExpressionOperator<2, kTypes, Expression>>(code);
}

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_ELEMENTWISE_EXPRESSION_H_
