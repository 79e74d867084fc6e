// Operations on contiguous float vectors, written so that compilers vectorize them.
#ifndef TWITE_KERNELS_OPS_TRANSFORMER_VECTOR_MATH_H_
#define TWITE_KERNELS_OPS_TRANSFORMER_VECTOR_MATH_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "kernels/common/blocked_loop.h"

namespace twite {

inline float ComputeDotProduct(const float* lhs, const float* rhs, int64_t count) {
  std::array<float, kBlockLength> partial_sums = {};
  int64_t first = 0;
  for (; first + kBlockLength <= count; first += kBlockLength) {
#pragma GCC unroll 16
    for (int i = 0; i < kBlockLength; ++i) partial_sums[i] += lhs[first + i] * rhs[first + i];
  }
  float sum = std::accumulate(partial_sums.begin(), partial_sums.end(), 0.0F);
  for (; first < count; ++first) sum += lhs[first] * rhs[first];
  return sum;
}

// Adds `factor` * `source` to `destination`. The vectors must not overlap.
inline void AddScaledVector(float factor, const float* source, int64_t count, float* destination) {
  ForEachInBlocks(count, [&](int64_t i) { destination[i] += factor * source[i]; });
}

// Limits `value` smoothly to the range from -cap to cap.
inline float ApplySoftCap(float value, float cap) { return std::tanh(value / cap) * cap; }

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_TRANSFORMER_VECTOR_MATH_H_
