#include "kernels/ops/movement/register.h"

namespace twite {

void RegisterMovementOperators(Registry& registry) {
  RegisterBitcast(registry);
  RegisterDiagonals(registry);
  RegisterDilations(registry);
  RegisterConcatenations(registry);
  RegisterPads(registry);
  RegisterRange(registry);
  RegisterBroadcasts(registry);
  RegisterReshapes(registry);
  RegisterShapes(registry);
  RegisterSlices(registry);
  RegisterSpaceAndBatch(registry);
  RegisterSpaceAndDepth(registry);
  RegisterSplits(registry);
  RegisterTranspose(registry);
}

}  // namespace twite
