// Results are a function of the model and the inputs: not of earlier calls, the thread count, or,
// for quantized models, the other rows of the batch.
#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "tests/generators/resizable_network.h"
#include "tests/generators/trial.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

using enum NetworkPrecision;

Tensor GenerateInput(const Tensor& input, const Shape& shape, RandomGenerator& random) {
  return OrDie(TestTensor(input.type(), shape).ToTensor(random.UniformInt(0, 1 << 30)));
}

std::string GetOutputBytes(const Runner& runner) {
  std::string bytes;
  for (const Tensor* output : runner.outputs()) {
    bytes.append(output->data<char>(), output->byte_size());
  }
  return bytes;
}

std::string ComputeOutputBytes(Runner runner, const Tensor& input) {
  OrDie(runner.ResizeInput(0, input.shape()));
  OrDie(runner.inputs()[0]->CopyFrom(input));
  OrDie(runner.Invoke());
  return GetOutputBytes(runner);
}

// Calls `check` with `count` empty graphs for each instruction set.
template <typename Check>
void ForEachGraph(int count, Check check, const GraphOptions& options = {}) {
  uint64_t seed = uint64_t{1000} * GTEST_FLAG_GET(random_seed);
  for (const int64_t target : ScopedTarget::GetSupportedTargets()) {
    const ScopedTarget scope(target);
    for (int i = 0; i < count; ++i) {
      RandomGraph graph(++seed, options);
      check(graph);
    }
  }
}

// Applies random calls to interpreters that share one model, and compares each result with that of
// a new interpreter of a newly loaded model.
void CheckCallSequence(RandomGraph& graph) {
  const std::vector<SubgraphBuilder*> subgraphs = {&graph, &graph.AddSubgraph()};
  for (SubgraphBuilder* subgraph : subgraphs) {
    AddResizableNetwork(graph, *subgraph,
                        graph.Pick({kFloat, kFloat, kDynamicRange, kDynamicRange, kInt8, kInt16}));
    graph.AddSignature({absl::StrCat(subgraph->index()),
                        {{"x", subgraph->inputs()[0]}},
                        {{"y", subgraph->outputs()[0]}},
                        subgraph->index()});
  }
  const std::vector<uint8_t> file = OrDie(graph.Serialize());
  const auto create_interpreter = [options = InterpreterOptions{.num_threads = graph.Pick({1, 2})}](
                                      std::shared_ptr<const Model> model) {
    return OrDie(Interpreter::Create(std::move(model), ScopedTarget::GetRegistry(), options));
  };
  std::vector<Interpreter> interpreters;
  interpreters.push_back(create_interpreter(OrDie(LoadModel(file))));
  std::string calls;
  for (int call = 0; call < 20; ++call) {
    const int64_t index = graph.UniformInt(0, std::ssize(interpreters) - 1);
    const std::string key = graph.Pick({"0", "0", "1"});
    Runner runner = key == "0" && graph.Bernoulli(1, 2)
                        ? interpreters[index]
                        : OrDie(interpreters[index].GetSignature(key));
    const Tensor& input = *runner.inputs()[0];
    const Shape shape =
        graph.Bernoulli(1, 5) ? input.shape() : GenerateInputShape(graph, input.dim(3));
    const std::string action = graph.Pick({"resize", "allocate", "copy", "run", "run", "run"});
    absl::StrAppend(&calls, "\n  interpreter ", index, ", signature ", key, ": ", action, shape);
    OrDie(runner.ResizeInput(0, shape));
    if (action == "allocate") OrDie(runner.AllocateTensors());
    if (action == "copy") {
      Interpreter copy = create_interpreter(interpreters[index].model());
      OrDie(OrDie(copy.GetSignature(key)).ResizeInput(0, shape));
      if (graph.Bernoulli(1, 2)) interpreters.erase(interpreters.begin() + index);
      interpreters.push_back(std::move(copy));
    }
    if (action != "run") continue;
    const Tensor values = GenerateInput(input, shape, graph);
    Interpreter fresh = create_interpreter(OrDie(LoadModel(file)));
    ASSERT_TRUE(ComputeOutputBytes(runner, values) ==
                ComputeOutputBytes(OrDie(fresh.GetSignature(key)), values))
        << "The calls:" << calls << "\nThe main subgraph:\n"
        << graph.ToString();
  }
}

TEST(DeterminismTest, ResultsDoNotDependOnEarlierCalls) { ForEachGraph(30, CheckCallSequence); }

TEST(DeterminismTest, QuantizedResultsDoNotDependOnTheBatch) {
  ForEachGraph(60, [](RandomGraph& graph) {
    AddResizableNetwork(graph, graph, graph.Pick({kDynamicRange, kDynamicRange, kInt8, kInt16}));
    Interpreter interpreter =
        OrDie(Interpreter::Create(OrDie(graph.Build()), ScopedTarget::GetRegistry()));
    Shape shape = GenerateInputShape(graph, interpreter.inputs()[0]->dim(3));
    shape[0] = shape[1] * shape[2] == 1 ? graph.Pick({2, 3, 7, 17, 25}) : graph.UniformInt(2, 3);
    const Tensor batch = GenerateInput(*interpreter.inputs()[0], shape, graph);
    const std::string expected = ComputeOutputBytes(interpreter, batch);
    std::string actual;
    Tensor image = OrDie(Tensor::Zeros(batch.type(), {1, shape[1], shape[2], shape[3]}));
    for (int64_t i = 0; i < shape[0]; ++i) {
      std::memcpy(image.data(), batch.data() + (i * image.byte_size()), image.byte_size());
      actual += ComputeOutputBytes(interpreter, image);
    }
    EXPECT_TRUE(actual == expected) << "The batch " << batch.ToString() << ":\n"
                                    << graph.ToString();
  });
}

TEST(DeterminismTest, NetworkResultsDoNotDependOnTheThreadCount) {
  ForEachGraph(40, [](RandomGraph& graph) {
    AddResizableNetwork(graph, graph, graph.Pick({kFloat, kDynamicRange, kDynamicRange, kInt16}));
    const auto model = OrDie(graph.Build());
    Interpreter serial = OrDie(Interpreter::Create(model, ScopedTarget::GetRegistry()));
    const Tensor& input = *serial.inputs()[0];
    const Tensor values = GenerateInput(input, GenerateInputShape(graph, input.dim(3)), graph);
    const InterpreterOptions options = {.num_threads = graph.Pick({2, 3, 4})};
    Interpreter parallel = OrDie(Interpreter::Create(model, ScopedTarget::GetRegistry(), options));
    EXPECT_TRUE(ComputeOutputBytes(parallel, values) == ComputeOutputBytes(serial, values))
        << options.num_threads << " threads on " << values.ToString() << ":\n"
        << graph.ToString();
  });
}

// A float kernel may precede a quantized layer, so no kernel may round by the thread count.
TEST(DeterminismTest, KernelResultsDoNotDependOnTheThreadCount) {
  for (const std::vector<GraphGenerator>* generators :
       {&GetNodeGenerators(), &GetPatternGenerators()}) {
    uint64_t seed = uint64_t{1000} * GTEST_FLAG_GET(random_seed);
    for (const GraphGenerator& generator : *generators) {
      RandomGraph graph(++seed, {.elements = 40000});
      generator.generate(graph);
      const auto model = OrDie(graph.Build());
      const auto compute_output_bytes = [&](int num_threads) {
        Interpreter interpreter = OrDie(
            Interpreter::Create(model, ScopedTarget::GetRegistry(), {.num_threads = num_threads}));
        for (size_t i = 0; i < graph.inputs().size(); ++i) {
          const TestTensor& input = graph.tensors()[graph.inputs()[i]];
          OrDie(interpreter.inputs()[i]->CopyFrom(OrDie(input.ToTensor(seed + i))));
        }
        OrDie(interpreter.Invoke());
        return GetOutputBytes(interpreter);
      };
      EXPECT_TRUE(compute_output_bytes(3) == compute_output_bytes(1)) << graph.ToString();
    }
  }
}

}  // namespace
}  // namespace twite::test
