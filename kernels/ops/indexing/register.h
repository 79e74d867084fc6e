#ifndef TWITE_KERNELS_OPS_INDEXING_REGISTER_H_
#define TWITE_KERNELS_OPS_INDEXING_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Registers every operator of this family by calling the per-file functions below.
void RegisterIndexingOperators(Registry& registry);

void RegisterDynamicUpdateSlice(Registry& registry);
void RegisterGathers(Registry& registry);
void RegisterLookups(Registry& registry);
void RegisterOneHot(Registry& registry);
void RegisterReverseSequence(Registry& registry);
void RegisterScatters(Registry& registry);
void RegisterSparseToDense(Registry& registry);
void RegisterUnique(Registry& registry);
void RegisterWhere(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_INDEXING_REGISTER_H_
