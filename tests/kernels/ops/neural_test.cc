// Convolutions, matrix products, pools, normalizations and resizes.
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <vector>

#include "twite/op_case.h"

namespace twite::test {
namespace {

TestTensor MakeImage3x3() { return F32({1, 3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9}); }

// Returns options in the format of MediaPipe's operators: a struct of int32 fields.
OpOptions MakeStructOptions(const std::vector<int32_t>& fields) {
  OpOptions options;
  options.bytes.resize(fields.size() * sizeof(int32_t));
  std::memcpy(options.bytes.data(), fields.data(), options.bytes.size());
  return options;
}

TEST(ConvolutionTest, SupportsAStrideAboveTheKernelSizeAndNoBias) {
  const TestTensor filter = F32({1, 1, 1, 1}, {2}).Const();
  const TestTensor corners = F32({1, 2, 2, 1}, {2, 6, 14, 18});
  ExpectOp({.op = BuiltinOperator_CONV_2D,
            .options = "Conv2DOptions {stride_w: 2, stride_h: 2}",
            .inputs = {MakeImage3x3(), filter, Null()},
            .outputs = {corners},
            .then = {{.inputs = {F32({0, 3, 3, 1})}, .outputs = {F32({0, 2, 2, 1})}},
                     {.inputs = {MakeImage3x3()}, .outputs = {corners}}}});
  ExpectOp({.op = BuiltinOperator_DEPTHWISE_CONV_2D,
            .options = "DepthwiseConv2DOptions {stride_w: 2, stride_h: 2}",
            .inputs = {MakeImage3x3(), filter},
            .outputs = {corners}});
  ExpectOp({.op = BuiltinOperator_TRANSPOSE_CONV,
            .options = "TransposeConvOptions {stride_w: 3, stride_h: 1}",
            .inputs = {I32({4}, {1, 1, 6, 1}).Const(), filter, F32({1, 1, 2, 1}, {1, 2})},
            .outputs = {F32({1, 1, 6, 1}, {2, 0, 0, 4, 0, 0})}});
}

TEST(ConvolutionTest, TransposesToAnOutputShorterThanItsStride) {
  ExpectOp({.op = BuiltinOperator_TRANSPOSE_CONV,
            .options = "TransposeConvOptions {stride_w: 4, stride_h: 4}",
            .inputs = {I32({4}, {1, 2, 1, 1}).Const(), F32({1, 5, 5, 1}).Filled(2).Const(),
                       F32({1, 1, 1, 1}, {3})},
            .outputs = {F32({1, 2, 1, 1}, {6, 6})}});
}

TEST(ConvolutionTest, SupportsDilationAndGroups) {
  ExpectOp(
      {.op = BuiltinOperator_CONV_2D,
       .options = "Conv2DOptions {padding: VALID, stride_w: 1, stride_h: 1, "
                  "dilation_w_factor: 2, dilation_h_factor: 2}",
       .inputs = {MakeImage3x3(), F32({1, 2, 2, 1}).Filled(1).Const(), F32({1}, {0.5}).Const()},
       .outputs = {F32({1, 1, 1, 1}, {20.5})},
       .then = {{.inputs = {F32({1, 2, 3, 1})}, .outputs = {F32({1, 0, 1, 1})}}}});
  ExpectOp({.op = BuiltinOperator_CONV_2D,
            .options = "Conv2DOptions {stride_w: 1, stride_h: 1}",
            .inputs = {F32({1, 1, 1, 4}, {1, 2, 3, 4}), F32({2, 1, 1, 2}, {1, 1, 1, -1}).Const()},
            .outputs = {F32({1, 1, 1, 2}, {3, -1})}});
}

TEST(ConvolutionTest, RejectsInvalidGeometry) {
  const TestTensor filter = F32({2, 3, 3, 1}).Const();
  const char* unit_stride = "Conv2DOptions {stride_w: 1, stride_h: 1}";
  ExpectOp({.op = BuiltinOperator_CONV_2D,
            .inputs = {MakeImage3x3(), filter},
            .error = "a stride is 0"});
  ExpectOp({.op = BuiltinOperator_CONV_2D,
            .options = "Conv2DOptions {stride_w: 1, stride_h: 1, dilation_w_factor: 2147483647}",
            .inputs = {MakeImage3x3(), filter},
            .error = "above the limit"});
  ExpectOp({.op = BuiltinOperator_CONV_2D,
            .options = unit_stride,
            .inputs = {MakeImage3x3(), filter, F32({1})},
            .error = "the bias has 1 elements, but should have 2"});
  ExpectOp({.op = BuiltinOperator_CONV_2D,
            .options = unit_stride,
            .inputs = {F32({1, 3, 3, 3}), filter},
            .error = "do not divide into 3 groups"});
}

TEST(FullyConnectedTest, SupportsEveryWeightFormat) {
  const TestTensor x = F32({1, 4}, {1, -1, 1, 0});
  const TestTensor float_weights = F32({2, 4}, {0.5, -1, 0, 0.5, -4, 2, 2, 0}).Const();
  const auto expect_product = [&](const TestTensor& weights) {
    SCOPED_TRACE(Name(weights.type()));
    ExpectOp({.op = BuiltinOperator_FULLY_CONNECTED,
              .inputs = {x, weights},
              .outputs = {F32({1, 2}, {1.5, -4})}});
  };
  expect_product(float_weights.As(DataType::kBFloat16));
  for (const DataType type : {DataType::kInt8, DataType::kInt4, DataType::kInt2}) {
    expect_product(float_weights.QuantizedTo(type, {.scales = {0.5, 2}}));
    expect_product(float_weights.QuantizedTo(type, {.scales = {0.5, 0.5, 2, 2}, .block_size = 2}));
  }
  // Early converters labelled int8 weights as uint8.
  expect_product(float_weights.QuantizedTo(DataType::kInt8, 0.5).As(DataType::kUInt8));
}

TEST(FullyConnectedTest, SupportsBlockwiseWeightsWithAQuantizedInput) {
  ExpectOp(
      {.op = BuiltinOperator_FULLY_CONNECTED,
       .inputs = {I8({1, 4}, {2, 3, 4, 5}).Quantized(1, 1),
                  I8({1, 4}).Filled(1).Quantized({.scales = {2, 0.5}, .block_size = 2}).Const(),
                  I32({1}, {2}).Quantized(0.25).Const()},
       .outputs = {I8({1, 1}, {17}).Quantized(0.5, -3)}});
}

TEST(FullyConnectedTest, SaturatesAtAnyScale) {
  const TestTensor weights = I8({3, 2}, {127, 127, -127, -127, 1, -1}).Quantized(1).Const();
  ExpectOp({.op = BuiltinOperator_FULLY_CONNECTED,
            .inputs = {I8({1, 2}).Filled(127).Quantized(1, -128), weights},
            .outputs = {I8({1, 3}, {127, -128, 5}).Quantized(1e-9, 5)}});
  ExpectOp({.op = BuiltinOperator_FULLY_CONNECTED,
            .inputs = {I16({1, 2}).Filled(32767).Quantized(1), weights,
                       I64({3}, {INT64_MAX, 0, 8}).Const()},
            .outputs = {I16({1, 3}, {32767, -32768, 4}).Quantized(2)}});
}

TEST(FullyConnectedTest, OutputsTheBiasForADepthOfZero) {
  ExpectOp({.op = BuiltinOperator_FULLY_CONNECTED,
            .inputs = {F32({2, 0}), F32({1, 0}), F32({1}, {3})},
            .outputs = {F32({2, 1}, {3, 3})},
            .then = {{.inputs = {F32({2, 3}), F32({1, 4}), F32({1})},
                      .error = "not a multiple of the weights' depth of 4"}}});
}

TEST(BatchMatMulTest, BroadcastsAtRank8) {
  ExpectOp(
      {.op = BuiltinOperator_BATCH_MATMUL,
       .options = "BatchMatMulOptions {adj_y: true}",
       .inputs = {F32({2, 1, 1, 1, 1, 1, 1, 2}, {1, 2, 3, 4}), F32({2, 1, 2}, {1, 1, 1, -1})},
       .outputs = {F32({2, 1, 1, 1, 1, 2, 1, 1}, {3, -1, 7, -1})},
       .then = {{.inputs = {F32({1, 0}), F32({2, 0})}, .outputs = {F32({1, 2}, {0, 0})}},
                {.inputs = {F32({1, 2}), F32({2, 3})}, .error = "inner dimensions are 2 and 3"}}});
}

TEST(PoolTest, ExcludesPaddingFromEachWindow) {
  const char* options =
      "Pool2DOptions {stride_w: 2, stride_h: 2, filter_width: 2, filter_height: 2}";
  ExpectOp({.op = BuiltinOperator_AVERAGE_POOL_2D,
            .options = options,
            .inputs = {MakeImage3x3()},
            .outputs = {F32({1, 2, 2, 1}, {3, 4.5, 7.5, 9})}});
  ExpectOp({.op = BuiltinOperator_MAX_POOL_2D,
            .options = options,
            .inputs = {I8({1, 1, 3, 1}, {-9, -7, -8}).Quantized(1)},
            .outputs = {I8({1, 1, 2, 1}, {-7, -8}).Quantized(1)}});
  ExpectOp({.op = BuiltinOperator_AVERAGE_POOL_2D,
            .options = "Pool2DOptions {stride_w: 3, stride_h: 3, filter_width: 2147483647, "
                       "filter_height: 2147483647}",
            .inputs = {MakeImage3x3()},
            .outputs = {F32({1, 1, 1, 1}, {5})}});
  ExpectOp({.op = BuiltinOperator_MAX_POOL_2D, .inputs = {MakeImage3x3()}, .error = "size is 0"});
}

TEST(MediaPipeTest, PoolsWithIndicesAndUnpools) {
  const OpOptions options = MakeStructOptions({2, 2, 2, 2, 2, 0});
  ExpectOp({.op = "MaxPoolingWithArgmax2D",
            .options = options,
            .inputs = {F32({1, 2, 2, 1}, {1, 2, 7, 3})},
            .outputs = {F32({1, 1, 1, 1}, {7}), I32({1, 1, 1, 1}, {2})}});
  const TestTensor maximum = F32({1, 1, 1, 1}, {7}).Const();
  ExpectOp({.op = "MaxUnpooling2D",
            .options = options,
            .inputs = {maximum, maximum.Const(false).Filled(2.1)},
            .outputs = {F32({1, 2, 2, 1}, {0, 0, 7, 0})},
            .then = {{.inputs = {maximum.Filled(kNaN)}, .error = "outside a window of 4"}}});
  ExpectOp({.op = "MaxUnpooling2D",
            .options = MakeStructOptions({2}),
            .inputs = {maximum, maximum},
            .error = "options have 4 bytes"});
}

TEST(MediaPipeTest, TransposesAConvolutionWithABias) {
  ExpectOp({.op = "Convolution2DTransposeBias",
            .options = MakeStructOptions({2, 2, 1}),
            .inputs = {F32({1, 1, 2, 1}, {1, 10}), F32({1, 1, 3, 1}, {1, 2, 3}).Const(),
                       F32({1}, {0.5}).Const()},
            .outputs = {F32({1, 1, 5, 1}, {1.5, 2.5, 13.5, 20.5, 30.5})}});
}

TEST(NormalizationTest, DoesNotOverflowOnLargeInputs) {
  ExpectOp({.op = BuiltinOperator_SOFTMAX,
            .options = "SoftmaxOptions {beta: 1}",
            .inputs = {F32({2, 3}, {1e30, 1e30, -1e30, -kInf, 0, -kInf})},
            .outputs = {F32({2, 3}, {0.5, 0.5, 0, 0, 1, 0})}});
  ExpectOp({.op = BuiltinOperator_LOG_SOFTMAX,
            .inputs = {F32({2}, {1000, 0})},
            .outputs = {F32({2}, {0, -1000})}});
  ExpectOp({.op = BuiltinOperator_L2_NORMALIZATION,
            .inputs = {F32({2, 2}, {3e30, -4e30, 0, 0})},
            .outputs = {F32({2, 2}, {0.6, -0.8, 0, 0})}});
}

TEST(NormalizationTest, SoftmaxSupportsAnyOutputScale) {
  ExpectOp({.op = BuiltinOperator_SOFTMAX,
            .options = "SoftmaxOptions {beta: 1}",
            .inputs = {I8({4}).Filled(9).Quantized(30, 2)},
            .outputs = {I8({4}).Filled(28).Quantized(0.01, 3)}});
}

TEST(ResizeTest, AlignsCornersOrCenters) {
  const TestTensor x = F32({1, 1, 2, 1}, {0, 12});
  const TestTensor size = I32({2}, {1, 4}).Const();
  ExpectOp({.op = BuiltinOperator_RESIZE_BILINEAR,
            .options = "ResizeBilinearOptions {align_corners: true}",
            .inputs = {x, size},
            .outputs = {F32({1, 1, 4, 1}, {0, 4, 8, 12})}});
  ExpectOp({.op = BuiltinOperator_RESIZE_BILINEAR,
            .options = "ResizeBilinearOptions {half_pixel_centers: true}",
            .inputs = {x, size},
            .outputs = {F32({1, 1, 4, 1}, {0, 3, 9, 12})}});
  ExpectOp({.op = BuiltinOperator_RESIZE_NEAREST_NEIGHBOR,
            .inputs = {x.As(DataType::kInt64), size},
            .outputs = {I64({1, 1, 4, 1}, {0, 0, 12, 12})},
            .then = {{.inputs = {I64({1, 0, 2, 1})}, .error = "an empty image"}}});
}

}  // namespace
}  // namespace twite::test
