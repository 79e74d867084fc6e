// Tests the names and the order of the passes, and that any subset of them gives correct results.
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "tests/generators/generators.h"
#include "tests/passes/pass_helpers.h"

namespace twite::test {
namespace {

TEST(PassListTest, HasNamedPassesInOrder) {
  const std::vector<std::string_view> expected_names = {"convert_batch_matmul",
                                                        "hoist_loop_invariants",
                                                        "eliminate_dead_nodes",
                                                        "canonicalize",
                                                        "recognize_softplus",
                                                        "recognize_layer_norms",
                                                        "hoist_transposes",
                                                        "fold_copies",
                                                        "fuse_padding",
                                                        "fuse_dilations",
                                                        "mark_discontinuous_consumers",
                                                        "fuse_epilogues",
                                                        "expand_depth_multiplier",
                                                        "fuse_elementwise",
                                                        "eliminate_concatenations"};
  EXPECT_EQ(GetPassNames(*BuiltinRegistry()), expected_names);
}

// The parameter is the name of a graph generator.
class PassSubsetTest : public testing::TestWithParam<std::string> {
 protected:
  // Compares a new random graph with the reference, under the passes that `should_keep` selects.
  void ExpectCorrectResults(absl::FunctionRef<bool(RandomGraph&, std::string_view)> should_keep) {
    RandomGraph graph(++seed_, {.elements = 500});
    FindGenerator(GetParam())->generate(graph);
    auto registry = std::make_shared<Registry>(*BuiltinRegistry());
    FilterPasses(*registry, [&](std::string_view name) { return should_keep(graph, name); });
    const absl::Status status =
        CompareWithReference(graph, registry, graph.tolerance_scale()).status();
    EXPECT_TRUE(status.ok()) << status
                             << "\nPasses: " << absl::StrJoin(GetPassNames(*registry), ", ") << "\n"
                             << graph.ToString();
  }

 private:
  uint64_t seed_ = uint64_t{1000} * GTEST_FLAG_GET(random_seed);
};

TEST_P(PassSubsetTest, EachPassIsCorrectAlone) {
  for (const Pass& pass : BuiltinRegistry()->passes()) {
    ExpectCorrectResults([&](RandomGraph& /*graph*/, auto name) { return name == pass.name; });
  }
}

TEST_P(PassSubsetTest, EachPassCanBeDisabled) {
  for (const Pass& pass : BuiltinRegistry()->passes()) {
    ExpectCorrectResults([&](RandomGraph& /*graph*/, auto name) { return name != pass.name; });
  }
}

TEST_P(PassSubsetTest, RandomSubsetsAreCorrect) {
  for (int i = 0; i < 30; ++i) {
    ExpectCorrectResults([](RandomGraph& graph, auto /*name*/) { return graph.Bernoulli(1, 2); });
  }
}

INSTANTIATE_TEST_SUITE_P(, PassSubsetTest,
                         testing::Values("AnyLayerAndActivation", "Attention", "BATCH_MATMUL",
                                         "BatchMatMulOfCopies", "BroadcastOperand", "ChainOfCopies",
                                         "ChannelsFirst", "ConvolutionAndNeighbours",
                                         "DEPTHWISE_CONV_2D", "DeadBranch", "DilationByBatch",
                                         "ElementwiseDag", "ImageNetwork", "NestedConcatenations",
                                         "Normalization", "RandomDag", "RecurrentLoop",
                                         "SelectAsPrelu", "SequenceConvolution"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace twite::test
