// Tests for the data movement operators.
#include <gtest/gtest.h>

#include <cstdint>

#include "twite/op_case.h"

namespace twite::test {
namespace {

TestTensor MakeConstantVector(const Values& values) {
  return I32({std::ssize(values.scalars())}, values).Const();
}

TEST(MovementTest, SupportsEveryType) {
  constexpr TypeSet kTypes =
      kNumberTypes | kComplexTypes | kFloat8Types | DataType::kInt4 | DataType::kBool;
  for (const DataType type : TypesIn(kTypes)) {
    SCOPED_TRACE(Name(type));
    const TestTensor x = I32({2, 2}, {0, 1, 2, 3}).As(type);
    ExpectOp({.op = BuiltinOperator_TRANSPOSE,
              .inputs = {x, MakeConstantVector({1, 0})},
              .outputs = {I32({2, 2}, {0, 2, 1, 3}).As(type)}});
    ExpectOp({.op = BuiltinOperator_PAD,
              .inputs = {x, I32({2, 2}, {0, 0, 1, 0}).Const()},
              .outputs = {I32({2, 3}, {0, 0, 1, 0, 2, 3}).As(type)}});
  }
}

TEST(MovementTest, SupportsStrings) {
  const TestTensor strings = Str({2}, {"a", "bc"});
  ExpectOp({.op = BuiltinOperator_TILE,
            .inputs = {strings, MakeConstantVector({2})},
            .outputs = {Str({4}, {"a", "bc", "a", "bc"})}});
  ExpectOp({.op = BuiltinOperator_MATRIX_DIAG,
            .inputs = {strings},
            .outputs = {Str({2, 2}, {"a", "", "", "bc"})}});
  ExpectOp({.op = BuiltinOperator_PACK,
            .options = "PackOptions {values_count: 2, axis: -1}",
            .inputs = {strings, Str({2}, {"x", ""})},
            .outputs = {Str({2, 2}, {"a", "x", "bc", ""})}});
}

TEST(MovementTest, SupportsRank8) {
  const TestTensor x = F32({2, 1, 1, 1, 1, 1, 1, 3}, {1, 2, 3, 4, 5, 6});
  ExpectOp({.op = BuiltinOperator_TRANSPOSE,
            .inputs = {x, MakeConstantVector({7, 1, 2, 3, 4, 5, 6, 0})},
            .outputs = {F32({3, 1, 1, 1, 1, 1, 1, 2}, {1, 4, 2, 5, 3, 6})}});
  ExpectOp({.op = BuiltinOperator_SLICE,
            .inputs = {x, MakeConstantVector({1, 0, 0, 0, 0, 0, 0, 1}), I32({8}).Filled(-1)},
            .outputs = {F32({1, 1, 1, 1, 1, 1, 1, 2}, {5, 6})}});
  ExpectOp(
      {.op = BuiltinOperator_PADV2,
       .inputs = {x, I32({8, 2}, {0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}), F32({}, {9})},
       .outputs = {F32({3, 1, 1, 1, 1, 1, 1, 3}, {1, 2, 3, 4, 5, 6, 9, 9, 9})}});
  ExpectOp({.op = BuiltinOperator_STRIDED_SLICE,
            .options = "StridedSliceOptions {ellipsis_mask: 1, begin_mask: 2, end_mask: 2}",
            .inputs = {x, MakeConstantVector({0, 0}), MakeConstantVector({0, 0}),
                       MakeConstantVector({1, -2})},
            .outputs = {F32({2, 1, 1, 1, 1, 1, 1, 2}, {3, 1, 6, 4})}});
}

TEST(MovementTest, SupportsEmptyTensors) {
  ExpectOp({.op = BuiltinOperator_CONCATENATION,
            .inputs = {F32({0, 2}), F32({1, 2}, {1, 2})},
            .outputs = {F32({1, 2}, {1, 2})}});
  ExpectOp({.op = BuiltinOperator_PAD,
            .inputs = {F32({0}), I32({1, 2}, {1, 1})},
            .outputs = {F32({2}, {0, 0})}});
  ExpectOp({.op = BuiltinOperator_RESHAPE,
            .inputs = {F32({0, 6}), MakeConstantVector({0, -1, 2})},
            .outputs = {F32({0, 3, 2})}});
  ExpectOp({.op = BuiltinOperator_SPLIT_V,
            .options = "SplitVOptions {num_splits: 2}",
            .inputs = {F32({2}, {1, 2}), MakeConstantVector({0, -1}), MakeConstantVector({0})},
            .outputs = {F32({0}), F32({2}, {1, 2})}});
}

TEST(MovementTest, RequantizesAndPadsWithZeroPoint) {
  ExpectOp({.op = BuiltinOperator_CONCATENATION,
            .inputs = {I8({2}, {1, 100}).Quantized(2), I8({1}, {5}).Quantized(1, 1)},
            .outputs = {I8({3}, {2, 127, 4}).Quantized(1)}});
  ExpectOp({.op = BuiltinOperator_PAD,
            .inputs = {U8({1}, {9}).Quantized(1, 7), I32({1, 2}, {1, 0}).Const()},
            .outputs = {U8({2}, {7, 9}).Quantized(1, 7)}});
}

TEST(MovementTest, SupportsDynamicShapes) {
  const Invocation first = {.inputs = {I32({1}, {2}), F32({}, {7})}, .outputs = {F32({2}, {7, 7})}};
  ExpectOp({.op = BuiltinOperator_FILL,
            .inputs = first.inputs,
            .outputs = first.outputs,
            .then = {{.inputs = {I32({1}, {3}), F32({}, {1})}, .outputs = {F32({3}, {1, 1, 1})}},
                     {.inputs = {I32({1}, {-3}), F32()}, .error = "negative dimension"},
                     {.inputs = {I32({2}).Filled(INT32_MAX), F32()}, .error = "above the limit"},
                     first}});
}

TEST(MovementTest, AppliesMirrorInteriorAndBlockPadding) {
  const TestTensor x = I32({3}, {1, 2, 3});
  ExpectOp({.op = BuiltinOperator_MIRROR_PAD,
            .options = "MirrorPadOptions {mode: REFLECT}",
            .inputs = {x, I32({1, 2}, {2, 1})},
            .outputs = {I32({6}, {3, 2, 1, 2, 3, 2})},
            .then = {{.inputs = {x, I32({1, 2}, {3, 0})}, .error = "too short to mirror 3"}}});
  ExpectOp({.op = BuiltinOperator_STABLEHLO_PAD,
            .options = "StablehloPadOptions {edge_padding_low: [-1], edge_padding_high: [1], "
                       "interior_padding: [1]}",
            .inputs = {x, I32({}, {9})},
            .outputs = {I32({5}, {9, 2, 9, 3, 9})}});
  ExpectOp({.op = BuiltinOperator_SPACE_TO_BATCH_ND,
            .inputs = {x.Reshaped({1, 3, 1}), MakeConstantVector({2}), I32({1, 2}, {1, 0})},
            .outputs = {I32({2, 2, 1}, {0, 2, 1, 3})}});
}

TEST(MovementTest, RejectsInvalidOperands) {
  const TestTensor x = F32({2, 3});
  ExpectOp({.op = BuiltinOperator_TRANSPOSE,
            .inputs = {x, MakeConstantVector({1, 1})},
            .error = "repeats axis 1"});
  ExpectOp({.op = BuiltinOperator_RESHAPE,
            .inputs = {x, MakeConstantVector({4, -1})},
            .error = "cannot hold 6"});
  ExpectOp({.op = BuiltinOperator_SLICE,
            .inputs = {x, MakeConstantVector({1, 0}), MakeConstantVector({INT32_MAX, 1})},
            .error = "past the end of axis 0"});
  ExpectOp({.op = BuiltinOperator_PAD,
            .inputs = {x, I64({2, 2}).Filled(INT64_MAX)},
            .error = "outside [0, 2147483647]"});
  ExpectOp({.op = BuiltinOperator_TILE,
            .inputs = {x, MakeConstantVector({INT32_MAX, 1})},
            .error = "above the limit"});
  ExpectOp(
      {.op = BuiltinOperator_STRIDED_SLICE,
       .inputs = {x, MakeConstantVector({0}), MakeConstantVector({1}), MakeConstantVector({0})},
       .error = "stride 0 is zero"});
  ExpectOp({.op = BuiltinOperator_CONCATENATION,
            .inputs = {x, F32({2, 4})},
            .error = "except along axis 0"});
  ExpectOp({.op = BuiltinOperator_DEPTH_TO_SPACE,
            .inputs = {F32({1, 1, 1, 4})},
            .error = "block_size is 0"});
  ExpectOp({.op = BuiltinOperator_RANGE,
            .inputs = {I32({}, {0}), I32({}, {5}), I32({}, {0})},
            .error = "delta is 0"});
}

TEST(BroadcastArgsTest, ReturnsBroadcastShape) {
  for (const DataType type : TypesIn(kIndexTypes)) {
    for (const bool is_constant : {false, true}) {
      ExpectOp({.op = BuiltinOperator_BROADCAST_ARGS,
                .inputs = {I32({4}, {2, 1, 1, 5}).As(type).Const(is_constant),
                           I32({3}, {3, 0, 1}).As(type).Const(is_constant)},
                .outputs = {I32({4}, {2, 3, 0, 5}).As(type)}});
    }
  }
}

TEST(BroadcastArgsTest, RecoversFromIncompatibleShapes) {
  ExpectOp({.op = BuiltinOperator_BROADCAST_ARGS,
            .inputs = {I32({1}, {2}), I32({1}, {3})},
            .error = "shapes [2] and [3] do not broadcast",
            .then = {{.inputs = {I32({0}), I32({2}, {4, 1})}, .outputs = {I32({2}, {4, 1})}},
                     {.inputs = {I32({0}), I32({0})}, .outputs = {I32({0})}},
                     {.inputs = {I32({1, 1}), I32({1})}, .error = "should have rank 1"}}});
}

}  // namespace
}  // namespace twite::test
