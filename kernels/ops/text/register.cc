#include "kernels/ops/text/register.h"

namespace twite {

void RegisterTextOperators(Registry& registry) {
  RegisterHashtables(registry);
  RegisterLshProjection(registry);
  RegisterSkipGram(registry);
}

}  // namespace twite
