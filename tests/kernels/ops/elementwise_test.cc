// Tests for arithmetic, comparison, select, cast and quantization operators.
#include <gtest/gtest.h>

#include <cstdint>

#include "twite/op_case.h"

namespace twite::test {
namespace {

TEST(ElementwiseTest, BroadcastsAtRank8) {
  const TestTensor a = F32({2, 1, 1, 1, 1, 1, 1, 2}, {1, 2, 3, 4});
  const TestTensor b = F32({2, 1, 1, 1, 1}, {2, 3});
  const Shape shape = {2, 1, 1, 2, 1, 1, 1, 2};
  ExpectOp({.op = BuiltinOperator_SUB,
            .inputs = {a, b},
            .outputs = {F32(shape, {-1, 0, -2, -1, 1, 2, 0, 1})}});
  ExpectOp({.op = BuiltinOperator_LESS,
            .inputs = {a, b},
            .outputs = {Bool(shape, {1, 0, 1, 1, 0, 0, 0, 0})}});
  ExpectOp({.op = BuiltinOperator_ADD,
            .inputs = {F32({2}), F32({3})},
            .error = "shapes [2] and [3] do not broadcast"});
}

TEST(ElementwiseTest, SupportsEveryNumericType) {
  for (const DataType type : TypesIn(kNumberTypes)) {
    SCOPED_TRACE(Name(type));
    ExpectOp({.op = BuiltinOperator_MUL,
              .options = "MulOptions {fused_activation_function: RELU6}",
              .inputs = {I32({3}, {0, 2, 4}).As(type), I32({}, {2}).As(type)},
              .outputs = {I32({3}, {0, 4, 6}).As(type)}});
  }
  ExpectOp({.op = BuiltinOperator_ADD, .inputs = {F32({2}), I32({2})}, .error = "different types"});
}

TEST(ElementwiseTest, FollowsIeee754) {
  const TestTensor x = F32({6}, {kNaN, kInf, -kInf, 0, 1e30, -1e30});
  const auto expect = [&](BuiltinOperator op, const Values& values) {
    SCOPED_TRACE(EnumNameBuiltinOperator(op));
    ExpectOp({.op = op, .inputs = {x}, .outputs = {F32({6}, values)}});
  };
  expect(BuiltinOperator_EXP, {kNaN, kInf, 0, 1, kInf, 0});
  expect(BuiltinOperator_LOG, {kNaN, kInf, kNaN, -kInf, 69.07755, kNaN});
  expect(BuiltinOperator_LOGISTIC, {kNaN, 1, 0, 0.5, 1, 0});
  expect(BuiltinOperator_TANH, {kNaN, 1, -1, 0, 1, -1});
  expect(BuiltinOperator_RSQRT, {kNaN, 0, kNaN, kInf, 1e-15, kNaN});
  expect(BuiltinOperator_RELU6, {kNaN, 6, 0, 0, 6, 0});
  expect(BuiltinOperator_ELU, {kNaN, kInf, -1, 0, 1e30, -1});
  expect(BuiltinOperator_SIGN, {kNaN, 1, -1, 0, 1, -1});
  ExpectOp({.op = BuiltinOperator_DIV,
            .inputs = {x, F32({}, {0})},
            .outputs = {F32({6}, {kNaN, kInf, -kInf, kNaN, kInf, -kInf})}});
  ExpectOp({.op = BuiltinOperator_MAXIMUM,
            .inputs = {F32({2}, {kNaN, 1}), F32({2}, {1, kNaN})},
            .outputs = {F32({2}, {kNaN, kNaN})}});
  ExpectOp({.op = BuiltinOperator_NOT_EQUAL,
            .inputs = {x, x},
            .outputs = {Bool({6}, {1, 0, 0, 0, 0, 0})}});
}

TEST(ElementwiseTest, DividesIntegersWithoutTrapping) {
  const TestTensor a = I32({3}, {INT32_MIN, -7, 7});
  const TestTensor b = I32({3}, {-1, 2, -2});
  ExpectOp({.op = BuiltinOperator_FLOOR_DIV,
            .inputs = {a, b},
            .outputs = {I32({3}, {INT32_MIN, -4, -4})}});
  ExpectOp({.op = BuiltinOperator_FLOOR_MOD, .inputs = {a, b}, .outputs = {I32({3}, {0, 1, -1})}});
  ExpectOp({.op = BuiltinOperator_FLOOR_MOD,
            .inputs = {F32({4}, {-7.5, 0x1p27, 0x1p40, 1}), F32({4}, {2, 3, 7, 0})},
            .outputs = {F32({4}, {0.5, 2, 2, kNaN})}});
  ExpectOp({.op = BuiltinOperator_DIV,
            .inputs = {a, I32({3}, {1, 0, 1})},
            .error = "divided by zero",
            .then = {{.inputs = {a, b}, .outputs = {I32({3}, {INT32_MIN, -3, -3})}}}});
  ExpectOp({.op = BuiltinOperator_POW,
            .inputs = {I32({}, {2}), I32({}, {-1})},
            .error = "negative power -1"});
}

TEST(ElementwiseTest, DefinesOutOfRangeShiftCounts) {
  const TestTensor counts = I32({3}, {-1, 1, 40});
  ExpectOp({.op = BuiltinOperator_RIGHT_SHIFT,
            .inputs = {I32({}, {-8}), counts},
            .outputs = {I32({3}, {-8, -4, -1})}});
  ExpectOp({.op = BuiltinOperator_STABLEHLO_SHIFT_LEFT,
            .inputs = {I32({}, {-8}), counts},
            .outputs = {I32({3}, {0, -16, 0})}});
}

TEST(ElementwiseTest, SupportsAnyQuantizationAndSaturates) {
  ExpectOp(
      {.op = BuiltinOperator_ADD,
       .inputs = {I8({3}, {100, -100, 3}).Quantized(1000, 3), I8({3}, {0, 0, 8}).Quantized(0.25)},
       .outputs = {I8({3}, {127, -128, 11}).Quantized(0.125, -5)}});
  ExpectOp({.op = BuiltinOperator_LOGISTIC,
            .inputs = {U8({3}, {0, 7, 255}).Quantized(2, 7)},
            .outputs = {U8({3}, {10, 60, 110}).Quantized(0.01, 10)}});
  ExpectOp({.op = BuiltinOperator_NEG,
            .inputs = {I16({2}, {-32768, 10}).Quantized(1, 4)},
            .outputs = {I16({2}, {32767, -2}).Quantized(1, 4)}});
  ExpectOp({.op = BuiltinOperator_GREATER,
            .inputs = {I8({2}, {3, 5}).Quantized(1), I8({}, {2}).Quantized(2)},
            .outputs = {Bool({2}, {0, 1})}});
}

TEST(ElementwiseTest, SupportsRepeatedResizing) {
  const Invocation first = {.inputs = {F32({2}, {1, -2})}, .outputs = {F32({2}, {1, 2})}};
  ExpectOp({.op = BuiltinOperator_ABS,
            .inputs = first.inputs,
            .outputs = first.outputs,
            .then = {{.inputs = {F32({3, 0})}, .outputs = {F32({3, 0})}},
                     {.inputs = {F32({9, 70}).Filled(-1)}, .outputs = {F32({9, 70}).Filled(1)}},
                     first}});
}

TEST(SelectTest, SupportsPerElementPerRowAndScalarConditions) {
  const TestTensor x = F32({2, 2}, {1, 2, 3, 4});
  const TestTensor y = F32({2, 2}, {5, 6, 7, 8});
  ExpectOp({.op = BuiltinOperator_SELECT,
            .inputs = {Bool({2, 2}, {1, 0, 0, 1}), x, y},
            .outputs = {F32({2, 2}, {1, 6, 7, 4})},
            .then = {{.inputs = {Bool({2}, {0, 1}), x, y}, .outputs = {F32({2, 2}, {5, 6, 3, 4})}},
                     {.inputs = {Bool({}, {0}), x, y}, .outputs = {y}},
                     {.inputs = {Bool({3}), x, y}, .error = "match its first axis"},
                     {.inputs = {Bool({2}), x, F32({2, 1})}, .error = "different shapes"}}});
}

TEST(SelectTest, SupportsEveryType) {
  for (const DataType type : TypesIn(kNumberTypes | kComplexTypes | DataType::kBool)) {
    SCOPED_TRACE(Name(type));
    ExpectOp({.op = BuiltinOperator_SELECT,
              .inputs = {Bool({2}, {1, 0}), I32({2}, {1, 2}).As(type), I32({2}, {0, 0}).As(type)},
              .outputs = {I32({2}, {1, 0}).As(type)}});
  }
  ExpectOp({.op = BuiltinOperator_SELECT_V2,
            .inputs = {Bool({2}, {1, 0}), Str({2}, {"a", "b"}), Str({}, {"none"})},
            .outputs = {Str({2}, {"a", "none"})}});
}

TEST(SelectTest, V2BroadcastsAllInputsAtRank8) {
  ExpectOp(
      {.op = BuiltinOperator_SELECT_V2,
       .inputs = {Bool({2, 1, 1, 1, 1, 1, 1, 1}, {1, 0}), F32({2}, {kNaN, 2}), F32({2, 1}, {3, 4})},
       .outputs = {F32({2, 1, 1, 1, 1, 1, 2, 2}, {kNaN, 2, kNaN, 2, 3, 3, 4, 4})},
       .then = {{.inputs = {Bool({0, 1}), F32({2}), F32({})}, .outputs = {F32({0, 2})}},
                {.inputs = {Bool({3}), F32({2}), F32({})}, .error = "do not broadcast"}}});
}

TEST(SelectTest, RejectsInvalidTypes) {
  ExpectOp({.op = BuiltinOperator_SELECT_V2,
            .inputs = {F32({2}), F32({2}), F32({2})},
            .error = "the condition is float32"});
  ExpectOp({.op = BuiltinOperator_SELECT,
            .inputs = {Bool({2}), F32({2}), I32({2})},
            .outputs = {F32()},
            .error = "y is int32"});
}

TEST(CastTest, SaturatesFloatsAndWrapsIntegers) {
  ExpectOp({.op = BuiltinOperator_CAST,
            .inputs = {F32({4}, {kNaN, 1e20, -kInf, -2.9})},
            .outputs = {I32({4}, {0, INT32_MAX, INT32_MIN, -2})}});
  ExpectOp({.op = BuiltinOperator_CAST,
            .inputs = {I32({2}, {257, -1})},
            .outputs = {U8({2}, {1, 255})}});
  ExpectOp({.op = BuiltinOperator_CAST,
            .inputs = {TestTensor(DataType::kInt4, {3}, {-8, 7, -1}).Const()},
            .outputs = {F16({3}, {-8, 7, -1})}});
  ExpectOp(
      {.op = BuiltinOperator_CAST, .inputs = {C64({1}, {{1.5, 2}})}, .outputs = {F64({1}, {1.5})}});
}

TEST(QuantizeTest, SaturatesAndRequantizes) {
  ExpectOp({.op = BuiltinOperator_QUANTIZE,
            .inputs = {F32({4}, {kNaN, kInf, -1e30, 1.1})},
            .outputs = {I8({4}, {3, 127, -128, 5}).Quantized(0.5, 3)}});
  ExpectOp({.op = BuiltinOperator_QUANTIZE,
            .inputs = {I16({2}, {1000, -3}).Quantized(1)},
            .outputs = {U8({2}, {255, 4}).Quantized(0.5, 10)}});
  ExpectOp({.op = BuiltinOperator_QUANTIZE,
            .inputs = {F32({2})},
            .outputs = {I8()},
            .error = "without a scale"});
}

TEST(QuantizeTest, DequantizesPerChannelAndBlockwise) {
  const TestTensor quantized = TestTensor(DataType::kInt4, {2, 2}, {1, 2, -3, 4}).Const();
  ExpectOp({.op = BuiltinOperator_DEQUANTIZE,
            .inputs = {quantized.Quantized({.scales = {1, 0.5}, .zero_points = {0, 2}, .axis = 1})},
            .outputs = {F32({2, 2}, {1, 0, -3, 1})}});
  ExpectOp({.op = BuiltinOperator_DEQUANTIZE,
            .inputs = {quantized.Reshaped({1, 4}).Quantized({.scales = {2, 0.5}, .block_size = 2})},
            .outputs = {F32({1, 4}, {2, 4, -1.5, 2})}});
}

}  // namespace
}  // namespace twite::test
