// Micro-kernels that find the range of floats, and that quantize them to 8 bits at run time.
#ifndef TWITE_KERNELS_MICROKERNELS_GEMM_DYNAMIC_QUANTIZATION_H_
#define TWITE_KERNELS_MICROKERNELS_GEMM_DYNAMIC_QUANTIZATION_H_

#include <cstdint>

namespace twite::cpu {

// Returns NaN if an element is NaN.
float GetMaxAbsValue(const float* values, int64_t count);

// value = scale * (quantized - zero_point), for quantized values from 0 to 255.
struct DynamicQuantizationParams {
  float scale;
  int32_t zero_point;
  // Whether a value is NaN or infinite. Such values quantize to an arbitrary number.
  bool has_non_finite;
};

// Returns the smallest scale whose range holds 0 and all the finite values.
DynamicQuantizationParams ComputeDynamicQuantizationParams(const float* values, int64_t count);

// These write the same quantized values, as uint8, as int8 minus 128, or as int16 minus the zero
// point.
void QuantizeToUint8(const DynamicQuantizationParams& params, const float* values, int64_t count,
                     void* to);
void QuantizeToInt8(const DynamicQuantizationParams& params, const float* values, int64_t count,
                    void* to);
void QuantizeToCenteredInt16(const DynamicQuantizationParams& params, const float* values,
                             int64_t count, void* to);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_GEMM_DYNAMIC_QUANTIZATION_H_
