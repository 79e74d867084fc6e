#ifndef TWITE_KERNELS_CPU_RECURRENT_INT16_QUANTIZATION_H_
#define TWITE_KERNELS_CPU_RECURRENT_INT16_QUANTIZATION_H_

#include <cstdint>

#include "absl/types/span.h"

namespace twite::cpu {

// Quantizes `rows`, a matrix of [row_scales.size(), depth] floats, symmetrically to `quantized`,
// with one scale for each row. The quantized range is the widest for which a dot product with int8
// weights fits in int32. Returns false if a value is NaN or infinite.
bool QuantizeRowsToInt16(const float* rows, int64_t depth, int16_t* quantized,
                         absl::Span<float> row_scales);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_RECURRENT_INT16_QUANTIZATION_H_
