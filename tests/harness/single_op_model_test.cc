#include "twite/single_op_model.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest-spi.h"

namespace twite::test {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;
using ::testing::Not;

// This exposes `builder_`, which subclasses usually access in their constructors.
struct OpModel : SingleOpModel {
  void SetOp(BuiltinOperator op) { SetBuiltinOp(op, BuiltinOptions_NONE, 0); }
  using SingleOpModel::builder_;
};

// Adds its input and its first byte of options to a variable, and outputs the sum.
class AccumulateWithOffset : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 3, .optional_inputs = {1}, .state_inputs = {2}, .stateful = true};

  absl::Status Check(Node& node) override {
    TWITE_REQUIRE(node.optional_input(1) == nullptr && node.intermediates.size() == 1 &&
                      node.intermediates[0]->scale() == 0.5F,
                  "expected a null input 1 and one intermediate with scale 0.5");
    return node.SetOutput(0, DataType::kInt32, {1});
  }
  absl::Status Run(Node& node) override {
    *node.state(2).data<int32_t>() += *node.input(0).data<int32_t>() + node.custom_options()[0];
    return node.output().CopyFrom(node.input(2));
  }
};

class WrongNeg : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(Node& /*node*/) {
    return std::make_unique<WrongNeg>();
  }
  absl::Status Run(Node& node) override { return node.output().CopyFrom(node.input(0)); }
};

TEST(SingleOpModelTest, RunsABuiltinWithOptionsAndAConstant) {
  OpModel m;
  const int x = m.AddInput(TensorType_FLOAT32);
  m.AddConstInput<float>(TensorType_FLOAT32, {1, -5}, {2});
  const int sum = m.AddOutput(TensorType_FLOAT32);
  m.SetBuiltinOp(BuiltinOperator_ADD, BuiltinOptions_AddOptions,
                 CreateAddOptions(m.builder_, ActivationFunctionType_RELU).Union());
  m.BuildInterpreter({{2, 2}});
  m.PopulateTensor<float>(x, {1, 2, 0, 0});
  const float rest[] = {3, 8};
  m.PopulateTensor(x, 2, std::begin(rest), std::end(rest));
  ASSERT_EQ(m.Invoke(), kTfLiteOk);
  EXPECT_THAT(m.ExtractVector<float>(sum), ElementsAre(2, 0, 4, 3));
  EXPECT_THAT(m.GetTensorShape(sum), ElementsAre(2, 2));
  EXPECT_EQ(m.GetTensorSize(sum), 4);
}

TEST(SingleOpModelTest, QuantizesByARangeOrByAScale) {
  OpModel m;
  const int x = m.AddInput({TensorType_UINT8, {3}, /*min=*/-1, /*max=*/4.1F});
  const int y = m.AddOutput({TensorType_INT8, {}, 0, 0, /*scale=*/0.5, /*zero_point=*/-3});
  m.SetOp(BuiltinOperator_QUANTIZE);
  m.BuildInterpreter({m.GetShape(x)});
  EXPECT_FLOAT_EQ(m.GetScale(x), 0.02F);
  EXPECT_EQ(m.GetZeroPoint(x), 50);
  m.QuantizeAndPopulate<uint8_t>(x, {-1, 0.5, 99});
  EXPECT_THAT(m.ExtractVector<uint8_t>(x), ElementsAre(0, 75, 255));
  ASSERT_EQ(m.Invoke(), kTfLiteOk);
  EXPECT_THAT(m.ExtractVector<int8_t>(y),
              ElementsAreArray(Quantize<int8_t>({-1, 0.5, 4}, 0.5, -3)));
  EXPECT_THAT(m.GetDequantizedOutput<int8_t>(y), ElementsAre(-1, 0.5, 4));
  EXPECT_THAT(Dequantize<int8_t>({-5, 1}, 0.5, -3), ElementsAre(-1, 2));
}

TEST(SingleOpModelTest, FitsScalesToEachChannel) {
  OpModel m;
  const int x = m.AddInput({TensorType_INT8, {1, 2}, 0, 0, 1, 0});
  const int weights = m.AddInput({TensorType_INT8, {2, 2}, 0, 0, 0, 0, true, {1, 1}, {0, 0}, 0});
  const int bias = m.AddInput({TensorType_INT32, {2}, 0, 0, 0, 0, true, {0.5, 0.25}, {0, 0}, 0});
  const int y = m.AddOutput({TensorType_INT8, {}, 0, 0, 1, 0});
  m.SetOp(BuiltinOperator_FULLY_CONNECTED);
  m.BuildInterpreter({});
  m.QuantizeAndPopulate<int8_t>(x, {1, 2});
  m.PerChannelSymmetricQuantizeAndPopulate(weights, {63.5, 1, -31.75, 2});
  m.PerChannelQuantizeBias(bias, {0.5, 0.75});
  EXPECT_THAT(m.ExtractVector<int8_t>(weights), ElementsAre(127, 2, -127, 8));
  EXPECT_THAT(m.ExtractVector<int32_t>(bias), ElementsAre(1, 3));
  ASSERT_EQ(m.Invoke(), kTfLiteOk);
  EXPECT_THAT(m.GetDequantizedOutput<int8_t>(y), ElementsAre(66, -27));

  m.SignedSymmetricQuantizeAndPopulate(weights, {254, 2, 0, -4});
  EXPECT_EQ(m.GetScale(weights), 2);
  EXPECT_THAT(m.ExtractVector<int8_t>(weights), ElementsAre(127, 1, 0, -2));
}

TEST(SingleOpModelTest, SupportsStringsAndReportsAFailedRun) {
  OpModel m;
  const int strings = m.AddInput({TensorType_STRING, {1}});
  const int index = m.AddInput({TensorType_INT32, {2}});
  const int gathered = m.AddOutput(GetTensorType<std::string>());
  m.SetOp(BuiltinOperator_GATHER);
  m.BuildInterpreter({});
  m.PopulateTensor<int32_t>(index, {2, 0});
  m.PopulateStringTensor(strings, {"a", "", "ccc"});
  ASSERT_EQ(m.Invoke(), kTfLiteOk);
  EXPECT_THAT(m.ExtractVector<std::string>(gathered), ElementsAre("ccc", "a"));
  m.PopulateTensor<int32_t>(index, {0, 3});
  EXPECT_EQ(m.Invoke(), kTfLiteError);
  EXPECT_THAT(std::string(m.status().message()), HasSubstr("GATHER"));
}

TEST(SingleOpModelTest, RunsACustomOperatorWithEveryKindOfOperand) {
  OpModel m;
  const int x = m.AddInput({TensorType_INT32, {1}});
  EXPECT_EQ(m.AddNullInput(), -1);
  m.AddVariableInput({TensorType_INT32, {1}});
  m.AddIntermediate(TensorType_INT16, {0.5}, {0});
  const int sum = m.AddOutput(TensorType_INT32);
  m.SetCustomOp<AccumulateWithOffset>("AccumulateWithOffset", {10});
  m.BuildInterpreter({});
  m.PopulateTensor<int32_t>(x, {1});
  for (const int32_t expected : {11, 22}) {
    ASSERT_EQ(m.Invoke(), kTfLiteOk) << m.status();
    EXPECT_THAT(m.ExtractVector<int32_t>(sum), ElementsAre(expected));
  }
}

TEST(SingleOpModelTest, FailsTheTestIfAKernelDisagrees) {
  auto registry = std::make_shared<Registry>(*BuiltinRegistry());
  registry->AddKernel(BuiltinOperator_NEG,
                      {"wrong", KernelEntry::Rank::kFallback, &WrongNeg::Create});
  OpModel m;
  const int x = m.AddInput({TensorType_FLOAT32, {1}});
  m.AddOutput(TensorType_FLOAT32);
  m.SetOp(BuiltinOperator_NEG);
  m.SetComparison({.registry = registry});
  m.BuildInterpreter({});
  m.PopulateTensor<float>(x, {1});
  EXPECT_NONFATAL_FAILURE(m.Invoke(), "wrong");
}

TEST(SingleOpModelDeathTest, BuildInterpreterAbortsIfAllocationFails) {
  OpModel m;
  m.AddInput({TensorType_FLOAT32, {2}});
  m.AddInput({TensorType_FLOAT32, {3}});
  m.AddOutput(TensorType_FLOAT32);
  m.SetOp(BuiltinOperator_ADD);
  EXPECT_DEATH(m.BuildInterpreter({}), "broadcast");
  m.BuildInterpreter({}, /*num_threads=*/-1, false, false, /*allocate_and_delegate=*/false);
  EXPECT_EQ(m.AllocateTensors(), kTfLiteError);
}

TEST(ArrayFloatNearTest, AllowsAnAbsoluteOrARelativeError) {
  const std::vector<float> actual = {1.05F, 102, static_cast<float>(kNaN)};
  const std::vector<float> expected = {1, 100, static_cast<float>(kNaN)};
  EXPECT_THAT(actual, ElementsAreArray(ArrayFloatNear(expected, 0.1, 0.03)));
  EXPECT_THAT(actual, Not(ElementsAreArray(ArrayFloatNear(expected, 0.1))));
}

}  // namespace
}  // namespace twite::test
