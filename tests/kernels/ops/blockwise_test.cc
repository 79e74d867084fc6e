// Blockwise weights with fractional zero points.
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "interpreter/execution/execution_plan.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

// The dequantized rows are {-1.5, -0.5, 1, 3} and {-3, 1, 10, 2}.
TestTensor MakeWeights() {
  return TestTensor(DataType::kInt2, {2, 4}, {-2, -1, 0, 1, 0, 1, 0, -1})
      .Quantized({.scales = {1, 2, 4, 8},
                  .zero_points = {0, 0, 0, -1},
                  .block_size = 2,
                  .zero_point_fractions = {-0.5, -0.5, 0.75, -0.25}})
      .Const();
}

TEST(FractionalZeroPointTest, AppliesInEveryOperatorWithBlockwiseWeights) {
  ExpectOp({.op = BuiltinOperator_DEQUANTIZE,
            .inputs = {MakeWeights()},
            .outputs = {F32({2, 4}, {-1.5, -0.5, 1, 3, -3, 1, 10, 2})}});
  ExpectOp({.op = BuiltinOperator_EMBEDDING_LOOKUP,
            .inputs = {I32({2}, {1, 0}), MakeWeights()},
            .outputs = {F32({2, 4}, {-3, 1, 10, 2, -1.5, -0.5, 1, 3})}});
  ExpectOp({.op = BuiltinOperator_FULLY_CONNECTED,
            .inputs = {F32({1, 4}, {1, 2, 3, 4}), MakeWeights()},
            .outputs = {F32({1, 2}, {12.5, 37})}});
  ExpectOp({.op = BuiltinOperator_BATCH_MATMUL,
            .inputs = {F32({1, 2}, {1, 2}), MakeWeights()},
            .outputs = {F32({1, 4}, {-7.5, 1.5, 21, 7})}});
  ExpectOp({.op = BuiltinOperator_CONV_2D,
            .options = "Conv2DOptions {stride_w: 1, stride_h: 1}",
            .inputs = {F32({1, 1, 1, 4}, {1, 2, 3, 4}), MakeWeights().Reshaped({2, 1, 1, 4}),
                       F32({2}, {0, 0}).Const()},
            .outputs = {F32({1, 1, 1, 2}, {12.5, 37})}});
}

TEST(FractionalZeroPointTest, AppliesWithAQuantizedInput) {
  for (const TestTensor& output : {I8({1, 2}, {25, 74}).Quantized(0.5), F32({1, 2}, {12.5, 37})}) {
    ExpectOp({.op = BuiltinOperator_FULLY_CONNECTED,
              .inputs = {I8({1, 4}, {1, 2, 3, 4}).Quantized(1), MakeWeights()},
              .outputs = {output}});
  }
}

TEST(FractionalZeroPointTest, AppliesToASingleBlock) {
  const TestTensor weights =
      I8({1, 4}, {-2, -1, 0, 1})
          .Quantized({.scales = {2}, .block_size = 4, .zero_point_fractions = {-0.5}});
  ExpectOp({.op = BuiltinOperator_DEQUANTIZE,
            .inputs = {weights},
            .outputs = {F32({1, 4}, {-3, -1, 1, 3})}});
  ExpectOp({.op = BuiltinOperator_FULLY_CONNECTED,
            .inputs = {F32({1, 4}, {1, 1, 1, 2}), weights.Const()},
            .outputs = {F32({1, 1}, {3})}});
}

// The low-bit kernel quantizes its input, so the comparison is with a tolerance. The input is
// positive, which makes an omitted fraction far larger than that.
TEST(FractionalZeroPointTest, AgreesWithTheReferenceWithoutUnpackingTheWeights) {
  constexpr int64_t kDepth = 192;
  constexpr int64_t kOutputCount = 40;
  uint64_t seed = 0;
  for (const DataType type : {DataType::kInt2, DataType::kInt4, DataType::kUInt4}) {
    for (const int block_size : {32, 64, 192}) {
      for (const int64_t row_count : {1, 3, 20}) {
        std::vector<float> scales(kOutputCount * kDepth / block_size);
        for (size_t i = 0; i < scales.size(); ++i) scales[i] = static_cast<float>(1 + (i % 5)) / 8;
        const Quantization quantization = {
            .scales = scales,
            .zero_points = {type == DataType::kUInt4 ? 7 : 0},
            .block_size = block_size,
            .zero_point_fractions = {type == DataType::kUInt4 ? 0.3F : -0.5F}};
        ModelBuilder model(++seed);
        const int input = model.Add(F32({row_count, kDepth}).Between(0, 1));
        const int weights =
            model.Add(TestTensor(type, {kOutputCount, kDepth}).Quantized(quantization).Const());
        model.SetOutputs({model.Op(BuiltinOperator_FULLY_CONNECTED, {input, weights}, F32())});
        ExpectKernelsAgree(model);

        Interpreter interpreter = CreateInterpreter(model);
        ExpectOk(interpreter.AllocateTensors());
        EXPECT_EQ(OrDie(interpreter.FindTensor(weights))->data(), nullptr);
        EXPECT_EQ(interpreter.Plan().at(0).refusals, "");
      }
    }
  }
}

}  // namespace
}  // namespace twite::test
