#ifndef TWITE_KERNELS_OPS_DETECTION_REGISTER_H_
#define TWITE_KERNELS_OPS_DETECTION_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Registers every operator of this family by calling the per-file functions below.
void RegisterDetectionOperators(Registry& registry);

void RegisterDetectionPostProcess(Registry& registry);
void RegisterNonMaxSuppression(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_DETECTION_REGISTER_H_
