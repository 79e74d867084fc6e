// The number formats in which the convolution and GEMV kernels compute a layer.
#ifndef TWITE_KERNELS_CPU_COMPUTE_TYPE_H_
#define TWITE_KERNELS_CPU_COMPUTE_TYPE_H_

#include <cstdint>

#include "interpreter/model/weight_cache.h"
#include "kernels/microkernels/gemm/epilogue.h"
#include "kernels/ops/neural/convolution.h"

namespace twite::cpu {

enum class ComputeType : uint16_t {
  kFloat32,
  kInt8,          // 8-bit inputs, weights and outputs, with int32 accumulators.
  kDynamicRange,  // Float32 inputs that are quantized to 8 bits at run time, and int8 weights.
};

// The per-tensor quantization of a layer's input and output.
struct ActivationQuantization {
  static ActivationQuantization FromNode(const Node& node);

  // The real value that the reference kernel gives to one unit of an accumulator.
  double GetAccumulatorScale(double weight_scale) const;
  // The factor from an accumulator to the output. The GEMM and GEMV kernels both use it, so that
  // their results are identical.
  float GetRequantizationScale(float weight_scale) const;
  float GetScaleRatio() const { return input_scale / output_scale; }

  FloatBits input_scale;
  FloatBits output_scale;
  int32_t input_zero_point = 0;
  int32_t output_zero_point = 0;
  DataType input_type = DataType::kFloat32;
  DataType output_type = DataType::kFloat32;
  bool is_quantized = false;  // Whether the input is quantized.
  bool rounds_twice = false;
};

// Whether each input channel has exactly one output channel and a filter of its own.
bool IsDepthwise(const Convolution::Geometry& geometry);

// The longest sum of products of 8-bit inputs and int8 weights that cannot overflow 32 bits.
inline constexpr int64_t kMaxDynamicRangeDepth = 1 << 16;
// Whether a layer's float32 input is quantized to 8 bits at run time. That sets the precision of
// the results, so it depends on the weights alone, and all kernels for the layer obey it.
bool UsesDynamicRange(const Convolution& convolution);

// Integer weights are packed as int8. Returns the offset that, added to a channel's packed weights,
// gives the weights minus their zero point.
inline int32_t GetWeightOffset(const Tensor& weights, int64_t channel) {
  return (weights.type() == DataType::kUInt8 ? 128 : 0) -
         weights.quantization()->zero_point(channel);
}
bool HasWeightOffsets(const Tensor& weights);

// Rejects a quantized layer whose output would show the rounding of `depth` products summed in
// float.
absl::Status CheckFloatAccumulation(const MatMulOperands& operands, int64_t depth,
                                    const Tensor& output);

// Returns an epilogue that clamps results and stores them in the 8-bit `output`.
Epilogue MakeRequantizationEpilogue(const Clamp& clamp, const Tensor& output);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_COMPUTE_TYPE_H_
