#ifndef TWITE_KERNELS_OPS_RECURRENT_REGISTER_H_
#define TWITE_KERNELS_OPS_RECURRENT_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Adds the whole family, by way of one function for each file.
void RegisterRecurrentOperators(Registry& registry);

void RegisterLstm(Registry& registry);
void RegisterRnn(Registry& registry);
void RegisterSvdf(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_REGISTER_H_
