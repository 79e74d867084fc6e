// Compares every optimized kernel in the registry with the reference kernel on random nodes.
#include <gtest/gtest.h>

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include "interpreter/model/model_file.h"
#include "tests/generators/trial.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

// Returns the operators that have optimized kernels, except for the fused operators that only
// passes create. The pass tests cover those.
std::vector<const OperatorEntry*> GetAcceleratedOperators() {
  std::vector<const OperatorEntry*> entries;
  for (const OperatorEntry& entry : BuiltinRegistry()->operators()) {
    if (!entry.kernels.empty() && entry.code <= BuiltinOperator_MAX) entries.push_back(&entry);
  }
  return entries;
}

class OptimizedKernelsTest : public testing::TestWithParam<const OperatorEntry*> {};

TEST_P(OptimizedKernelsTest, AgreeWithTheReference) {
  const OperatorEntry& entry = *GetParam();
  const GraphGenerator* generator = FindGenerator(entry.name);
  ASSERT_NE(generator, nullptr) << "tests/generators has no node generator for " << entry.name;
  // An operator with several kernels has many more code paths, so it gets more trials.
  const int trial_multiplier = entry.kernels.size() > 1 ? 4 : 1;
  for (const CoverageCounts& coverage : ExpectAgreement(
           *generator, {{.count = 12 * trial_multiplier, .elements = 1000},
                        {.count = 4 * trial_multiplier, .elements = 300, .special_values = true},
                        {.count = 2 * trial_multiplier, .elements = 40000}})) {
    for (const KernelEntry& kernel : entry.kernels) {
      EXPECT_TRUE(coverage.contains(absl::StrCat(entry.name, " on ", kernel.name)))
          << kernel.name << " was not selected for any node";
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, OptimizedKernelsTest, testing::ValuesIn(GetAcceleratedOperators()),
                         [](const auto& info) { return info.param->name; });

TEST(GemvTest, AgreesWithTheReferenceOnLowBitWeights) {
  ExpectAgreement({"LowBitWeights", GenerateLowBitLayer}, {{.count = 150}});
}

TEST(GemvTest, IsSelectedAgainAfterAResizeAndKeepsThePackedWeights) {
  ModelBuilder model;
  const std::vector<int> operands = {model.Add(F32({1, 256})), model.Add(F32({256, 256}).Const())};
  model.SetOutputs({model.Op(BuiltinOperator_FULLY_CONNECTED, operands, F32())});
  Interpreter interpreter = CreateInterpreter(model);
  const auto get_rejections = [&](int64_t row_count) {
    OrDie(interpreter.ResizeInput(0, {row_count, 256}));
    OrDie(interpreter.Invoke());
    return interpreter.Plan()[0].refusals;
  };
  EXPECT_EQ(get_rejections(1), "");
  const size_t unpacked_bytes = Memory::InUse();
  EXPECT_NE(get_rejections(8), "");
  EXPECT_EQ(get_rejections(1), "");
  EXPECT_GE(Memory::InUse(), unpacked_bytes + (sizeof(float) * 256 * 256));
}

TEST(FloatRoundingTest, OptimizedKernelsRejectOutputScalesBelowFloatPrecision) {
  const auto make_quantized = [](DataType type, const Shape& shape, float scale) {
    return TestTensor(type, shape).Quantized({.scales = {scale}});
  };
  const std::vector<std::pair<BuiltinOperator, std::vector<TestTensor>>> nodes = {
      {BuiltinOperator_FULLY_CONNECTED, {make_quantized(DataType::kInt8, {8, 64}, 1e-2F).Const()}},
      {BuiltinOperator_MEAN, {I32({1}, {1}).Const()}},
      {BuiltinOperator_GELU, {}}};
  for (const auto& [op, constants] : nodes) {
    for (const float scale : {1e-3F, 1e-8F}) {
      ModelBuilder model;
      std::vector<int> operands = {model.Add(make_quantized(DataType::kInt16, {4, 64}, 1e-4F))};
      for (const TestTensor& constant : constants) operands.push_back(model.Add(constant));
      model.SetOutputs({model.Op(op, operands, make_quantized(DataType::kInt16, {}, scale))});
      Interpreter interpreter = CreateInterpreter(model);
      OrDie(interpreter.Invoke());
      EXPECT_EQ(interpreter.Plan()[0].kernel, scale > 1e-6F ? "simd" : "reference")
          << EnumNameBuiltinOperator(op);
    }
  }
}

TEST(FloatRoundingTest, SumSubtractsTheZeroPointExactly) {
  const TestTensor zeros = TestTensor(DataType::kInt8, {2, 1}, std::vector{-13, -13})
                               .Quantized({.scales = {0.597513F}, .zero_points = {-13}});
  ModelBuilder model;
  model.SetOutputs(
      {model.Op(BuiltinOperator_SUM, {model.Add(zeros), model.Add(I32({1}, {1}).Const())},
                TestTensor(DataType::kInt8, {}).Quantized({.scales = {6e-8F}}))});
  Interpreter interpreter = CreateInterpreter(model);
  RunAndFormatOutputs(interpreter, {zeros});
  EXPECT_EQ(interpreter.outputs()[0]->data<int8_t>()[0], 0);
}

TEST(FloatRoundingTest, ArgMinOrdersValuesOutsideTheFloatRange) {
  RandomGraph graph(1, {});
  const int x = graph.Add(TestTensor(DataType::kInt16, {4, 21}).Quantized(3e38F));
  graph.AddOutput(graph.Op(BuiltinOperator_ARG_MIN, {x, graph.AddInt32Scalar(1)}, I32()));
  ExpectOk(Compare(graph, /*num_threads=*/1).status());
}

TEST(AccumulatorOverflowTest, AccumulatorsBeyond32BitsDoNotWrap) {
  struct Case {
    int64_t depth;
    double min_weight;
    int32_t bias;
    bool fits;
  };
  for (const auto [depth, min_weight, bias, fits] :
       {Case{200, 100, INT32_MAX - 1000, false}, Case{100'000, 100, 0, false},
        Case{100'000, -127, 0, true}}) {
    RandomGraph graph(1, {});
    const TestTensor operand(DataType::kInt8, {2, depth});
    graph.AddOutput(graph.Op(BuiltinOperator_FULLY_CONNECTED,
                             {graph.Add(operand.Quantized(1, -128).Between(100, 127)),
                              graph.Add(operand.Quantized(1).Between(min_weight, 127).Const()),
                              graph.Add(I32({2}, {bias, bias}).Const())},
                             TestTensor(DataType::kInt8, {}).Quantized(3e7F)));
    KernelComparison comparison = OrDie(Compare(graph, /*num_threads=*/1));
    for (const KernelComparison::Candidate& candidate : comparison.candidates()) {
      const bool is_rejected = candidate.name == "xnnpack" && !fits;
      EXPECT_EQ(candidate.interpreter.Plan()[0].kernel == "reference", is_rejected)
          << candidate.name;
    }
  }
}

TEST(EmbeddingLookupKernelTest, ReadsALargeTableFromItsFile) {
  ModelBuilder builder;
  const int ids = builder.Add(I32({3}));
  const int table = builder.Add(F32({1100, 1024}).Const());
  const int rows = builder.Op(BuiltinOperator_GATHER, {table, ids}, F32());
  builder.SetOutputs({rows, builder.Op(BuiltinOperator_FULLY_CONNECTED,
                                       {rows, builder.Add(F32({1100, 1024}).Const())}, F32())});
  const auto in_memory = OrDie(builder.Build());
  const std::string path = testing::TempDir() + "twite_table_rows_test.tflite";
  const absl::Span<const uint8_t> bytes = in_memory->file().bytes();
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  Interpreter mapped = OrDie(Load(path));
  std::remove(path.c_str());
  Interpreter loaded = OrDie(Interpreter::Create(in_memory, BuiltinRegistry()));

  const std::vector<TestTensor> inputs = {I32({3}, {1099, 0, 517})};
  EXPECT_EQ(RunAndFormatOutputs(mapped, inputs), RunAndFormatOutputs(loaded, inputs));
  EXPECT_EQ(mapped.Plan()[0].kernel, "simd");
  EXPECT_EQ(loaded.Plan()[0].kernel, "reference");
}

}  // namespace
}  // namespace twite::test
