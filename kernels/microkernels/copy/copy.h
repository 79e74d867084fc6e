// Copy micro-kernels: strided 2D copies, and the conversions that pack 8-bit GEMM operands.
#ifndef TWITE_KERNELS_MICROKERNELS_COPY_COPY_H_
#define TWITE_KERNELS_MICROKERNELS_COPY_COPY_H_

#include <cstddef>
#include <cstdint>

namespace twite::cpu {

// One axis of a strided copy. The strides are in elements.
struct CopyAxis {
  int64_t length = 1;
  int64_t dst_stride = 0;
  int64_t src_stride = 0;
};

// Copies a matrix whose `element_size` is 1, 2, 4, 8 or 16 bytes. The copy is vectorized if
// columns.dst_stride is 1 and the source is contiguous (columns.src_stride is 1), broadcast
// (columns.src_stride is 0) or transposed (rows.src_stride is 1).
void CopyStrided2D(const CopyAxis& rows, const CopyAxis& columns, size_t element_size,
                   const void* src, void* dst);

// Sets dst[i] to src[i] ^ xor_mask, for i in [0, length).
void FlipSignBits(const uint8_t* src, int64_t length, uint8_t xor_mask, uint8_t* dst);

// Sets dst[i * 4 + j] to rows[j][i] ^ xor_mask, for i in [0, length) and j in [0, 4).
void InterleaveFourRows(const uint8_t* const* rows, int64_t length, uint8_t xor_mask, uint8_t* dst);

// Sets dst[i * row_count + j] to rows[j][i] - zero_point, for i in [0, length). `row_count` is 1 or
// 2. The elements are int8 if `is_signed`, and otherwise uint8.
void SubtractZeroPoint(const uint8_t* const* rows, int row_count, int64_t length, bool is_signed,
                       int32_t zero_point, int16_t* dst);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_COPY_COPY_H_
