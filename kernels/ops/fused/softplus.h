#ifndef TWITE_KERNELS_OPS_FUSED_SOFTPLUS_H_
#define TWITE_KERNELS_OPS_FUSED_SOFTPLUS_H_

#include "kernels/ops/fused/opcodes.h"
#include "twite/registry.h"

namespace twite {

// Registers kSoftplus, which computes log(exp(x) + 1) without overflow. Input 0 is x. Input 1 is
// the all-ones constant of the original ADD, which only affects broadcasting.
void RegisterSoftplus(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_FUSED_SOFTPLUS_H_
