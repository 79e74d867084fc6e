#include "kernels/cpu/elementwise/conversion_lowering.h"

#include <cstdint>

#include "kernels/common/arithmetic.h"
#include "kernels/common/float_view.h"
#include "kernels/common/packing.h"
#include "kernels/cpu/conversion.h"

namespace twite::cpu {

using enum DataType;
using enum ElementwiseOpcode;

absl::StatusOr<int> EmitInputConversion(ElementwiseProgramBuilder& builder, const Tensor& input) {
  const int value = builder.GetValue(input);
  if (!IsComputedInFloat(&input)) return value;
  if (input.is_quantized()) TWITE_TRY(CheckPerTensorQuantization("input", input));
  return builder.EmitUnary(kToFloat, input.type(), kFloat32, value,
                           MakeElementwiseParams(input.scale(), input.zero_point()));
}

absl::StatusOr<int> EmitOutputConversion(ElementwiseProgramBuilder& builder, int value,
                                         const Clamp& clamp, const Tensor& output) {
  const DataType type = builder.GetType(value);
  if (type == output.type() || (type == kFloat32 && output.type() == kFloat16)) {
    if (!clamp.is_unbounded()) {
      TWITE_ASSIGN(value, builder.EmitUnary(kClamp, type, type, value,
                                            MakeElementwiseParams(clamp.min, clamp.max)));
    }
    return type == output.type() ? value : builder.EmitUnary(kToHalf, kFloat16, kFloat16, value);
  }
  TWITE_REJECT_UNLESS(type == kFloat32, "the result type is ", type, " and the output type is ",
                      output.type(), "; the SIMD kernel converts only float32 results");
  TWITE_TRY(CheckPerTensorQuantization("output", output));
  const auto [min, max] = clamp.GetQuantizedRange(output);
  return builder.EmitUnary(kFromFloat, output.type(), output.type(), value,
                           MakeElementwiseParams(output.scale(), output.zero_point(), min, max));
}

absl::StatusOr<int> EmitCast(ElementwiseProgramBuilder& builder, int value, DataType dst_type) {
  const DataType src_type = builder.GetType(value);
  if (src_type == dst_type) return value;
  if (dst_type == kFloat32) {
    if (src_type == kInt64) return builder.EmitUnary(kInt64ToFloat, src_type, dst_type, value);
    return builder.EmitUnary(kToFloat, src_type, dst_type, value, MakeElementwiseParams(1, 0));
  }
  if (src_type == kFloat16 || dst_type == kFloat16) {
    TWITE_ASSIGN(value, EmitCast(builder, value, kFloat32));
    return dst_type == kFloat16 ? builder.EmitUnary(kToHalf, dst_type, dst_type, value)
                                : EmitCast(builder, value, dst_type);
  }
  if (dst_type == kBool) {
    if (ElementSize(src_type) < sizeof(int32_t)) {
      TWITE_ASSIGN(value, EmitCast(builder, value, kInt32));
    }
    const int zero = builder.AddLiteral(0);
    return builder.Emit(kNotEqual, builder.GetType(value), dst_type, {value, zero, value});
  }
  if (dst_type == kInt32) return builder.EmitUnary(kToInt32, src_type, dst_type, value);
  if (src_type == kFloat32 && dst_type == kInt64) {
    return builder.EmitUnary(kFloatToInt64, dst_type, dst_type, value);
  }
  if (src_type == kFloat32 && kIntegerTypes.contains(dst_type)) {
    const auto [min, max] = GetIntegerRange(dst_type);
    TWITE_ASSIGN(value, builder.EmitUnary(kClamp, src_type, src_type, value,
                                          MakeElementwiseParams(min, max)));
  }
  TWITE_ASSIGN(value, EmitCast(builder, value, kInt32));
  return builder.EmitUnary(kFromInt32, dst_type, dst_type, value);
}

}  // namespace twite::cpu
