#ifndef TWITE_KERNELS_MICROKERNELS_GEMM_EPILOGUE_H_
#define TWITE_KERNELS_MICROKERNELS_GEMM_EPILOGUE_H_

#include <cstddef>
#include <cstdint>

#include "kernels/common/clamp.h"

namespace twite::cpu {

// The size of a vector lane, which holds one accumulator: a float32 or an int32.
inline constexpr int64_t kLaneBytes = 4;

// The operations that turn accumulators into outputs, in the order of the members. An operation
// whose pointer is null is skipped. Per-column arrays may be read up to the end of a vector.
struct Epilogue {
  enum class Output : uint8_t {
    kFloat,
    // The low byte of the float result. `biases` and `clamp` therefore include kMagicBias.
    kQuantized8,
    // The int32 accumulator itself.
    kAccumulator,
  };

  // Advances the per-column arrays by `count` columns.
  void SkipColumns(int64_t count) {
    if (accumulator_init != nullptr) {
      accumulator_init = static_cast<const std::byte*>(accumulator_init) + (count * kLaneBytes);
    }
    if (column_terms != nullptr) column_terms += count;
    if (scales != nullptr) scales += count;
    if (biases != nullptr) biases += count;
    if (prelu_alpha != nullptr) prelu_alpha += count;
  }
  int64_t output_element_size() const { return output == Output::kQuantized8 ? 1 : kLaneBytes; }

  // The initial float32 or int32 value of each column's accumulators.
  const void* accumulator_init = nullptr;
  // An int32 accumulator becomes (accumulator + row_term * column_term) * row_scale * scale + bias.
  // The terms correct for zero points.
  const int32_t* row_terms = nullptr;
  const int32_t* column_terms = nullptr;
  const float* row_scales = nullptr;
  const float* scales = nullptr;
  const float* biases = nullptr;
  // An array that is added to float results. It has the layout of the output.
  const float* residual = nullptr;
  // The factor for each column's negative results.
  const float* prelu_alpha = nullptr;
  bool has_hard_swish = false;
  Clamp clamp;
  Output output = Output::kFloat;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_GEMM_EPILOGUE_H_
