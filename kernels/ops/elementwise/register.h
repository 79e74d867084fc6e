#ifndef TWITE_KERNELS_OPS_ELEMENTWISE_REGISTER_H_
#define TWITE_KERNELS_OPS_ELEMENTWISE_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Registers every operator of this family by calling the per-file functions below.
void RegisterElementwiseOperators(Registry& registry);

void RegisterActivations(Registry& registry);
void RegisterArithmetic(Registry& registry);
void RegisterBitwise(Registry& registry);
void RegisterCast(Registry& registry);
void RegisterComparisons(Registry& registry);
void RegisterMath(Registry& registry);
void RegisterNumericVerify(Registry& registry);
void RegisterQuantize(Registry& registry);
void RegisterSelect(Registry& registry);
void RegisterSigmoids(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_ELEMENTWISE_REGISTER_H_
