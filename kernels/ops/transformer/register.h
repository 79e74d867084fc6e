#ifndef TWITE_KERNELS_OPS_TRANSFORMER_REGISTER_H_
#define TWITE_KERNELS_OPS_TRANSFORMER_REGISTER_H_

#include "twite/registry.h"

namespace twite {

// Registers every operator of this family. It calls the functions below, one for each source file.
void RegisterTransformerOperators(Registry& registry);

void RegisterAttention(Registry& registry);
void RegisterMixtureOfExperts(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_TRANSFORMER_REGISTER_H_
