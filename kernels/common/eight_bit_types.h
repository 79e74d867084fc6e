#ifndef TWITE_KERNELS_COMMON_EIGHT_BIT_TYPES_H_
#define TWITE_KERNELS_COMMON_EIGHT_BIT_TYPES_H_

#include "twite/data_type.h"

namespace twite {

// The 8-bit integer types. Any unary function of them fits in a 256-entry lookup table.
inline constexpr TypeSet k8BitTypes = DataType::kInt8 | DataType::kUInt8;

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_EIGHT_BIT_TYPES_H_
