// Normalization micro-kernels. Each processes `row_count` contiguous float32 rows of `length`
// elements, and its output may alias its input.
#ifndef TWITE_KERNELS_MICROKERNELS_NORMALIZATION_NORMALIZATION_H_
#define TWITE_KERNELS_MICROKERNELS_NORMALIZATION_NORMALIZATION_H_

#include <cstdint>

#include "kernels/common/layer_norm_formula.h"

namespace twite::cpu {

inline constexpr int64_t kSoftmaxScratchSize = 2048;

// Computes SOFTMAX, or LOG_SOFTMAX if `is_log`. `beta` must be positive, and 1 if `is_log`.
// `scratch` must hold at least kSoftmaxScratchSize floats, and at least `length` floats rounded up
// to full vectors.
void RunSoftmax(const float* input, int64_t row_count, int64_t length, float beta, bool is_log,
                float* scratch, float* output);

// Computes L2_NORMALIZATION.
void RunL2Norm(const float* input, int64_t row_count, int64_t length, float* output);

struct LocalResponseParams {
  int64_t radius = 0;
  float bias = 0;
  float alpha = 0;
  float beta = 0;
  // A row in which the square of an element exceeds this value is computed in double precision.
  float max_square = 0;
};

// Computes LOCAL_RESPONSE_NORMALIZATION. `scratch` must hold length + 2 * params.radius floats and
// one more vector.
void RunLocalResponseNorm(const float* input, int64_t row_count, int64_t length,
                          const LocalResponseParams& params, float* scratch, float* output);

struct LayerNormParams {
  LayerNormFormula formula;
  int64_t row_count;
  int64_t length;
  const float* input;
  // `scales` and `offsets` have one element for each column. Either may be null.
  const float* scales;
  const float* offsets;
  float* output;
};

// Computes layer normalization or RMS normalization, as `params.formula` specifies.
void RunLayerNorm(const LayerNormParams& params);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_NORMALIZATION_NORMALIZATION_H_
