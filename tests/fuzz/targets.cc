#include "tests/fuzz/targets.h"

#include <chrono>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "tests/fuzz/model_mutator.h"
#include "tests/generators/trial.h"

namespace twite::test {
namespace {

// The seed depends only on `bytes`, so that a failure is reproducible.
uint64_t ComputeSeed(absl::Span<const uint8_t> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

// The time limit cannot interrupt a node, so models with large nodes are prepared but not run.
bool IsSmallEnoughToRun(const Runner& runner) {
  constexpr uint64_t kMaxMultiplyAccumulates = 1 << 22;
  constexpr int64_t kMaxElements = 1 << 16;
  for (const StepInfo& step : runner.Plan()) {
    if (step.multiply_accumulates > kMaxMultiplyAccumulates) return false;
    for (const auto& tensors : {step.inputs, step.outputs}) {
      for (const Tensor* tensor : tensors) {
        if (tensor != nullptr && tensor->size() > kMaxElements) return false;
      }
    }
  }
  return true;
}

absl::Status FillInput(Tensor& input, RandomGenerator& random) {
  constexpr int64_t kMaxWrittenElements = 512;
  const int64_t boundary_period = random.Pick({2, 10, 1000});
  const int64_t max_integer = random.LogUniformInt(6);
  for (int64_t i = 0; i < std::min(input.size(), kMaxWrittenElements); ++i) {
    Scalar value = random.Bernoulli(1, boundary_period) ? GetBoundaryInteger(random)
                                                        : random.UniformInt(0, max_integer);
    if (kFloatTypes.contains(input.type())) {
      value = random.Bernoulli(1, boundary_period) ? GetBoundaryFloat(random)
                                                   : random.UniformReal(-2, 2);
    }
    if (input.type() == DataType::kString) {
      value = random.Pick<std::string_view>({"", "a", "a b  c"});
    }
    TWITE_TRY(value.Store(input.type(), input.data(), i));
  }
  return absl::OkStatus();
}

// Returns the shape of each output, or nullopt for an output with a dynamic shape.
absl::StatusOr<std::vector<std::optional<Shape>>> RunWithRandomInputs(Runner& runner,
                                                                      RandomGenerator random,
                                                                      bool resize_inputs) {
  for (int i = 0; resize_inputs && i < std::ssize(runner.inputs()); ++i) {
    Shape shape = runner.inputs()[i]->shape();
    if (shape.empty() || random.Bernoulli(1, 2)) continue;
    shape[static_cast<int>(random.UniformInt(0, shape.rank() - 1))] = random.UniformInt(0, 9);
    TWITE_TRY(runner.ResizeInput(i, shape));
  }
  TWITE_TRY(runner.AllocateTensors());
  if (!IsSmallEnoughToRun(runner)) {
    return absl::DeadlineExceededError("the model is too large to run");
  }
  for (Tensor* input : runner.inputs()) {
    if (input->role() != Tensor::Role::kConstant) TWITE_TRY(FillInput(*input, random));
  }
  TWITE_TRY(runner.Invoke());
  std::vector<std::optional<Shape>> shapes;
  for (const Tensor* output : runner.outputs()) {
    // Copying the output lets a sanitizer check that all of its bytes are readable.
    TWITE_TRY(Tensor(output->type()).CopyFrom(*output));
    shapes.push_back(output->is_dynamic() ? std::nullopt : std::optional(output->shape()));
  }
  return shapes;
}

absl::Status CompareRuns(Runner& optimized, Runner& reference, uint64_t seed) {
  for (const int run : {0, 1, 2}) {
    const auto expected = RunWithRandomInputs(reference, RandomGenerator(seed + run), run == 2);
    const auto actual = RunWithRandomInputs(optimized, RandomGenerator(seed + run), run == 2);
    if (absl::IsResourceExhausted(actual.status()) || absl::IsDeadlineExceeded(actual.status())) {
      break;
    }
    if (!expected.ok()) continue;
    TWITE_REQUIRE(actual.ok(), "only the optimized kernels fail: ", actual.status().message());
    for (size_t i = 0; i < actual->size(); ++i) {
      const auto& [shape, expected_shape] = std::tie((*actual)[i], (*expected)[i]);
      TWITE_REQUIRE(!shape || !expected_shape || shape == expected_shape, "output ", i, " is ",
                    *shape, ", but should be ", *expected_shape);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status FuzzModel(absl::Span<const uint8_t> file) {
  constexpr size_t kMemoryLimit = 32 << 20;
  const absl::Cleanup restore = [limit = Memory::Limit()] { Memory::SetLimit(limit); };
  Memory::SetLimit(Memory::InUse() + kMemoryLimit);
  const auto model = Model::FromBuffer(file);
  if (!model.ok()) return absl::OkStatus();
  const uint64_t seed = ComputeSeed(file);
  RandomGenerator random(seed);
  const ScopedTarget target(random.Pick(ScopedTarget::GetSupportedTargets()));
  auto optimized = Interpreter::Create(*model, ScopedTarget::GetRegistry(),
                                       {.num_threads = random.Bernoulli(1, 8) ? 2 : 1});
  auto reference = Interpreter::Create(*model, BuiltinRegistry(KernelSet::kReference));
  if (!optimized.ok() || !reference.ok()) return absl::OkStatus();
  for (Interpreter* interpreter : {&*optimized, &*reference}) {
    interpreter->SetTimeLimit(std::chrono::milliseconds(20));
  }
  TWITE_TRY(CompareRuns(*optimized, *reference, seed));
  const auto subgraph =
      static_cast<int>(random.UniformInt(0, std::ssize((*model)->subgraphs()) - 1));
  auto optimized_runner = optimized->GetSubgraph(subgraph);
  auto reference_runner = reference->GetSubgraph(subgraph);
  if (subgraph == 0 || !optimized_runner.ok() || !reference_runner.ok()) return absl::OkStatus();
  return CompareRuns(*optimized_runner, *reference_runner, seed);
}

absl::Status FuzzGraph(absl::Span<const uint8_t> fuzzer_bytes) {
  RandomGenerator random(ComputeSeed(fuzzer_bytes), fuzzer_bytes.subspan(0, 8));
  const bool is_pattern = random.Bernoulli(1, 3);
  const std::vector<GraphGenerator>& generators =
      is_pattern ? GetPatternGenerators() : GetNodeGenerators();
  const GraphGenerator& generator = generators[random.UniformInt(0, std::ssize(generators) - 1)];
  const GraphOptions options = {.elements = random.Pick({50, 300, 300, 2000}),
                                .special_values = !is_pattern && random.Bernoulli(1, 5),
                                .extreme_scales = !is_pattern && random.Bernoulli(1, 3)};
  RandomGraph graph(ComputeSeed(fuzzer_bytes), options,
                    fuzzer_bytes.subspan(std::min<size_t>(8, fuzzer_bytes.size())));
  generator.generate(graph);
  {
    const ScopedTarget target(random.Pick(ScopedTarget::GetSupportedTargets()));
    TWITE_TRY(Compare(graph, random.Pick({1, 1, 1, 3})).status());
  }
  TWITE_ASSIGN(const std::vector<uint8_t> file, graph.Serialize());
  for (int i = 0; i < 4; ++i) {
    std::vector<uint8_t> mutated = file;
    MutateModel(absl::MakeSpan(mutated), random);
    const absl::Status status = FuzzModel(mutated);
    TWITE_REQUIRE(status.ok(), status.message(), "\nThe graph, before mutation:\n",
                  graph.ToString());
  }
  return absl::OkStatus();
}

}  // namespace twite::test
