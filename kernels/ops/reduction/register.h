#ifndef TWITE_KERNELS_OPS_REDUCTION_REGISTER_H_
#define TWITE_KERNELS_OPS_REDUCTION_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Registers every operator of this family by calling the per-file functions below.
void RegisterReductionOperators(Registry& registry);

void RegisterArgMinMax(Registry& registry);
void RegisterReduce(Registry& registry);
void RegisterReduceWindow(Registry& registry);
void RegisterSegments(Registry& registry);
void RegisterSums(Registry& registry);
void RegisterTopK(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_REDUCTION_REGISTER_H_
