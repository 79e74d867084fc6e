// Property tests that compare optimized graphs with the reference kernels, on random instances of
// the patterns that the passes rewrite.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tests/generators/trial.h"
#include "tests/interpreter/helpers.h"
#include "tests/passes/pass_helpers.h"

namespace twite::test {
namespace {

// Expects the kernels to agree on the graphs of `generator`. `expected_keys` are keys of
// CoverageCounts, which show that the pass was applied on the best target.
void ExpectRewrites(const char* generator, const std::vector<std::string>& expected_keys,
                    const std::vector<TrialConfig>& trials = {{.count = 20},
                                                              {.count = 1, .elements = 40000}}) {
  const CoverageCounts coverage = ExpectAgreement(*FindGenerator(generator), trials).front();
  for (const std::string& key : expected_keys) {
    EXPECT_TRUE(coverage.contains(key))
        << key << " is not among " << testing::PrintToString(coverage);
  }
}

bool HasStep(const Runner& runner, std::string_view op) {
  return std::ranges::any_of(runner.Plan(), [&](const StepInfo& step) { return step.op == op; });
}

// Tests the fusions that depend on the backend, so that the result does not depend on the host.
// With a backend that supports every fusion, each of `fused_ops` must disappear from one of the
// graphs.
void ExpectFusions(const char* generator, const std::set<std::string>& fused_ops,
                   const TrialConfig& config) {
  ExpectAgreement(*FindGenerator(generator), {config});
  const std::shared_ptr<const Registry> registry = CreateFusingRegistry();
  std::set<std::string> removed_ops;
  for (int seed = 0; seed < config.count; ++seed) {
    RandomGraph graph(seed, {config.elements});
    FindGenerator(generator)->generate(graph);
    auto comparison = CompareWithReference(graph, registry, graph.tolerance_scale());
    ASSERT_TRUE(comparison.ok()) << comparison.status() << "\n" << graph.ToString();
    for (const std::string& op : fused_ops) {
      if (HasStep(comparison->reference(), op) &&
          !HasStep(comparison->candidates().back().interpreter, op)) {
        removed_ops.insert(op);
      }
    }
  }
  EXPECT_EQ(removed_ops, fused_ops);
}

TEST(PassesTest, EliminateDeadNodes) { ExpectRewrites("DeadBranch", {"no SIGN"}, {{.count = 3}}); }

TEST(PassesTest, RecognizePrelu) {
  ExpectRewrites("SelectAsPrelu", {"PRELU", "no GREATER"},
                 {{.count = 15}, {.count = 5, .special_values = true}});
}

TEST(PassesTest, EliminateBroadcasts) {
  ExpectRewrites("BroadcastOperand", {"no BROADCAST_TO", "no FILL"});
}

TEST(PassesTest, RecognizeNormalizations) {
  ExpectRewrites("Normalization", {"MEAN_SQUARE", "LAYER_NORM", "no MEAN"},
                 {{.count = 40}, {.count = 2, .elements = 40000}});
}

TEST(PassesTest, FoldCopies) {
  ExpectRewrites("ChainOfCopies", {"STRIDED_COPY", "no TRANSPOSE"}, {{.count = 60}});
  ExpectFusions("BatchMatMulOfCopies", {"TRANSPOSE"}, {.count = 40});
}

TEST(PassesTest, BatchMatMulWithUint8WeightsKeepsThemUnsigned) {
  RandomGraph graph(1, {});
  const TestTensor weights = TestTensor(DataType::kUInt8, {14, 6}).Quantized(0.01F).Const();
  graph.AddOutput(
      graph.Op(BuiltinOperator_BATCH_MATMUL, {graph.Add(F32({2, 14})), graph.Add(weights)}, F32()));
  ExpectOk(Compare(graph, /*num_threads=*/1).status());
}

TEST(PassesTest, InlineComposites) { ExpectRewrites("Composites", {"no STABLEHLO_COMPOSITE"}); }

TEST(PassesTest, HoistTransposes) { ExpectRewrites("ChannelsFirst", {"no TRANSPOSE"}); }

TEST(PassesTest, FuseDilation) { ExpectRewrites("DilationByBatch", {"no SPACE_TO_BATCH_ND"}); }

TEST(PassesTest, EliminateConcatenations) {
  ExpectRewrites("NestedConcatenations", {}, {{.count = 40}});
}

TEST(PassesTest, FuseIntoConvolutions) {
  ExpectRewrites("ConvolutionAndNeighbours", {"no PAD", "no ADD", "no MUL"},
                 {{.count = 60}, {.count = 4, .elements = 40000}});
  ExpectFusions("AnyLayerAndActivation", {"HARD_SWISH", "LEAKY_RELU"},
                {.count = 100, .elements = 500});
  ExpectFusions("SequenceConvolution", {"PAD", "ADD"}, {.count = 30});
}

TEST(PassesTest, FuseElementwise) {
  ExpectRewrites(
      "ElementwiseDag", {"ELEMENTWISE_GROUP"},
      {{.count = 30}, {.count = 10, .special_values = true}, {.count = 2, .elements = 40000}});
}

TEST(PassesTest, HoistLoopInvariants) {
  ExpectRewrites("RecurrentLoop", {}, {{.count = 20}});
  // A plan does not list the nodes of a WHILE body, but the observer sees every subgraph.
  std::set<std::string> ops;
  InterpreterOptions options;
  options.pass_observer = [&](const PassInfo& pass) {
    for (const auto& node : pass.nodes) ops.emplace(node.op);
  };
  for (uint64_t seed = 0; seed < 4; ++seed) {
    RandomGraph graph(seed, {});
    FindGenerator("RecurrentLoop")->generate(graph);
    ExpectOk(OrDie(Interpreter::Create(OrDie(graph.Build()), BuiltinRegistry(), options)).Invoke());
  }
  EXPECT_TRUE(ops.contains("READ_ROW") && ops.contains("WRITE_ROW")) << testing::PrintToString(ops);
}

TEST(PassesTest, ConvertBatchMatMulToFullyConnected) {
  ExpectRewrites("BATCH_MATMUL", {"FULLY_CONNECTED"}, {{.count = 40}});
}

TEST(PassesTest, ExpandDepthMultiplier) {
  ExpectRewrites("DEPTHWISE_CONV_2D", {"STRIDED_COPY"}, {{.count = 40}});
}

TEST(PassesTest, PreserveAttentionResults) { ExpectRewrites("Attention", {}); }

TEST(PassesTest, PreserveWideConvolutionResults) {
  ExpectRewrites("WideConvolution", {"CONV_2D on simd"},
                 {{.count = 8}, {.count = 3, .special_values = true}});
}

TEST(PassesTest, ComposeOnRandomDags) {
  ExpectRewrites("RandomDag", {},
                 {{.count = 100, .elements = 500}, {.count = 3, .elements = 100000}});
}

TEST(PassesTest, FormPipelines) {
  ExpectRewrites("ImageNetwork", {"pipeline"}, {{.count = 20}, {.count = 6, .elements = 250000}});
}

}  // namespace
}  // namespace twite::test
