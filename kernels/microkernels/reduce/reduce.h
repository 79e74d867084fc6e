// Reduction micro-kernels, for the reduction and pooling operators and for ARG_MAX and ARG_MIN.
#ifndef TWITE_KERNELS_MICROKERNELS_REDUCE_REDUCE_H_
#define TWITE_KERNELS_MICROKERNELS_REDUCE_REDUCE_H_

#include <cstdint>

#include "twite/data_type.h"

namespace twite::cpu {

enum class ReduceOp : uint8_t { kSum, kMaximum, kMinimum, kProduct, kSumOfSquares };

// The micro-kernel writes positions.count * channel_count contiguous results. Result (p, c) reduces
// the rows.count * columns.count input elements that start at index p * positions.stride + c.
//
// Results have the input type, except that sums of 8-bit and 16-bit integers are float32. A float32
// sum is stored as (sum + offset) * scale.
struct ReduceParams {
  struct Axis {
    int64_t count = 1;
    int64_t stride = 0;  // The stride is in elements.
  };

  const void* input = nullptr;
  void* output = nullptr;
  Axis positions;
  int64_t channel_count = 1;
  Axis rows;
  Axis columns;
  // For kSumOfSquares, an optional value for each result, which is subtracted from each element
  // before it is squared.
  const float* centers = nullptr;
  float scale = 1;
  float offset = 0;
};

using ReduceMicrokernel = void (*)(const ReduceParams& params);

// Returns null if there is no micro-kernel for `op` and `type`. If `reduces_innermost_axis`, the
// micro-kernel requires channel_count = 1 and columns.stride = 1.
ReduceMicrokernel FindReduceMicrokernel(ReduceOp op, DataType type, bool reduces_innermost_axis);

// Writes to `indices` the index of the first maximum (or minimum, unless `is_max`) of each of
// `row_count` contiguous rows. It ignores NaN, and writes 0 for a row that holds only NaN.
void ComputeArgMinMax(const float* input, int64_t row_count, int64_t length, bool is_max,
                      int32_t* indices);

// Computes ComputeArgMinMax for each column of a matrix, when called with `row_index` 0, 1 and so
// on. `best_values` and `indices` hold the state, and have `length` elements rounded up to full
// vectors.
void UpdateColumnArgMinMax(const float* row, int64_t length, int32_t row_index, bool is_max,
                           float* best_values, int32_t* indices);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_REDUCE_REDUCE_H_
