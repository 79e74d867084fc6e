#include "kernels/ops/reduction/register.h"

namespace twite {

void RegisterReductionOperators(Registry& registry) {
  RegisterArgMinMax(registry);
  RegisterReduce(registry);
  RegisterReduceWindow(registry);
  RegisterSegments(registry);
  RegisterSums(registry);
  RegisterTopK(registry);
}

}  // namespace twite
