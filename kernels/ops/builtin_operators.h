#ifndef TWITE_KERNELS_OPS_BUILTIN_OPERATORS_H_
#define TWITE_KERNELS_OPS_BUILTIN_OPERATORS_H_

#include "twite/registry.h"

namespace twite {

// Adds every operator that Twite defines, with its reference kernel.
void RegisterBuiltinOperators(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_BUILTIN_OPERATORS_H_
