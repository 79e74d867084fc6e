// Times each model on the command line with Twite's kernels restricted to AVX2, and with the host's
// best instruction set. XNNPACK is disabled in both runs, because it detects the processor itself
// and has no interface to restrict it.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <memory>
#include <numeric>
#include <vector>

#include "absl/strings/str_format.h"
#include "hwy/detect_targets.h"
#include "tests/generators/trial.h"
#include "tests/harness/or_die.h"
#include "twite/twite.h"

namespace twite::test {
namespace {

// Returns the sum of each step's minimum time over kRunCount runs on the Highway target `target`.
double MeasureMilliseconds(const char* model_path, int64_t target) {
  using Clock = std::chrono::steady_clock;
  constexpr int kRunCount = 10;
  const ScopedTarget scope(target);
  Interpreter interpreter = OrDie(Interpreter::Create(
      OrDie(Model::FromFile(model_path)), ScopedTarget::GetRegistry(KernelSet::kWithoutDelegates)));
  OrDie(interpreter.Invoke());
  std::vector<double> min_times(interpreter.Plan().size(), std::numeric_limits<double>::infinity());
  for (int run = 0; run < kRunCount; ++run) {
    Clock::time_point start = Clock::now();
    OrDie(interpreter.Invoke([&](int step) {
      const std::chrono::duration<double, std::milli> time = Clock::now() - start;
      min_times[step] = std::min(min_times[step], time.count());
      start = Clock::now();
    }));
  }
  return std::accumulate(min_times.begin(), min_times.end(), 0.0);
}

void BenchmarkModel(const char* model_path) {
  const double avx2_ms = MeasureMilliseconds(model_path, HWY_AVX2);
  const double host_ms =
      MeasureMilliseconds(model_path, ScopedTarget::GetSupportedTargets().front());
  absl::PrintF("%9.3f %9.3f %6.2fx  %s\n", avx2_ms, host_ms, avx2_ms / host_ms, model_path);
}

}  // namespace
}  // namespace twite::test

int main(int argc, char** argv) {
  const std::vector<int64_t>& targets = twite::test::ScopedTarget::GetSupportedTargets();
  if (std::count(targets.begin(), targets.end(), HWY_AVX2) == 0) {
    std::fputs("this benchmark requires a processor with AVX2\n", stderr);
    return 1;
  }
  std::puts("  AVX2 ms   host ms   ratio");
  std::for_each(argv + 1, argv + argc, twite::test::BenchmarkModel);
}
