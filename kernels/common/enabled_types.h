#ifndef TWITE_KERNELS_COMMON_ENABLED_TYPES_H_
#define TWITE_KERNELS_COMMON_ENABLED_TYPES_H_

#include "twite/data_type.h"
#include "twite/trimming.h"

namespace twite {

// Returns whether the models of this build may have a tensor of one of `types`. An optimized kernel
// rejects types that are not enabled, so a selective build eliminates the code for them.
constexpr bool IsTypeEnabled(TypeSet types) {
#ifdef TWITE_TRIMMED
  return (types.bits & kModelTypeBits) != 0;
#else
  return types != TypeSet();
#endif
}

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_ENABLED_TYPES_H_
