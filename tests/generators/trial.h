// Compares the optimized kernels with the reference kernels on random graphs.
#ifndef TWITE_TESTS_GENERATORS_TRIAL_H_
#define TWITE_TESTS_GENERATORS_TRIAL_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/generators/generators.h"
#include "twite/kernel_comparison.h"

namespace twite::test {

// While an instance exists, Highway dispatches to `target`, and GetRegistry() selects kernels for a
// CpuInfo with the matching instruction sets. XNNPACK is not restricted. Instances must not nest.
class ScopedTarget {
 public:
  // Returns the Highway targets that are compiled in and that the host supports, best first.
  static const std::vector<int64_t>& GetSupportedTargets();

  // Returns the builtin registry for the current target, or for the host outside a ScopedTarget.
  static const std::shared_ptr<const Registry>& GetRegistry(KernelSet kernels = KernelSet::kAll);

  explicit ScopedTarget(int64_t target);
  ScopedTarget(const ScopedTarget&) = delete;
  ScopedTarget& operator=(const ScopedTarget&) = delete;
  ~ScopedTarget();
};

// Runs `graph` twice on each kernel. An error describes the graph and the first mismatch.
absl::StatusOr<KernelComparison> Compare(const RandomGraph& graph, int num_threads);

struct TrialConfig {
  // The number of graphs for each target. The other fields are those of GraphOptions.
  int count = 10;
  int64_t elements = GraphOptions().elements;
  bool special_values = false;
};

// Maps a coverage key to the number of graphs in which it occurred. The keys are:
//   "OP on kernel"  A registry with only that kernel ran OP on it.
//   "OP"            The plan of the full registry has a step for OP.
//   "pipeline"      The plan of the full registry has a tile pipeline.
//   "no OP"         The model has an OP node, but the plan of the full registry has no such step.
using CoverageCounts = std::map<std::string, int>;

// Fails the current test for each generated graph on which the kernels disagree, and returns the
// coverage of each target. The flag --gtest_random_seed selects other graphs.
std::vector<CoverageCounts> ExpectAgreement(const GraphGenerator& generator,
                                            const std::vector<TrialConfig>& trials);

}  // namespace twite::test

#endif  // TWITE_TESTS_GENERATORS_TRIAL_H_
