#ifndef TWITE_KERNELS_OPS_NEURAL_REGISTER_H_
#define TWITE_KERNELS_OPS_NEURAL_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Registers every operator of this family. It calls the functions below, one for each source file.
void RegisterNeuralOperators(Registry& registry);

void RegisterBatchMatMul(Registry& registry);
void RegisterConvolutions2D(Registry& registry);
void RegisterConvolutions3D(Registry& registry);
void RegisterFullyConnected(Registry& registry);
void RegisterIndexedPools(Registry& registry);
void RegisterNormalizations(Registry& registry);
void RegisterPools(Registry& registry);
void RegisterResizes(Registry& registry);
void RegisterTransposeConvolutions(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_NEURAL_REGISTER_H_
