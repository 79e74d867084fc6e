#include "kernels/ops/elementwise/register.h"

namespace twite {

void RegisterElementwiseOperators(Registry& registry) {
  RegisterActivations(registry);
  RegisterArithmetic(registry);
  RegisterBitwise(registry);
  RegisterCast(registry);
  RegisterComparisons(registry);
  RegisterMath(registry);
  RegisterNumericVerify(registry);
  RegisterQuantize(registry);
  RegisterSelect(registry);
  RegisterSigmoids(registry);
}

}  // namespace twite
