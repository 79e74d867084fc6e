#ifndef TWITE_RUNTIME_BUILTIN_REGISTRY_H_
#define TWITE_RUNTIME_BUILTIN_REGISTRY_H_

#include "interpreter/platform/cpu_info.h"
#include "twite/twite.h"

namespace twite {

// Returns a new registry like BuiltinRegistry(kernels), whose kernels are selected for `cpu`. The
// host must have all the instruction sets of `cpu`.
Registry CreateBuiltinRegistry(KernelSet kernels, const CpuInfo& cpu);

}  // namespace twite

#endif  // TWITE_RUNTIME_BUILTIN_REGISTRY_H_
