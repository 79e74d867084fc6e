#include "kernels/ops/detection/register.h"

namespace twite {

void RegisterDetectionOperators(Registry& registry) {
  RegisterDetectionPostProcess(registry);
  RegisterNonMaxSuppression(registry);
}

}  // namespace twite
