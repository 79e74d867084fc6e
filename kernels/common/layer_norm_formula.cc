#include "kernels/common/layer_norm_formula.h"

#include <numeric>

namespace twite {

float LayerNormFormula::ComputeMean(absl::Span<const float> row) {
  return static_cast<float>(std::accumulate(row.begin(), row.end(), 0.0) /
                            static_cast<double>(row.size()));
}

double LayerNormFormula::SumSquares(absl::Span<const float> row, float center) {
  double sum = 0;
  for (const float value : row) sum += (value - center) * (value - center);
  return sum;
}

}  // namespace twite
