// Transposed convolutions whose input differs from the one that the output's shape was made for.
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>

#include "twite/op_case.h"

namespace twite::test {
namespace {

constexpr const char* kSame = "TransposeConvOptions {padding: SAME, stride_w: 2, stride_h: 1}";
constexpr const char* kValid = "TransposeConvOptions {padding: VALID, stride_w: 2, stride_h: 1}";

TestTensor MakeFilter() { return F32({1, 1, 3, 1}, {1, 2, 3}).Const(); }
TestTensor MakeImage() { return F32({1, 1, 2, 1}, {1, 10}); }
TestTensor MakeWiderImage() { return F32({1, 1, 3, 1}, {1, 10, 100}); }

TEST(TransposeConvolutionTest, AdaptsAStoredOutputShapeToAResizedInput) {
  ExpectOp({.op = BuiltinOperator_TRANSPOSE_CONV,
            .options = kSame,
            .inputs = {I32({4}, {1, 1, 4, 1}).Const(), MakeFilter(), MakeImage()},
            .outputs = {F32({1, 1, 4, 1}, {1, 2, 13, 20})},
            .then = {{{MakeWiderImage()}, {F32({1, 1, 6, 1}, {1, 2, 13, 20, 130, 200})}},
                     {{F32({2, 1, 1, 1}, {1, 10})}, {F32({2, 1, 2, 1}, {1, 2, 10, 20})}}}});
  ExpectOp({.op = BuiltinOperator_TRANSPOSE_CONV,
            .options = kValid,
            .inputs = {I32({4}, {1, 1, 6, 1}).Const(), MakeFilter(), MakeImage()},
            .outputs = {F32({1, 1, 6, 1}, {1, 2, 13, 20, 30, 0})},
            .then = {{{MakeWiderImage()}, {F32({1, 1, 8, 1}, {1, 2, 13, 20, 130, 200, 300, 0})}}}});
}

TEST(TransposeConvolutionTest, RejectsAnOutputShapeThatContradictsTheInput) {
  constexpr const char* kError =
      "output shape [1,1,4,1] requires an input of shape [1,1,2,1], but the input has shape "
      "[1,1,3,1]";
  for (const bool is_constant : {false, true}) {
    ExpectOp({.op = BuiltinOperator_TRANSPOSE_CONV,
              .options = kSame,
              .inputs = {I32({4}, {1, 1, 4, 1}).Const(is_constant), MakeFilter(), MakeWiderImage()},
              .error = kError});
  }
  ExpectOp({.op = BuiltinOperator_CONV_3D_TRANSPOSE,
            .options = "Conv3DOptions {padding: SAME, stride_d: 1, stride_w: 2, stride_h: 1}",
            .inputs = {I32({5}, {1, 1, 1, 4, 1}).Const(), MakeFilter().Reshaped({1, 1, 3, 1, 1}),
                       MakeWiderImage().Reshaped({1, 1, 1, 3, 1})},
            .error = "output shape [1,1,1,4,1] requires an input of shape [1,1,1,2,1]"});
}

TEST(TransposeConvolutionTest, MediaPipeVariantUsesTheStoredOutputShape) {
  const int32_t same_with_strides[] = {1, 2, 1};
  OpOptions options;
  options.bytes.resize(sizeof(same_with_strides));
  std::memcpy(options.bytes.data(), same_with_strides, sizeof(same_with_strides));
  ModelBuilder model;
  model.SetOutputs(
      {model.Op("Convolution2DTransposeBias",
                {model.Add(MakeImage()), model.Add(MakeFilter()), model.Add(F32({1}, {0}).Const())},
                F32({1, 1, 3, 1}), options)});
  ExpectModel(model, {{{MakeImage()}, {F32({1, 1, 3, 1}, {2, 13, 20})}},
                      {{MakeWiderImage()}, {F32({1, 1, 5, 1}, {2, 13, 20, 130, 200})}}});
}

}  // namespace
}  // namespace twite::test
