// Elementwise micro-kernels. Each computes an array from the corresponding elements of up to three
// operands.
#ifndef TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_ELEMENTWISE_H_
#define TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_ELEMENTWISE_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "twite/data_type.h"
#include "twite/schema/model_generated.h"
#include "twite/trimming.h"

namespace twite::cpu {

// The size of the widest vector of any target, in bytes.
inline constexpr int64_t kVectorBytes = 64;

// In the comments below, a, b and c are the operands, and p0 to p6 are ElementwiseParams::values.
enum class ElementwiseOpcode : uint8_t {
  // These support float32, int32 and int64. kMaximum and kMinimum also support int8, uint8 and
  // int16.
  kAdd,
  kSubtract,
  kMultiply,
  kMaximum,
  kMinimum,
  kNegate,
  kAbs,
  kSign,
  kSquaredDifference,

  // Comparisons support float32, int32 and int64, and produce bool.
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,

  // These support float32.
  kDivide,
  kPower,
  kPrelu,
  kClamp,  // Clamps a to [p0, p1].
  kSqrt,
  kRsqrt,
  kExp,
  kLog,
  kSoftplus,
  kSin,
  kCos,
  kFloor,
  kCeil,
  kRound,
  kLogistic,
  kMulSigmoid,  // Computes a * sigmoid(b).
  kTanh,
  kElu,
  kGelu,
  kGeluTanh,
  kHardSwish,

  // These support bool.
  kAnd,
  kOr,
  kNot,

  // These support complex64 and produce float32.
  kMagnitude,
  kReal,
  kImaginary,

  // Computes a ? b : c, where a is bool. It supports every type of 1, 2, 4 or 8 bytes.
  kSelect,

  // For these conversions, the type argument of FindElementwiseMicrokernel is the input type.
  kToFloat,  // Computes (a - p1) * p0. For float16, it ignores the parameters.
  kToInt32,  // Converts as CAST does.

  // For these conversions, the type argument is the output type.
  kFromFloat,  // Computes round(a / p0) + p1, clamped to [p2, p3].
  kFromInt32,  // Converts as CAST does.

  // These convert as CAST does. The type argument is int64, or float16 for kToHalf.
  kInt64ToFloat,
  kFloatToInt64,
  kToHalf,

  // These support int16 and match FixedPointSigmoid: p0 is its multiplier, p1 is its shift, and
  // ElementwiseParams::table points to its knots.
  kFixedLogistic,
  kFixedTanh,

  // These support int8 and uint8.
  kLookUp,           // Computes table[a].
  kQuantizedAddMul,  // Computes round(clamp(a * p0 + b * p1 + a * b * p2 + p3, p4, p5)) + p6.
};

// The argument of kFixedLogistic and kFixedTanh is a fixed-point index into the table. It has
// kSigmoidFractionBits fractional bits, and saturates below kSigmoidArgumentLimit.
inline constexpr int kSigmoidFractionBits = 9;
inline constexpr int64_t kSigmoidArgumentLimit = 255 << kSigmoidFractionBits;

// Returns false if a selective build has no operator that uses the micro-kernels of `op`.
[[gnu::always_inline]] constexpr bool IsOpcodeEnabled(ElementwiseOpcode op) {
  using enum schema::BuiltinOperator;
  switch (op) {
    case ElementwiseOpcode::kSign:
      return IsOperatorEnabled(BuiltinOperator_SIGN);
    case ElementwiseOpcode::kPower:
      return IsOperatorEnabled(BuiltinOperator_POW);
    case ElementwiseOpcode::kExp:
      return IsOperatorEnabled(BuiltinOperator_EXP);
    case ElementwiseOpcode::kLog:
      return IsOperatorEnabled(BuiltinOperator_LOG);
    case ElementwiseOpcode::kSoftplus:
      return IsOperatorEnabled(BuiltinOperator_EXP) && IsOperatorEnabled(BuiltinOperator_LOG);
    case ElementwiseOpcode::kSin:
      return IsOperatorEnabled(BuiltinOperator_SIN);
    case ElementwiseOpcode::kCos:
      return IsOperatorEnabled(BuiltinOperator_COS);
    case ElementwiseOpcode::kElu:
      return IsOperatorEnabled(BuiltinOperator_ELU);
    case ElementwiseOpcode::kGelu:
    case ElementwiseOpcode::kGeluTanh:
      return IsOperatorEnabled(BuiltinOperator_GELU);
    case ElementwiseOpcode::kMagnitude:
      return IsOperatorEnabled(BuiltinOperator_COMPLEX_ABS);
    case ElementwiseOpcode::kSelect:
      return IsOperatorEnabled(BuiltinOperator_SELECT) ||
             IsOperatorEnabled(BuiltinOperator_SELECT_V2);
    case ElementwiseOpcode::kToInt32:
    case ElementwiseOpcode::kFromInt32:
      return IsOperatorEnabled(BuiltinOperator_CAST);
    case ElementwiseOpcode::kFixedLogistic:
      return IsOperatorEnabled(BuiltinOperator_LOGISTIC);
    case ElementwiseOpcode::kFixedTanh:
      return IsOperatorEnabled(BuiltinOperator_TANH);
    default:
      return true;
  }
}

// An input of a micro-kernel. Element i is at index `i & index_mask` of `data`.
struct ElementwiseOperand {
  static constexpr int64_t kArray = -1;
  static constexpr int64_t kBroadcast = 0;

  const void* data = nullptr;
  // With kBroadcast, `data` must hold kVectorBytes bytes of equal elements.
  int64_t index_mask = kArray;
};

struct ElementwiseParams {
  std::array<float, 7> values = {};
  const uint8_t* table = nullptr;  // A lookup table with 256 entries.
};

// Computes `count` elements. `output` may alias an operand that has the same element size.
using ElementwiseMicrokernel = void (*)(const ElementwiseOperand& a, const ElementwiseOperand& b,
                                        const ElementwiseOperand& c,
                                        const ElementwiseParams& params, void* output,
                                        int64_t count);

// Returns null if the current target has no micro-kernel for `op` and `type`.
ElementwiseMicrokernel FindElementwiseMicrokernel(ElementwiseOpcode op, DataType type);

// Runs a micro-kernel that has one operand on `count` contiguous elements.
inline void RunUnaryMicrokernel(ElementwiseMicrokernel microkernel, const ElementwiseParams& params,
                                const void* input, void* output, int64_t count) {
  const ElementwiseOperand operand = {input};
  microkernel(operand, operand, operand, params, output, count);
}

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_ELEMENTWISE_H_
