#ifndef TWITE_KERNELS_CPU_SUPPORTED_TYPES_H_
#define TWITE_KERNELS_CPU_SUPPORTED_TYPES_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "twite/data_type.h"

namespace twite::cpu {

// Returns the rejection reason for a `parameter` whose `type` has no micro-kernel. The reason lists
// the types for which `is_supported` is true, which depend on the CPU and on the build.
[[gnu::cold, gnu::noinline]] inline std::string DescribeUnsupportedType(
    const char* parameter, DataType type, absl::FunctionRef<bool(DataType)> is_supported) {
  TypeSet supported;
  for (int i = 0; i < kNumDataTypes; ++i) {
    const auto candidate = static_cast<DataType>(i);
    if (is_supported(candidate)) supported = supported | candidate;
  }
  return absl::StrCat(parameter, " type is ", type, "; on this CPU the SIMD kernel supports ",
                      supported == TypeSet() ? "no type for this operation" : supported.ToString());
}

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_SUPPORTED_TYPES_H_
