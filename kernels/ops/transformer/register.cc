#include "kernels/ops/transformer/register.h"

namespace twite {

void RegisterTransformerOperators(Registry& registry) {
  RegisterAttention(registry);
  RegisterMixtureOfExperts(registry);
}

}  // namespace twite
