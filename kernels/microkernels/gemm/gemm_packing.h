// The packing functions to which the rows of the GemmConfig table point.
#ifndef TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_PACKING_H_
#define TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_PACKING_H_

#include <cstddef>
#include <cstdint>

#include "kernels/microkernels/copy/copy.h"

namespace twite::cpu {

// A GemmConfig::PackWeightsFn for groups of kGroupBytes.
template <size_t kGroupBytes>
void PackWeightPanel(const std::byte* from, int64_t column_count, int64_t group_count,
                     int64_t panel_width, std::byte* to) {
  CopyStrided2D({group_count, panel_width, 1}, {column_count, 1, group_count}, kGroupBytes, from,
                to);
}

// A GemmConfig::PackInputFn for InputFormat::kInt8 if kToSigned, and otherwise for kUint8.
// kRowCount is 1 or 4.
template <int kRowCount, bool kToSigned>
void PackInput8Bit(const uint8_t* const* rows, int64_t count, bool is_signed,
                   int32_t /*zero_point*/, std::byte* to) {
  const uint8_t sign_mask = is_signed != kToSigned ? 0x80 : 0;
  if constexpr (kRowCount == 1) {
    FlipSignBits(rows[0], count, sign_mask, reinterpret_cast<uint8_t*>(to));
  } else {
    InterleaveFourRows(rows, count, sign_mask, reinterpret_cast<uint8_t*>(to));
  }
}

// A GemmConfig::PackInputFn for InputFormat::kCenteredInt16. kRowCount is 1 or 2.
template <int kRowCount>
void PackInputCenteredInt16(const uint8_t* const* rows, int64_t count, bool is_signed,
                            int32_t zero_point, std::byte* to) {
  SubtractZeroPoint(rows, kRowCount, count, is_signed, zero_point, reinterpret_cast<int16_t*>(to));
}

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_PACKING_H_
