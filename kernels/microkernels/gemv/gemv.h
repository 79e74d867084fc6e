// The GEMV micro-kernels, which multiply a few rows with weights that are not packed.
#ifndef TWITE_KERNELS_MICROKERNELS_GEMV_GEMV_H_
#define TWITE_KERNELS_MICROKERNELS_GEMV_GEMV_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "kernels/common/enabled_types.h"
#include "kernels/microkernels/gemm/epilogue.h"

namespace twite::cpu {

// Whether this build has the micro-kernels for LowBitFormat, which multiply float32 inputs.
inline constexpr bool kHasLowBitWeights =
    IsTypeEnabled(DataType::kFloat32) && IsTypeEnabled(kSubByteTypes | DataType::kInt8);

// The inputs that share a scale where LowBitFormat::has_run_scales().
inline constexpr int kRunLength = 32;
// The vectors across an unpacked panel of low-bit weights.
inline constexpr int kPanelVectors = 2;

// Weights of 2 or 4 bits, or blockwise ones, as the file stores them: from the low bits of a byte
// up.
struct LowBitFormat {
  // Whether the micro-kernels support rows of `depth` weights.
  bool SupportsDepth(int64_t depth) const;
  int weights_per_byte() const { return 8 / bits; }
  // Whether each kRunLength inputs share a scale and have an exact integer sum. The panel kernel
  // requires that, and the GEMV kernel then gives identical results.
  bool has_run_scales() const { return bits == 4 && block_size >= kRunLength; }

  int bits = 0;
  bool is_signed = true;
  int32_t zero_point = 0;
  float zero_point_fraction = 0;  // It is added to `zero_point`.
  // The weights that share a scale, or 0 for a scale for each column. 8-bit weights have blocks.
  int64_t block_size = 0;
  // Whether panels of weights are unpacked, which is faster for many rows. It requires run scales.
  bool has_panels = false;
};

// output[rows, columns] = epilogue(input[rows, depth] * transpose(weights[columns, depth])).
// The input and the weights are both float32, or int16 and int8, or packed by PackLowBitInput and
// in `format`. Strides are in elements, except that those of the low-bit operands are in bytes.
struct GemvParams {
  bool is_float = true;
  // Whether the input is int8 instead of int16. It requires InstructionSet::kNeonDot.
  bool has_int8_values = false;
  int64_t depth = 0;
  const void* values = nullptr;
  int64_t rows = 1;
  int64_t value_stride = 0;
  const void* weights = nullptr;
  int64_t columns = 0;
  int64_t weight_stride = 0;
  void* output = nullptr;
  int64_t output_stride = 0;
  // For integer weights these replace Epilogue::scales: one scale, one for each column, or one for
  // each block. Without blocks, each is multiplied by `scale_factor`.
  absl::Span<const float> scales;
  float scale_factor = 1;
  // For int32 accumulators, this replaces a null Epilogue::biases.
  float default_bias = 0;
  Epilogue epilogue;
  // Its `bits` is 0 for float32 and int8 weights.
  LowBitFormat format;
  // An aligned buffer of GetPanelBytes, if the format has panels.
  void* panel = nullptr;
};

void RunGemv(const GemvParams& gemv);

// The float32 lanes of a vector in the GEMV micro-kernels.
int GetGemvLaneCount();
int64_t GetPanelBytes(const GemvParams& gemv);
// The size of one input row as PackLowBitInput writes it.
int64_t GetPackedRowBytes(const LowBitFormat& format, int64_t depth);
// For blockwise weights: quantizes a row to int8, with a scale for each lane or run. `to` is
// aligned.
void PackLowBitInput(const LowBitFormat& format, const float* values, int64_t depth, std::byte* to);
// For per-channel weights: rearranges the result of QuantizeToCenteredInt16. `to` is aligned.
void PackLowBitInput(const LowBitFormat& format, const int16_t* centered, int32_t zero_point,
                     int64_t depth, std::byte* to);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_GEMV_GEMV_H_
