// Lowers type conversions to instructions of an ElementwiseProgram. Each function returns the
// converted value, which is its operand if no conversion is required.
#ifndef TWITE_KERNELS_CPU_ELEMENTWISE_CONVERSION_LOWERING_H_
#define TWITE_KERNELS_CPU_ELEMENTWISE_CONVERSION_LOWERING_H_

#include "kernels/common/clamp.h"
#include "kernels/cpu/elementwise/program_builder.h"

namespace twite::cpu {

// Converts `input` to the type in which the reference kernel computes.
absl::StatusOr<int> EmitInputConversion(ElementwiseProgramBuilder& builder, const Tensor& input);

// Applies `clamp` to `value` and converts it to the type and quantization of `output`.
absl::StatusOr<int> EmitOutputConversion(ElementwiseProgramBuilder& builder, int value,
                                         const Clamp& clamp, const Tensor& output);

// Converts `value` to `dst_type` as CAST does. A pair of types that has no micro-kernel of its own
// is converted through float32 or int32.
absl::StatusOr<int> EmitCast(ElementwiseProgramBuilder& builder, int value, DataType dst_type);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_ELEMENTWISE_CONVERSION_LOWERING_H_
