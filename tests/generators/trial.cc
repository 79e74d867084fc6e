#include "tests/generators/trial.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "kernels/microkernels/targets.h"
#include "runtime/builtin_registry.h"
// Highway's header must follow the target configuration above.
#include "hwy/targets.h"

namespace twite::test {
namespace {

// The builtin registries for the current ScopedTarget. The map is empty outside one.
std::map<KernelSet, std::shared_ptr<const Registry>>& GetScopedRegistries() {
  static auto& registries = *new std::map<KernelSet, std::shared_ptr<const Registry>>;
  return registries;
}

absl::Status RunOnce(const RandomGraph& graph, KernelComparison& comparison, uint64_t seed) {
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    TWITE_ASSIGN(const Tensor values, graph.tensors()[graph.inputs()[i]].ToTensor(~seed - (2 * i)));
    TWITE_TRY(comparison.reference().inputs()[i]->CopyFrom(values));
  }
  const KernelComparison::Outcome outcome = comparison.Invoke();
  TWITE_TRY(outcome.run);
  return outcome.agreement;
}

absl::StatusOr<KernelComparison> RunTwice(const RandomGraph& graph, int num_threads) {
  TWITE_ASSIGN(const auto model, graph.Build());
  TWITE_ASSIGN(KernelComparison comparison,
               KernelComparison::Create(
                   model, {ScopedTarget::GetRegistry(), graph.tolerance_scale(), num_threads}));
  // The second run starts with the first run's stale data in the arena.
  for (const uint64_t run : {0, 1})
    TWITE_TRY(RunOnce(graph, comparison, (graph.seed() << 8) + run));
  return comparison;
}

void RecordCoverage(KernelComparison& comparison, CoverageCounts& coverage) {
  std::set<std::string> keys;
  for (const KernelComparison::Candidate& candidate : comparison.candidates()) {
    for (const StepInfo& step : candidate.interpreter.Plan()) {
      keys.insert(candidate.name == "all" ? std::string(step.op)
                                          : absl::StrCat(step.op, " on ", step.kernel));
    }
  }
  for (const StepInfo& step : comparison.candidates().back().interpreter.Plan()) {
    if (!absl::StrContains(step.op, '+')) continue;
    keys.insert("pipeline");
    for (const std::string_view stage : absl::StrSplit(step.op, '+')) keys.emplace(stage);
  }
  for (const StepInfo& step : comparison.reference().Plan()) {
    if (!keys.contains(std::string(step.op))) keys.insert(absl::StrCat("no ", step.op));
  }
  for (const std::string& key : keys) ++coverage[key];
}

}  // namespace

const std::vector<int64_t>& ScopedTarget::GetSupportedTargets() {
  static const auto& targets = *new std::vector<int64_t>(hwy::SupportedAndGeneratedTargets());
  return targets;
}

ScopedTarget::ScopedTarget(int64_t target) {
  constexpr KernelSet kOptimizedSets[] = {KernelSet::kAll, KernelSet::kWithoutDelegates};
  // The shared registries must detect the host before Highway is restricted.
  for (const KernelSet kernels : kOptimizedSets) BuiltinRegistry(kernels);
  CpuInfo cpu = CpuInfo::Detect();
  if (target != GetSupportedTargets().front()) {
    cpu.instruction_sets = {InstructionSet::kBaseline};
    cpu.instruction_sets.Set(InstructionSet::kAvx2, target == HWY_AVX2);
  }
  for (const KernelSet kernels : kOptimizedSets) {
    GetScopedRegistries()[kernels] =
        std::make_shared<Registry>(CreateBuiltinRegistry(kernels, cpu));
  }
  hwy::SetSupportedTargetsForTest(target);
}

ScopedTarget::~ScopedTarget() {
  GetScopedRegistries().clear();
  hwy::SetSupportedTargetsForTest(0);
}

const std::shared_ptr<const Registry>& ScopedTarget::GetRegistry(KernelSet kernels) {
  const auto entry = GetScopedRegistries().find(kernels);
  return entry != GetScopedRegistries().end() ? entry->second : BuiltinRegistry(kernels);
}

absl::StatusOr<KernelComparison> Compare(const RandomGraph& graph, int num_threads) {
  absl::StatusOr<KernelComparison> comparison = RunTwice(graph, num_threads);
  TWITE_REQUIRE(comparison.ok(), comparison.status().message(), "\nThe graph, with ", num_threads,
                " threads:\n", graph.ToString());
  return comparison;
}

std::vector<CoverageCounts> ExpectAgreement(const GraphGenerator& generator,
                                            const std::vector<TrialConfig>& trials) {
  std::vector<CoverageCounts> coverage;
  // Hashing the name gives different shapes to generators that share their code.
  uint64_t seed = GTEST_FLAG_GET(random_seed);
  for (const char character : generator.name) seed = (seed * 131) + character;
  for (const int64_t target : ScopedTarget::GetSupportedTargets()) {
    const ScopedTarget scope(target);
    coverage.emplace_back();
    for (const TrialConfig& config : trials) {
      for (int i = 0; i < config.count; ++i) {
        RandomGraph graph(++seed, {config.elements, config.special_values});
        generator.generate(graph);
        auto comparison = Compare(graph, graph.Pick({1, 1, 2, 3}));
        if (comparison.ok()) {
          RecordCoverage(*comparison, coverage.back());
        } else {
          ADD_FAILURE() << generator.name << " on " << hwy::TargetName(target)
                        << (config.special_values ? ", with special values: " : ": ")
                        << comparison.status().message();
        }
      }
    }
  }
  return coverage;
}

}  // namespace twite::test
