#ifndef TWITE_KERNELS_OPS_CONTROL_REGISTER_H_
#define TWITE_KERNELS_OPS_CONTROL_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Registers every operator of this family by calling the per-file functions below.
void RegisterControlOperators(Registry& registry);

void RegisterConditionals(Registry& registry);
void RegisterVariables(Registry& registry);
void RegisterWhile(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_CONTROL_REGISTER_H_
