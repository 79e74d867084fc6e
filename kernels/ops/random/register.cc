#include "kernels/ops/random/register.h"

namespace twite {

void RegisterRandomOperators(Registry& registry) {
  RegisterBitGenerator(registry);
  RegisterSamplers(registry);
}

}  // namespace twite
