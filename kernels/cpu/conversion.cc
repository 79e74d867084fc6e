#include "kernels/cpu/conversion.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/packing.h"
#include "kernels/cpu/supported_types.h"

namespace twite::cpu {
namespace {

absl::StatusOr<ElementwiseMicrokernel> FindConversion(ElementwiseOpcode opcode,
                                                      const char* parameter, DataType type) {
  const ElementwiseMicrokernel microkernel = FindElementwiseMicrokernel(opcode, type);
  TWITE_REJECT_UNLESS(microkernel != nullptr,
                      DescribeUnsupportedType(parameter, type, [&](DataType candidate) {
                        return candidate == DataType::kFloat32 ||
                               FindElementwiseMicrokernel(opcode, candidate) != nullptr;
                      }));
  return microkernel;
}

}  // namespace

absl::StatusOr<Dequantizer> Dequantizer::Create(const Tensor& tensor) {
  Dequantizer dequantizer;
  if (tensor.type() == DataType::kFloat32) return dequantizer;
  TWITE_ASSIGN(dequantizer.microkernel_,
               FindConversion(ElementwiseOpcode::kToFloat, "input", tensor.type()));
  if (tensor.is_quantized()) TWITE_TRY(CheckPerTensorQuantization("input", tensor));
  // With a larger scale, the dequantized values or the sums of their squares can overflow float32.
  TWITE_REJECT_UNLESS(tensor.scale() <= 1e9F, "input scale is ", double{tensor.scale()},
                      "; the SIMD kernel supports at most 1e9");
  dequantizer.params_ = {{tensor.scale(), static_cast<float>(tensor.zero_point())}};
  return dequantizer;
}

const float* Dequantizer::Dequantize(const void* elements, int64_t count, float* buffer) const {
  if (microkernel_ == nullptr) return static_cast<const float*>(elements);
  RunUnaryMicrokernel(microkernel_, params_, elements, buffer, count);
  return buffer;
}

absl::StatusOr<Quantizer> Quantizer::Create(const Tensor& tensor, const Clamp& clamp) {
  Quantizer quantizer;
  if (tensor.type() == DataType::kFloat32) {
    if (!clamp.is_unbounded()) {
      quantizer.microkernel_ = FindElementwiseMicrokernel(ElementwiseOpcode::kClamp, tensor.type());
    }
    quantizer.params_ = {{clamp.min, clamp.max}};
    return quantizer;
  }
  TWITE_ASSIGN(quantizer.microkernel_,
               FindConversion(ElementwiseOpcode::kFromFloat, "output", tensor.type()));
  TWITE_TRY(CheckPerTensorQuantization("output", tensor));
  const auto [min, max] = clamp.GetQuantizedRange(tensor);
  quantizer.params_ = {{tensor.scale(), static_cast<float>(tensor.zero_point()),
                        static_cast<float>(min), static_cast<float>(max)}};
  quantizer.needs_buffer_ = true;
  return quantizer;
}

absl::Status CheckPerTensorQuantization(const char* parameter, const Tensor& tensor) {
  const Quantization* quantization = tensor.quantization().get();
  TWITE_REJECT_UNLESS(
      quantization != nullptr && quantization->per_tensor(), parameter, " of type ", tensor.type(),
      " has ", quantization == nullptr ? 0 : quantization->scales.size(),
      " quantization scales; the SIMD kernel requires 1, with an integer zero point");
  return absl::OkStatus();
}

double GetMaxAbsValue(const Tensor& tensor) {
  return std::ldexp(double{std::ranges::max(tensor.quantization()->scales)},
                    StoredBits(tensor.type()) - 1);
}

absl::Status CheckFloatRounding(double magnitude, const Tensor& output) {
  constexpr double kMaxQuantizationSteps = 1 << 22;
  const double quantization_steps = output.is_quantized() ? magnitude / output.scale() : 0;
  TWITE_REJECT_UNLESS(quantization_steps <= kMaxQuantizationSteps, "intermediate values reach ",
                      quantization_steps,
                      " times the output scale; float32 arithmetic supports at most 2^22");
  return absl::OkStatus();
}

}  // namespace twite::cpu
