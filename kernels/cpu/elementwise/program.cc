#include "kernels/cpu/elementwise/program.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <utility>

#include "interpreter/graph/graph.h"
#include "kernels/common/enabled_types.h"
#include "kernels/common/options.h"
#include "kernels/common/packing.h"
#include "kernels/cpu/conversion.h"
#include "kernels/cpu/elementwise/conversion_lowering.h"
#include "kernels/cpu/elementwise/program_builder.h"
#include "kernels/cpu/elementwise/quantized_lowering.h"
#include "kernels/ops/elementwise/elementwise_operator.h"
#include "kernels/ops/fused/opcodes.h"

namespace twite::cpu {
namespace {

using enum schema::BuiltinOperator;

// The operators that lower to one instruction on the node's inputs.
constexpr std::pair<schema::BuiltinOperator, ElementwiseOpcode> kDirectOpcodes[] = {
    {BuiltinOperator_ABS, ElementwiseOpcode::kAbs},
    {BuiltinOperator_ADD, ElementwiseOpcode::kAdd},
    {BuiltinOperator_CEIL, ElementwiseOpcode::kCeil},
    {BuiltinOperator_COMPLEX_ABS, ElementwiseOpcode::kMagnitude},
    {BuiltinOperator_COS, ElementwiseOpcode::kCos},
    {BuiltinOperator_DIV, ElementwiseOpcode::kDivide},
    {BuiltinOperator_ELU, ElementwiseOpcode::kElu},
    {BuiltinOperator_EQUAL, ElementwiseOpcode::kEqual},
    {BuiltinOperator_EXP, ElementwiseOpcode::kExp},
    {BuiltinOperator_FLOOR, ElementwiseOpcode::kFloor},
    {BuiltinOperator_HARD_SWISH, ElementwiseOpcode::kHardSwish},
    {BuiltinOperator_IMAG, ElementwiseOpcode::kImaginary},
    {BuiltinOperator_LESS, ElementwiseOpcode::kLess},
    {BuiltinOperator_LESS_EQUAL, ElementwiseOpcode::kLessEqual},
    {BuiltinOperator_LOG, ElementwiseOpcode::kLog},
    {BuiltinOperator_LOGICAL_AND, ElementwiseOpcode::kAnd},
    {BuiltinOperator_LOGICAL_NOT, ElementwiseOpcode::kNot},
    {BuiltinOperator_LOGICAL_OR, ElementwiseOpcode::kOr},
    {BuiltinOperator_LOGISTIC, ElementwiseOpcode::kLogistic},
    {BuiltinOperator_MAXIMUM, ElementwiseOpcode::kMaximum},
    {BuiltinOperator_MINIMUM, ElementwiseOpcode::kMinimum},
    {BuiltinOperator_MUL, ElementwiseOpcode::kMultiply},
    {BuiltinOperator_NEG, ElementwiseOpcode::kNegate},
    {BuiltinOperator_NOT_EQUAL, ElementwiseOpcode::kNotEqual},
    {BuiltinOperator_PRELU, ElementwiseOpcode::kPrelu},
    {BuiltinOperator_REAL, ElementwiseOpcode::kReal},
    {BuiltinOperator_ROUND, ElementwiseOpcode::kRound},
    {BuiltinOperator_RSQRT, ElementwiseOpcode::kRsqrt},
    {BuiltinOperator_SIGN, ElementwiseOpcode::kSign},
    {BuiltinOperator_SIN, ElementwiseOpcode::kSin},
    {BuiltinOperator_SQRT, ElementwiseOpcode::kSqrt},
    {BuiltinOperator_SQUARE, ElementwiseOpcode::kMultiply},
    {BuiltinOperator_SQUARED_DIFFERENCE, ElementwiseOpcode::kSquaredDifference},
    {BuiltinOperator_STABLEHLO_ADD, ElementwiseOpcode::kAdd},
    {BuiltinOperator_STABLEHLO_MAXIMUM, ElementwiseOpcode::kMaximum},
    {BuiltinOperator_STABLEHLO_MINIMUM, ElementwiseOpcode::kMinimum},
    {BuiltinOperator_STABLEHLO_MULTIPLY, ElementwiseOpcode::kMultiply},
    {BuiltinOperator_SUB, ElementwiseOpcode::kSubtract},
    {BuiltinOperator_TANH, ElementwiseOpcode::kTanh},
    {kSoftplus, ElementwiseOpcode::kSoftplus},
};
// The operators that NodeLowering handles individually.
constexpr schema::BuiltinOperator kOtherOperators[] = {
    BuiltinOperator_ADD_N,        BuiltinOperator_CAST,    BuiltinOperator_DEQUANTIZE,
    BuiltinOperator_GELU,         BuiltinOperator_GREATER, BuiltinOperator_GREATER_EQUAL,
    BuiltinOperator_LEAKY_RELU,   BuiltinOperator_POW,     BuiltinOperator_QUANTIZE,
    BuiltinOperator_RELU,         BuiltinOperator_RELU6,   BuiltinOperator_RELU_0_TO_1,
    BuiltinOperator_RELU_N1_TO_1, BuiltinOperator_SELECT,  BuiltinOperator_SELECT_V2,
};

// Returns whether `node` is a MAXIMUM or MINIMUM that can compare quantized values directly,
// because all its tensors have the same per-tensor quantization.
bool IsQuantizedMinOrMax(const Node& node) {
  return (node.code() == BuiltinOperator_MAXIMUM || node.code() == BuiltinOperator_MINIMUM) &&
         kQuantizedTypes.contains(node.output().type()) &&
         std::all_of(node.inputs.begin(), node.inputs.end(), [&](const Tensor* input) {
           return input->type() == node.output().type() &&
                  HasSameTypeAndQuantization(*input, node.output()) &&
                  (!input->is_quantized() || input->quantization()->per_tensor());
         });
}

// Returns whether the exponent of a POW `node` is the float32 constant 2 or 3.
bool IsSquareOrCube(const Node& node) {
  Tensor& exponent = *node.inputs[1];
  return IsScalarConstant(exponent) && exponent.type() == DataType::kFloat32 &&
         node.graph().constants().Load(exponent).ok() &&
         (*exponent.data<float>() == 2 || *exponent.data<float>() == 3);
}

// Lowers nodes to instructions. The private functions return the value that holds their result.
class NodeLowering {
 public:
  // If `builds_tables` is false, lookup tables stay zero. Such a program only shows that the nodes
  // are supported, and must not run.
  explicit NodeLowering(bool builds_tables) : builds_tables_(builds_tables) {}

  ElementwiseProgramBuilder& builder() { return builder_; }

  // If `must_be_exact`, the result is rounded exactly as the reference kernel rounds it.
  absl::Status AddNode(const Node& node, bool must_be_exact = false) {
    TWITE_ASSIGN(const int value, LowerNode(node, must_be_exact));
    TWITE_REJECT_UNLESS(builder_.BindTensor(node.output(), value), "the output of type ",
                        node.output().type(),
                        " is a copy of the input; the SIMD kernel requires a conversion or an "
                        "arithmetic operation");
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<int> LowerNode(const Node& node, bool must_be_exact) {
    const schema::BuiltinOperator code = node.code();
    if (code == BuiltinOperator_SELECT || code == BuiltinOperator_SELECT_V2) {
      return LowerSelect(node);
    }
    if (IsOperatorEnabled(BuiltinOperator_CAST) && code == BuiltinOperator_CAST) {
      return EmitCast(builder_, builder_.GetValue(node.input(0)), node.output().type());
    }
    if (IsOperatorEnabled(BuiltinOperator_ADD_N) && code == BuiltinOperator_ADD_N) {
      return LowerAddN(node);
    }
    if (IsQuantized8Bit(node)) {
      if (const int source = FindLookupSource(builder_, node); source >= 0) {
        auto table = std::make_unique<ElementwiseProgram::Table>();
        if (builds_tables_) TWITE_TRY(BuildLookupTable(builder_, node, *table));
        return builder_.EmitLookup(source, std::move(table), node.output().type());
      }
      if (const auto params = must_be_exact ? std::nullopt : ComputeAddMulParams(node)) {
        const DataType type = node.output().type();
        const int a = builder_.GetValue(node.input(0));
        const int b = builder_.GetValue(node.input(1));
        return builder_.Emit(ElementwiseOpcode::kQuantizedAddMul, type, type, {a, b, a}, *params);
      }
    }
    if (IsQuantizedMinOrMax(node)) {
      return LowerOperation(node, builder_.GetValue(node.input(0)),
                            builder_.GetValue(node.input(1)));
    }
    if (IsTypeEnabled(DataType::kInt16) &&
        (code == BuiltinOperator_LOGISTIC || code == BuiltinOperator_TANH)) {
      if (const auto sigmoid = FixedPointSigmoid::Create(node.input(0), node.output())) {
        return EmitFixedPointSigmoid(builder_, node, *sigmoid);
      }
    }
    TWITE_ASSIGN(const int a, EmitInputConversion(builder_, node.input(0)));
    int b = a;
    if (node.num_inputs() > 1) {
      TWITE_ASSIGN(b, EmitInputConversion(builder_, node.input(1)));
    }
    TWITE_ASSIGN(const int result, LowerOperation(node, a, b));
    return EmitOutputConversion(builder_, result, node.op<ElementwiseOperator>().clamp(),
                                node.output());
  }

  absl::StatusOr<int> LowerSelect(const Node& node) {
    const Tensor& output = node.output();
    TWITE_REJECT_UNLESS(output.type() != DataType::kString, "output type is ", output.type(),
                        "; the SIMD kernel supports only numeric and bool types");
    Shape condition_shape = node.input(0).shape();
    // A rank-1 condition of SELECT applies to the first axis of the output.
    if (node.code() == BuiltinOperator_SELECT && condition_shape.rank() == 1) {
      while (condition_shape.rank() < output.rank()) condition_shape.push_back(1);
    }
    const int condition = builder_.GetValue(node.input(0), condition_shape);
    const int if_true = builder_.GetValue(node.input(1));
    const int if_false = builder_.GetValue(node.input(2));
    return builder_.Emit(ElementwiseOpcode::kSelect, output.type(), output.type(),
                         {condition, if_true, if_false});
  }

  absl::StatusOr<int> LowerAddN(const Node& node) {
    TWITE_REJECT_UNLESS(node.num_inputs() <= ElementwiseProgram::kMaxValues, "input count is ",
                        int64_t{node.num_inputs()}, "; the SIMD kernel supports at most ",
                        int64_t{ElementwiseProgram::kMaxValues});
    TWITE_ASSIGN(int sum, EmitInputConversion(builder_, node.input(0)));
    const DataType type = builder_.GetType(sum);
    for (int i = 1; i < node.num_inputs(); ++i) {
      TWITE_ASSIGN(const int term, EmitInputConversion(builder_, node.input(i)));
      TWITE_TRY(CheckSameType(sum, term));
      TWITE_ASSIGN(sum, builder_.Emit(ElementwiseOpcode::kAdd, type, type, {sum, term, sum}));
    }
    return EmitOutputConversion(builder_, sum, {}, node.output());
  }

  // Applies the operation of `node` to the converted inputs `a` and `b`. For a unary operator, `b`
  // equals `a`.
  absl::StatusOr<int> LowerOperation(const Node& node, int a, int b) {
    TWITE_TRY(CheckSameType(a, b));
    const DataType type = builder_.GetType(a);
    const DataType result_type = node.output().type() == DataType::kBool ? DataType::kBool
                                 : type == DataType::kComplex64          ? DataType::kFloat32
                                                                         : type;
    const auto emit = [&](ElementwiseOpcode opcode, int x, int y) {
      return builder_.Emit(opcode, type, result_type, {x, y, x});
    };
    switch (node.code()) {
      case BuiltinOperator_GREATER:
        return emit(ElementwiseOpcode::kLess, b, a);
      case BuiltinOperator_GREATER_EQUAL:
        return emit(ElementwiseOpcode::kLessEqual, b, a);
      case BuiltinOperator_GELU: {
        // For negative inputs, the result is near zero and is a difference of larger numbers.
        TWITE_TRY(CheckFloatRounding(/*magnitude=*/4, node.output()));
        const bool is_approximate = GetBuiltinOptions<schema::GeluOptions>(node).approximate();
        return emit(is_approximate ? ElementwiseOpcode::kGeluTanh : ElementwiseOpcode::kGelu, a, a);
      }
      case BuiltinOperator_LEAKY_RELU:
        return emit(ElementwiseOpcode::kPrelu, a,
                    builder_.AddLiteral(GetBuiltinOptions<schema::LeakyReluOptions>(node).alpha()));
      case BuiltinOperator_POW:
        return IsSquareOrCube(node) ? LowerSquareOrCube(node, a)
                                    : emit(ElementwiseOpcode::kPower, a, b);
      default:
        break;
    }
    for (const auto& [code, opcode] : kDirectOpcodes) {
      if (code == node.code()) return emit(opcode, a, b);
    }
    // The remaining operators only convert or clamp, which EmitOutputConversion does.
    TWITE_REJECT_UNLESS(type == DataType::kFloat32, "input is computed as ", type,
                        "; the SIMD kernel supports only float and quantized inputs");
    return a;
  }

  absl::StatusOr<int> LowerSquareOrCube(const Node& node, int base) {
    const auto multiply_by_base = [&](int value) {
      return builder_.Emit(ElementwiseOpcode::kMultiply, DataType::kFloat32, DataType::kFloat32,
                           {value, base, base});
    };
    TWITE_ASSIGN(const int square, multiply_by_base(base));
    return *node.input(1).data<float>() == 2 ? square : multiply_by_base(square);
  }

  absl::Status CheckSameType(int a, int b) const {
    TWITE_REJECT_UNLESS(builder_.GetType(a) == builder_.GetType(b), "the inputs are computed as ",
                        builder_.GetType(a), " and ", builder_.GetType(b),
                        "; the SIMD kernel requires the same type");
    return absl::OkStatus();
  }

  bool builds_tables_;
  ElementwiseProgramBuilder builder_;
};

}  // namespace

absl::StatusOr<ElementwiseProgram> ElementwiseProgram::Compile(absl::Span<const Node* const> nodes,
                                                               absl::Span<Tensor* const> outputs) {
  NodeLowering lowering(/*builds_tables=*/true);
  for (const Node* node : nodes) {
    // A consumer in the group can amplify an error of one quantization step. The exception is an
    // ADD after a MUL, as in batch normalization, where the error stays about one step.
    const bool must_be_exact = std::any_of(nodes.begin(), nodes.end(), [&](const Node* other) {
      const bool is_add_after_mul =
          node->code() == BuiltinOperator_MUL && other->code() == BuiltinOperator_ADD;
      return !is_add_after_mul && std::ranges::count(other->inputs, &node->output()) > 0;
    });
    TWITE_TRY(lowering.AddNode(*node, must_be_exact));
  }
  return lowering.builder().Build(outputs);
}

bool ElementwiseProgram::SupportsNode(const Node& node) {
  const absl::Span<const schema::BuiltinOperator> operators = GetSupportedOperators();
  NodeLowering lowering(/*builds_tables=*/false);
  return std::find(operators.begin(), operators.end(), node.code()) != operators.end() &&
         lowering.AddNode(node).ok() && lowering.builder().value_count() <= kMaxValues / kMaxNodes;
}

absl::Span<const schema::BuiltinOperator> ElementwiseProgram::GetSupportedOperators() {
  static constexpr auto kOperators = [] {
    std::array<schema::BuiltinOperator, std::size(kDirectOpcodes) + std::size(kOtherOperators)>
        operators = {};
    auto* next =
        std::copy(std::begin(kOtherOperators), std::end(kOtherOperators), operators.begin());
    for (const auto& entry : kDirectOpcodes) *next++ = entry.first;
    return operators;
  }();
  return kOperators;
}

}  // namespace twite::cpu
