#include "kernels/ops/recurrent/register.h"

namespace twite {

void RegisterRecurrentOperators(Registry& registry) {
  RegisterLstm(registry);
  RegisterRnn(registry);
  RegisterSvdf(registry);
}

}  // namespace twite
