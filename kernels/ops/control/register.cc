#include "kernels/ops/control/register.h"

namespace twite {

void RegisterControlOperators(Registry& registry) {
  RegisterConditionals(registry);
  RegisterVariables(registry);
  RegisterWhile(registry);
}

}  // namespace twite
