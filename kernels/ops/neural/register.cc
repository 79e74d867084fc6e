#include "kernels/ops/neural/register.h"

namespace twite {

void RegisterNeuralOperators(Registry& registry) {
  RegisterBatchMatMul(registry);
  RegisterConvolutions2D(registry);
  RegisterConvolutions3D(registry);
  RegisterFullyConnected(registry);
  RegisterIndexedPools(registry);
  RegisterNormalizations(registry);
  RegisterPools(registry);
  RegisterResizes(registry);
  RegisterTransposeConvolutions(registry);
}

}  // namespace twite
