// Quantization cannot represent NaN or infinity. Kernels that quantize float32 values on the fly
// use these functions to compute the outputs that such a value affects, as float arithmetic would.
#ifndef TWITE_KERNELS_CPU_NON_FINITE_H_
#define TWITE_KERNELS_CPU_NON_FINITE_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "kernels/microkernels/gemm/epilogue.h"

namespace twite::cpu {

bool HasNonFinite(absl::Span<const float> values);

// Adds values[index] * get_weight(column, index) to sums[column] for each non-finite value. Every
// sum is then non-finite, so the finite values cannot change it.
void AddNonFiniteProducts(absl::Span<const float> values,
                          absl::FunctionRef<float(int64_t column, int64_t index)> get_weight,
                          absl::Span<float> sums);

// Applies the residual, the activation and the clamp of `epilogue` to `sums`, in place.
void ApplyFloatEpilogue(const Epilogue& epilogue, absl::Span<float> sums);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_NON_FINITE_H_
