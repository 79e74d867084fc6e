// Runs the fuzz targets on seeded inputs, and the models on which the fuzzers found bugs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "tests/fuzz/model_mutator.h"
#include "tests/fuzz/targets.h"
#include "tests/generators/generators.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

TEST(FuzzTest, Graphs) {
  RandomGenerator random(GTEST_FLAG_GET(random_seed));
  for (int i = 0; i < 600; ++i) {
    std::vector<uint8_t> fuzzer_bytes(16);
    for (uint8_t& byte : fuzzer_bytes) byte = random.UniformInt(0, 255);
    ExpectOk(FuzzGraph(fuzzer_bytes));
  }
}

TEST(FuzzTest, MutatedBytes) {
  RandomGenerator random(GTEST_FLAG_GET(random_seed));
  for (const GraphGenerator& generator : GetNodeGenerators()) {
    RandomGraph graph(random.UniformInt(0, INT32_MAX), {.elements = 20});
    generator.generate(graph);
    const std::vector<uint8_t> file = OrDie(graph.Serialize());
    for (int i = 0; i < 40; ++i) {
      std::vector<uint8_t> mutated = file;
      mutated[random.UniformInt(0, std::ssize(file) - 1)] = GetBoundaryInteger(random);
      ExpectOk(FuzzModel(mutated));
    }
  }
}

// ASan fails this test if a full vector is loaded from the scalar padding value.
TEST(FuzzTest, PadOfEmptyTensor) {
  ModelBuilder model;
  const int x = model.Add(F32({100, 0}));
  const int paddings = model.Add(I32({2, 2}, {1, 1, 1, 1}).Const());
  model.SetOutputs({model.Op(BuiltinOperator_PAD, {x, paddings}, F32())});
  Interpreter interpreter = CreateInterpreter(model);
  ExpectOk(interpreter.Invoke());
  EXPECT_THAT(interpreter.outputs()[0]->values<float>(), testing::Each(0));
}

}  // namespace
}  // namespace twite::test
