#include "kernels/cpu/non_finite.h"

#include <algorithm>
#include <cmath>

#include "kernels/microkernels/gemm/gemm_config.h"

namespace twite::cpu {

bool HasNonFinite(absl::Span<const float> values) {
  return !std::isfinite(GetMaxAbsValue(values.data(), std::ssize(values)));
}

void AddNonFiniteProducts(absl::Span<const float> values,
                          absl::FunctionRef<float(int64_t column, int64_t index)> get_weight,
                          absl::Span<float> sums) {
  for (int64_t index = 0; index < std::ssize(values); ++index) {
    const float value = values[index];
    if (std::isnan(value)) {
      std::fill(sums.begin(), sums.end(), value);
      return;
    }
    if (!std::isinf(value)) continue;
    for (int64_t column = 0; column < std::ssize(sums); ++column) {
      if (!std::isnan(sums[column])) sums[column] += value * get_weight(column, index);
    }
  }
}

void ApplyFloatEpilogue(const Epilogue& epilogue, absl::Span<float> sums) {
  // A GEMM with k = 0 leaves its accumulators at their initial values, which are the sums.
  const GemmConfig& config = SelectGemmConfig(GemmType::kF32, CpuInfo());
  for (int64_t column = 0; column < std::ssize(sums); column += config.nr) {
    GemmParams params = {
        .n = static_cast<int>(std::min<int64_t>(config.nr, std::ssize(sums) - column)),
        .output = reinterpret_cast<std::byte*>(&sums[column]),
        .k_outer = {.count = 0},
        .epilogue = epilogue};
    params.epilogue.SkipColumns(column);
    params.epilogue.accumulator_init = params.output;
    if (epilogue.residual != nullptr) params.epilogue.residual += column;
    config.microkernel(params);
  }
}

}  // namespace twite::cpu
