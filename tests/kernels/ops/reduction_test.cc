// Tests for the reduction and top-k operators.
#include <gtest/gtest.h>

#include <vector>

#include <cstdint>

#include "twite/op_case.h"

namespace twite::test {
namespace {

TEST(ReduceTest, SupportsRepeatedAndNegativeAxesAtRank8) {
  const TestTensor x = F32({2, 1, 1, 1, 1, 1, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  ExpectOp(
      {.op = BuiltinOperator_SUM,
       .inputs = {x, I32({3}, {0, -1, 7})},
       .outputs = {F32({1, 1, 1, 1, 1, 2}, {14, 22})},
       .then = {{.inputs = {x, I32({0})}, .outputs = {x}},
                {.inputs = {x, I32({1}, {8})}, .error = "axis 8 is out of range for rank 8"}}});
}

TEST(ReduceTest, ReturnsIdentityForEmptyInput) {
  const auto expect = [](BuiltinOperator op, double identity) {
    ExpectOp({.op = op,
              .inputs = {F32({2, 0}), I32({}, {1}).Const()},
              .outputs = {F32({2}).Filled(identity)}});
  };
  expect(BuiltinOperator_SUM, 0);
  expect(BuiltinOperator_MEAN, kNaN);
  expect(BuiltinOperator_REDUCE_PROD, 1);
  expect(BuiltinOperator_REDUCE_MAX, -kInf);
  expect(BuiltinOperator_REDUCE_MIN, kInf);
}

TEST(ReduceTest, PropagatesNanAndInfinity) {
  const TestTensor x = F32({3, 2}, {kNaN, 1, 1, kNaN, -kInf, -kInf});
  for (const BuiltinOperator op :
       {BuiltinOperator_REDUCE_MAX, BuiltinOperator_REDUCE_MIN, BuiltinOperator_MEAN}) {
    ExpectOp({.op = op,
              .inputs = {x, I32({}, {1}).Const()},
              .outputs = {F32({3}, {kNaN, kNaN, -kInf})}});
  }
}

TEST(ReduceTest, DoesNotOverflow) {
  const TestTensor axis = I32({}, {0}).Const();
  ExpectOp({.op = BuiltinOperator_MEAN,
            .inputs = {I32({4}).Filled(INT32_MAX), axis},
            .outputs = {I32({}, {INT32_MAX})}});
  ExpectOp({.op = BuiltinOperator_SUM,
            .inputs = {F16({4096}).Filled(1), axis},
            .outputs = {F16({}, {4096})}});
  ExpectOp({.op = BuiltinOperator_SUM,
            .inputs = {I8({2, 2}, {100, 3, 100, 4}).Quantized(1, 1), axis},
            .outputs = {I8({2}, {127, 8}).Quantized(0.5, -2)}});
}

TEST(ReduceTest, ArgMaxReturnsFirstTieAndIgnoresNan) {
  const TestTensor axis = I32({}, {-1}).Const();
  ExpectOp({.op = BuiltinOperator_ARG_MAX,
            .inputs = {F32({2, 3}, {1, 5, 5, kNaN, -kInf, 0}), axis},
            .outputs = {I64({2}, {1, 2})},
            .then = {{.inputs = {F32({2, 0})}, .error = "axis 1 is empty"}}});
}

TEST(TopKTest, SupportsAnyKUpToRowLength) {
  const TestTensor x = F32({4}, {1, 3, kNaN, 3}).Const();
  ExpectOp({.op = BuiltinOperator_TOPK_V2,
            .inputs = {x, I32({}, {3})},
            .outputs = {F32({3}, {kNaN, 3, 3}), I32({3}, {2, 1, 3})},
            .then = {{.inputs = {I32({}, {0})}, .outputs = {F32({0}), I32({0})}},
                     {.inputs = {I32({}, {5})}, .error = "k is 5"},
                     {.inputs = {I32({}, {-1})}, .error = "k is -1"}}});
}

TEST(TopKTest, IsStableForSmallAndLargeK) {
  // The values ascend and each occurs twice, so every element displaces an earlier candidate.
  std::vector<int> values(400);
  for (int i = 0; i < 400; ++i) values[i] = i / 2;
  for (const int k : {5, 45}) {
    std::vector<int> expected_values(k);
    std::vector<int> expected_indices(k);
    for (int i = 0; i < k; ++i) {
      expected_values[i] = 199 - (i / 2);
      expected_indices[i] = (2 * expected_values[i]) + (i % 2);
    }
    ExpectOp({.op = BuiltinOperator_TOPK_V2,
              .inputs = {I32({400}, values), I32({}, {k})},
              .outputs = {I32({k}, expected_values), I32({k}, expected_indices)}});
  }
}

TEST(CumsumTest, SupportsReverseAndExclusive) {
  ExpectOp({.op = BuiltinOperator_CUMSUM,
            .options = "CumsumOptions {exclusive: true, reverse: true}",
            .inputs = {I64({3, 2}, {1, 2, 3, 4, 5, 6}), I32({}, {0})},
            .outputs = {I64({3, 2}, {8, 10, 5, 6, 0, 0})}});
}

TEST(SegmentTest, ValidatesSegmentIds) {
  const TestTensor x = F32({3}, {1, 2, 4}).Const();
  ExpectOp({.op = BuiltinOperator_SEGMENT_SUM,
            .inputs = {x, I32({3}, {0, 0, 2})},
            .outputs = {F32({3}, {3, 0, 4})},
            .then = {{.inputs = {I32({3}, {1, 0, 1})}, .error = "not sorted"}}});
  ExpectOp({.op = BuiltinOperator_UNSORTED_SEGMENT_PROD,
            .inputs = {x, I32({3}, {-1, 1, 1}), I32({}, {2}).Const()},
            .outputs = {F32({2}, {1, 8})},
            .then = {{.inputs = {I32({3}, {0, 2, 1})}, .error = "segment id 2 is out of range"}}});
}

TEST(ReduceWindowTest, DilatesPadsAndCropsInput) {
  ModelBuilder model;
  SubgraphBuilder& body = model.AddSubgraph();
  body.SetOutputs({body.Op(BuiltinOperator_ADD, {body.Add(I32()), body.Add(I32())}, I32())});
  model.SetOutputs({model.Op(BuiltinOperator_STABLEHLO_REDUCE_WINDOW,
                             {model.Add(I32({3}, {1, 2, 4})), model.Add(I32({}, {0}))}, I32(),
                             "StablehloReduceWindowOptions {window_dimensions: [3], "
                             "base_dilations: [2], padding: [-1, 2], body_subgraph_index: 1}")});
  ExpectModel(model, {{.outputs = {I32({4}, {2, 6, 4, 4})}}});
}

TEST(ReduceWindowTest, RejectsZeroStride) {
  const TestTensor one = I64({1}, {1});
  ExpectOp({.op = BuiltinOperator_REDUCE_WINDOW,
            .options = "ReduceWindowOptions {reduce_function: ADD}",
            .inputs = {F32({3}), F32(), one, I64({1}, {0}), one},
            .error = "strides [0] has the entry 0"});
}

}  // namespace
}  // namespace twite::test
