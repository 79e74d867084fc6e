#ifndef TWITE_KERNELS_COMMON_LAYER_NORM_FORMULA_H_
#define TWITE_KERNELS_COMMON_LAYER_NORM_FORMULA_H_

#include <cmath>

#include "absl/types/span.h"

namespace twite {

// The parameters of a layer or RMS normalization, and the scalar arithmetic that its reference
// kernel and its micro-kernel share.
struct LayerNormFormula {
  // The variance of a row is `weight` times its sum of squares, plus `epsilon`.
  struct Variance {
    bool operator==(const Variance&) const = default;

    // If true, the row's mean is subtracted from each element before it is squared.
    bool is_centered = false;
    float weight = 1;
    float epsilon = 0;
  };

  // These accumulate in double precision, as the reference kernels of MEAN and SUM do.
  static float ComputeMean(absl::Span<const float> row);
  static double SumSquares(absl::Span<const float> row, float center);

  // Returns the factor that normalizes a row whose sum of squares is `sum_of_squares`.
  float ComputeScale(double sum_of_squares) const {
    return gain /
           std::sqrt(static_cast<float>(variance.weight * sum_of_squares) + variance.epsilon);
  }

  Variance variance;
  // If true, the row's mean is subtracted from each element before it is scaled.
  bool is_centered = false;
  float gain = 1;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_LAYER_NORM_FORMULA_H_
