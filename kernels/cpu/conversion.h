// Conversions to and from float32, for kernels that compute quantized tensors in float32.
#ifndef TWITE_KERNELS_CPU_CONVERSION_H_
#define TWITE_KERNELS_CPU_CONVERSION_H_

#include <cstdint>

#include "kernels/common/clamp.h"
#include "kernels/microkernels/elementwise/elementwise.h"
#include "twite/tensor.h"

namespace twite::cpu {

// Converts the elements of an input tensor to float32.
class Dequantizer {
 public:
  // Rejects a `tensor` that has no conversion micro-kernel, several scales, or a scale above 1e9.
  static absl::StatusOr<Dequantizer> Create(const Tensor& tensor);

  // Returns false if the tensor is already float32.
  bool is_needed() const { return microkernel_ != nullptr; }
  // Converts `count` elements into `buffer` and returns `buffer`. For a float32 tensor it returns
  // `elements` without copying.
  const float* Dequantize(const void* elements, int64_t count, float* buffer) const;

 private:
  ElementwiseMicrokernel microkernel_ = nullptr;
  ElementwiseParams params_;
};

// Clamps float32 results and converts them to the type of an output tensor.
class Quantizer {
 public:
  // Rejects a `tensor` that is neither float32 nor an integer tensor with a single scale.
  static absl::StatusOr<Quantizer> Create(const Tensor& tensor, const Clamp& clamp = {});

  // Returns false if the tensor is float32, so that results can be computed in place.
  bool needs_buffer() const { return needs_buffer_; }
  // Returns the address at which to compute the float32 results for the output range `elements`.
  float* GetFloatBuffer(void* elements, float* buffer) const {
    return needs_buffer_ ? buffer : static_cast<float*>(elements);
  }
  // Converts `count` results to `elements`. `values` must be the result of GetFloatBuffer.
  void Quantize(const float* values, int64_t count, void* elements) const {
    if (microkernel_ != nullptr)
      RunUnaryMicrokernel(microkernel_, params_, values, elements, count);
  }

 private:
  ElementwiseMicrokernel microkernel_ = nullptr;
  ElementwiseParams params_;
  bool needs_buffer_ = false;
};

// Rejects `tensor` unless it has exactly one scale. `parameter` names the tensor in the reason.
absl::Status CheckPerTensorQuantization(const char* parameter, const Tensor& tensor);

// Returns the largest magnitude that a quantized `tensor` can represent, ignoring its zero point.
double GetMaxAbsValue(const Tensor& tensor);

// Rejects a quantized `output` whose quantization step is smaller than the float32 rounding error
// of intermediate values of the given `magnitude`. That error differs between kernels.
absl::Status CheckFloatRounding(double magnitude, const Tensor& output);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_CONVERSION_H_
