#ifndef TWITE_KERNELS_OPS_RANDOM_REGISTER_H_
#define TWITE_KERNELS_OPS_RANDOM_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Registers every operator of this family. It calls the functions below, one for each source file.
void RegisterRandomOperators(Registry& registry);

void RegisterBitGenerator(Registry& registry);
void RegisterSamplers(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RANDOM_REGISTER_H_
