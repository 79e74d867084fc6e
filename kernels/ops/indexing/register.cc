#include "kernels/ops/indexing/register.h"

namespace twite {

void RegisterIndexingOperators(Registry& registry) {
  RegisterDynamicUpdateSlice(registry);
  RegisterGathers(registry);
  RegisterLookups(registry);
  RegisterOneHot(registry);
  RegisterReverseSequence(registry);
  RegisterScatters(registry);
  RegisterSparseToDense(registry);
  RegisterUnique(registry);
  RegisterWhere(registry);
}

}  // namespace twite
