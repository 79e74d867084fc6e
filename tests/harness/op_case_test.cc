#include "twite/op_case.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "flatbuffers/flexbuffers.h"
#include "kernels/common/options.h"

namespace twite::test {
namespace {

using ::testing::HasSubstr;

class Copy : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {1, 3}, .optional_inputs = {1}};

  absl::Status Check(Node& node) override {
    TWITE_REQUIRE(node.input(0).rank() < 4, "the rank is too high");
    return node.SetOutput(0, node.input(0).type(), node.input(0).shape());
  }
  absl::Status Run(Node& node) override { return node.output().CopyFrom(node.input(0)); }
};

// Adds its input to a variable, and outputs the sum.
class Accumulate : public Copy {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .state_inputs = {1}, .stateful = true};

  absl::Status Run(Node& node) override {
    *node.state(1).data<float>() += *node.input(0).data<float>();
    return node.output().CopyFrom(node.input(1));
  }
};

// Outputs some of its options.
class OutputOptions : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 0};

  absl::Status Check(Node& node) override { return node.SetOutput(0, DataType::kInt64, {4}); }
  absl::Status Run(Node& node) override {
    const auto& conv = GetBuiltinOptions<Conv2DOptions>(node);
    const absl::Span<const uint8_t> custom = node.custom_options();
    return node.output().Write<int64_t>(
        {conv.padding(), conv.stride_w(),
         GetBuiltinOptions<StablehloConcatenateOptions>(node).dimension(),
         custom.empty()
             ? 0
             : flexbuffers::GetRoot(custom.data(), custom.size()).AsMap()["k"].AsInt64()});
  }
};

enum class Fault : uint8_t { kNone, kOffByOne, kOffByTwo, kWritesNothing, kWritesInput, kFails };

template <Fault kFault>
class FaultyCopy : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(Node& node) {
    TWITE_REQUIRE(node.input(0).rank() == 1, "the input rank is ", node.input(0).rank(),
                  "; only rank 1 is supported");
    return std::make_unique<FaultyCopy>();
  }

  absl::Status Run(Node& node) override {
    TWITE_REQUIRE(kFault != Fault::kFails, "injected failure");
    if (kFault == Fault::kWritesNothing) return absl::OkStatus();
    TWITE_TRY(node.output().CopyFrom(node.input(0)));
    if (kFault == Fault::kOffByOne) *node.output().data<int8_t>() += 1;
    if (kFault == Fault::kOffByTwo) *node.output().data<int8_t>() += 2;
    if (kFault == Fault::kWritesInput) *node.inputs[0]->data<int8_t>() += 1;
    return absl::OkStatus();
  }
};

// The faulty kernel ranks below a correct one, so only a run with that kernel alone exposes it.
template <Fault kFault = Fault::kNone>
ComparisonOptions MakeComparison() {
  auto registry = std::make_shared<Registry>();
  registry->AddCustom<Copy>("Copy");
  registry->AddCustom<Accumulate>("Accumulate");
  registry->AddCustom<OutputOptions>("OutputOptions");
  registry->AddKernel(
      "Copy", {"correct", KernelEntry::Rank::kPreferred, &FaultyCopy<Fault::kNone>::Create});
  registry->AddKernel("Copy",
                      {"faulty", KernelEntry::Rank::kFallback, &FaultyCopy<kFault>::Create});
  return {.registry = registry};
}

std::string GetCopyError(const TestTensor& input, const TestTensor& output,
                         const ComparisonOptions& comparison = MakeComparison()) {
  return std::string(
      CheckOp({.op = "Copy", .inputs = {input}, .outputs = {output}, .comparison = comparison})
          .message());
}

TEST(OpCaseTest, SupportsEveryTypeAsInputAndAsConstant) {
  for (const DataType type : TypesIn(kAllTypes)) {
    const TestTensor tensor =
        type == DataType::kString ? Str({3}, {"a", "", "bc"}) : I32({3}, {1, 0, -1}).As(type);
    EXPECT_EQ(GetCopyError(tensor, tensor), "") << Name(type);
    EXPECT_EQ(GetCopyError(tensor.Const(), tensor), "") << Name(type);
  }
}

TEST(OpCaseTest, ReportsWrongOutputs) {
  EXPECT_THAT(GetCopyError(F32({2}, {1, 2}), F32({2}, {1, 2.001})),
              HasSubstr("output 0: element 1 of float32[2] is 2, but should be 2.001"));
  EXPECT_THAT(GetCopyError(F32({2}), F32({1, 2})), HasSubstr("should be float32[1,2]"));
  EXPECT_NE(GetCopyError(I64({}, {INT64_MAX}), I64({}, {INT64_MAX - 1})), "");
  EXPECT_NE(GetCopyError(Str({}, {"a"}), Str({}, {"b"})), "");
  EXPECT_NE(GetCopyError(C64({}, {{1, 2}}), C64({}, {{1, 3}})), "");
  EXPECT_THAT(GetCopyError(F32({2}, {1}), F32({2})), HasSubstr("gives 1 values for float32[2]"));
}

TEST(OpCaseTest, SpecialValuesMatchOnlyThemselves) {
  EXPECT_EQ(GetCopyError(F32({2}, {kNaN, -kInf}), F32({2}, {kNaN, -kInf})), "");
  EXPECT_NE(GetCopyError(F32({}, {kNaN}), F32({}, {0})), "");
  EXPECT_NE(GetCopyError(F32({}, {0}), F32({}, {kNaN})), "");
  EXPECT_NE(GetCopyError(F32({}, {1e38}), F32({}, {kInf})), "");
}

TEST(OpCaseTest, QuantizesFloatValues) {
  const Quantization rows = {.scales = {0.5, 2}, .zero_points = {1, -1}};
  EXPECT_EQ(GetCopyError(F32({2, 2}, {1, 1000, 4, -4}).QuantizedTo(DataType::kInt8, rows),
                         I8({2, 2}, {3, 127, 1, -3})),
            "");
  const Quantization blocks = {.scales = {0.5, 2}, .block_size = 2};
  EXPECT_EQ(GetCopyError(F32({4}, {1, 9, 4, -4}).QuantizedTo(DataType::kInt4, blocks).Const(),
                         I8({4}, {2, 7, 2, -2}).As(DataType::kInt4)),
            "");
}

TEST(OpCaseTest, ChecksErrors) {
  OpCase op_case = {.op = "Copy",
                    .inputs = {F32({1, 1, 1, 1})},
                    .error = "too high",
                    .comparison = MakeComparison()};
  ExpectOp(op_case);
  op_case.error = "too low";
  EXPECT_THAT(CheckOp(op_case).message(), HasSubstr("the rank is too high"));
  op_case.inputs = {F32()};
  EXPECT_THAT(CheckOp(op_case).message(), HasSubstr("but got none"));
}

TEST(OpCaseTest, LaterRunsResizeAndRecover) {
  ExpectOp({.op = "Copy",
            .inputs = {F32({1}, {1}), Null(), F32().Const()},
            .outputs = {F32({1}, {1.25})},
            .tolerance = 0.25,
            .then = {{.inputs = {F32({1, 1, 1, 1})}, .error = "too high"},
                     {.inputs = {F32({2}, {3, 4})}, .outputs = {F32({2}, {3, 4})}}},
            .comparison = MakeComparison()});
}

TEST(OpCaseTest, VariablesKeepTheirState) {
  ExpectOp({.op = "Accumulate",
            .inputs = {F32({}, {1}), F32({}, {10}).Variable()},
            .outputs = {F32({}, {11})},
            .then = {{.inputs = {F32({}, {5})}, .outputs = {F32({}, {16})}}},
            .comparison = MakeComparison()});
}

TEST(OpCaseTest, ParsesOptions) {
  const auto check = [](const char* options, const TestTensor& expected) {
    return CheckOp({.op = "OutputOptions",
                    .options = options,
                    .outputs = {expected},
                    .comparison = MakeComparison()});
  };
  EXPECT_THAT(check("Conv2DOptions {strid: 2}", I64({4})).message(), HasSubstr("strid"));
  EXPECT_THAT(check("ConvOptions {}", I64({4})).message(), HasSubstr("no options called"));
  ExpectOk(check("Conv2DOptions {padding: VALID, stride_w: 2}", I64({4}, {1, 2, 0, 0})));
  ExpectOk(check("StablehloConcatenateOptions {dimension: 3}", I64({4}, {0, 0, 3, 0})));
  ExpectOk(check("{k: 7, flag: true}", I64({4}, {0, 0, 0, 7})));
}

TEST(OpCaseTest, RandomValuesFollowTheSeedAndTheRange) {
  const auto generate_values = [](uint64_t seed) {
    const Tensor tensor = *I32({200}).Between(-2, 3).ToTensor(seed);
    return std::vector<int32_t>(tensor.values<int32_t>().begin(), tensor.values<int32_t>().end());
  };
  const std::vector<int32_t> values = generate_values(1);
  EXPECT_EQ(values, generate_values(1));
  EXPECT_NE(values, generate_values(2));
  EXPECT_EQ(*std::min_element(values.begin(), values.end()), -2);
  EXPECT_EQ(*std::max_element(values.begin(), values.end()), 3);
}

TEST(KernelComparisonTest, FindsEachKindOfFault) {
  const TestTensor zeros = I8({2}, {0, 0});
  EXPECT_THAT(GetCopyError(zeros, zeros, MakeComparison<Fault::kOffByOne>()),
              HasSubstr("kernels 'faulty' (Copy on faulty) disagree with the reference: output 0: "
                        "element 0 of int8[2] is 1, but should be 0"));
  EXPECT_THAT(GetCopyError(zeros, zeros, MakeComparison<Fault::kWritesNothing>()),
              HasSubstr("disagree"));
  EXPECT_THAT(GetCopyError(zeros, zeros, MakeComparison<Fault::kWritesInput>()),
              HasSubstr("overwritten"));
  EXPECT_THAT(GetCopyError(zeros, zeros, MakeComparison<Fault::kFails>()),
              HasSubstr("injected failure"));
}

TEST(KernelComparisonTest, AKernelMayRejectTheNode) {
  EXPECT_EQ(GetCopyError(I8({2, 1}), I8({2, 1}), MakeComparison<Fault::kFails>()), "");
}

TEST(KernelComparisonTest, AllowsOneStepOrRounding) {
  const TestTensor quantized = I8({1}, {5}).Quantized(0.5);
  EXPECT_EQ(GetCopyError(quantized, quantized, MakeComparison<Fault::kOffByOne>()), "");
  ComparisonOptions options = MakeComparison<Fault::kOffByTwo>();
  EXPECT_NE(GetCopyError(quantized, quantized, options), "");
  EXPECT_EQ(GetCopyError(F32({1}, {5}), F32({1}), options), "");
  options.slack = 2;
  EXPECT_EQ(GetCopyError(quantized, quantized, options), "");
  options.slack = 0;
  EXPECT_NE(GetCopyError(F32({1}, {5}), F32({1}), options), "");
}

TEST(KernelComparisonTest, ComparesWholeGraphsOnRandomValues) {
  ModelBuilder model(/*seed=*/7);
  const int first = model.Op("Copy", {model.Add(I32({9}))}, I32());
  model.SetOutputs(
      {model.Op("Copy", {first}, I32()), model.Op("Copy", {model.Add(F32({5}).Const())}, F32())});
  ExpectKernelsAgree(model, MakeComparison());
  EXPECT_THAT(CheckModel(model, {Invocation()}, MakeComparison<Fault::kOffByOne>()).message(),
              HasSubstr("disagree"));
}

}  // namespace
}  // namespace twite::test
