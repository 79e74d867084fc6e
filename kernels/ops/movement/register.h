#ifndef TWITE_KERNELS_OPS_MOVEMENT_REGISTER_H_
#define TWITE_KERNELS_OPS_MOVEMENT_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Registers every operator of this family by calling the per-file functions below.
void RegisterMovementOperators(Registry& registry);

void RegisterBitcast(Registry& registry);
void RegisterDiagonals(Registry& registry);
void RegisterDilations(Registry& registry);
void RegisterConcatenations(Registry& registry);
void RegisterPads(Registry& registry);
void RegisterRange(Registry& registry);
void RegisterBroadcasts(Registry& registry);
void RegisterReshapes(Registry& registry);
void RegisterShapes(Registry& registry);
void RegisterSlices(Registry& registry);
void RegisterSpaceAndBatch(Registry& registry);
void RegisterSpaceAndDepth(Registry& registry);
void RegisterSplits(Registry& registry);
void RegisterTranspose(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_MOVEMENT_REGISTER_H_
