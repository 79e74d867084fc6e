#ifndef TWITE_KERNELS_CPU_REDUCE_REDUCTION_KERNEL_H_
#define TWITE_KERNELS_CPU_REDUCE_REDUCTION_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "interpreter/graph/tiled_kernel.h"
#include "kernels/cpu/conversion.h"
#include "kernels/cpu/per_thread_scratch.h"
#include "kernels/cpu/supported_types.h"
#include "kernels/microkernels/reduce/reduce.h"
#include "twite/float_conversion.h"

namespace twite::cpu {

// The base class of the reduction and pooling kernels. It selects the micro-kernel and handles the
// quantization of the input and the output. Subclasses supply the geometry.
class ReductionKernel : public TiledKernel {
 public:
  bool CanStream(int input) const override { return input == 0; }

 protected:
  // `max_result_count` is the largest number of results of one call of RunReduction.
  absl::Status PrepareReduction(Node& node, ReduceOp op, bool reduces_innermost_axis,
                                const Clamp& clamp, int64_t max_result_count) {
    const Tensor& input = node.input(0);
    const Tensor& output = node.output();
    microkernel_ = FindReduceMicrokernel(op, input.type(), reduces_innermost_axis);
    TWITE_REJECT_UNLESS(microkernel_ != nullptr,
                        DescribeUnsupportedType("input", input.type(), [&](DataType type) {
                          return FindReduceMicrokernel(op, type, reduces_innermost_axis) != nullptr;
                        }));
    TWITE_REJECT_UNLESS(input.size() > 0,
                        "input has 0 elements; the SIMD kernel requires at least 1");
    if (node.code() == schema::BuiltinOperator_L2_POOL_2D) {
      sqrt_microkernel_ = FindElementwiseMicrokernel(ElementwiseOpcode::kSqrt, DataType::kFloat32);
    }
    const bool is_narrow_integer = input.element_size() < sizeof(float);
    if (input.type() == DataType::kFloat32 || (is_narrow_integer && op == ReduceOp::kSum)) {
      if (is_narrow_integer) TWITE_TRY(CheckPerTensorQuantization("input", input));
      TWITE_TRY(Dequantizer::Create(input).status());
      TWITE_ASSIGN(quantizer_, Quantizer::Create(output, clamp));
      if (quantizer_.needs_buffer()) results_ = PerThreadScratch<float>(node, max_result_count);
      return absl::OkStatus();
    }
    return CheckIntegerResults(input, output, clamp);
  }

  // Runs the micro-kernel, divides sums by `divisor`, and writes the results to `output`.
  void RunReduction(const Node& node, int thread, ReduceParams params, int64_t divisor,
                    std::byte* output) const {
    const Tensor& input = node.input(0);
    params.scale = 1 / static_cast<float>(divisor);
    if (input.is_quantized()) {
      params.scale *= input.scale();
      params.offset =
          -static_cast<float>(input.zero_point() * params.rows.count * params.columns.count);
    }
    float* results = quantizer_.GetFloatBuffer(output, results_.Get(node, thread));
    params.output = results;
    microkernel_(params);
    const int64_t result_count = params.positions.count * params.channel_count;
    if (sqrt_microkernel_ != nullptr) {
      RunUnaryMicrokernel(sqrt_microkernel_, {}, results, results, result_count);
    }
    quantizer_.Quantize(results, result_count, output);
  }

 private:
  // The micro-kernel writes integer results directly to the output, so this rejects a node whose
  // results have to be requantized or clamped.
  static absl::Status CheckIntegerResults(const Tensor& input, const Tensor& output,
                                          const Clamp& clamp) {
    TWITE_REJECT_UNLESS(HasSameTypeAndQuantization(input, output), "input is ", input.type(),
                        " with scale ", input.scale(), " and zero point ", input.zero_point(),
                        ", and output is ", output.type(), " with scale ", output.scale(),
                        " and zero point ", output.zero_point(),
                        "; the SIMD kernel requires the same type and quantization");
    if (input.is_quantized()) {
      TWITE_REJECT_UNLESS(input.element_size() < sizeof(float), "quantized input type is ",
                          input.type(), "; the SIMD kernel supports int8, uint8 and int16");
      TWITE_TRY(CheckPerTensorQuantization("input", input));
    }
    TWITE_REJECT_UNLESS(
        clamp.is_unbounded() || clamp.GetQuantizedRange(output) == GetIntegerRange(output.type()),
        "the fused activation clamps to [", clamp.min, ", ", clamp.max,
        "]; the SIMD kernel requires bounds that include every value of the integer output");
    return absl::OkStatus();
  }

  ReduceMicrokernel microkernel_ = nullptr;
  ElementwiseMicrokernel sqrt_microkernel_ = nullptr;
  Quantizer quantizer_;
  PerThreadScratch<float> results_;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_REDUCE_REDUCTION_KERNEL_H_
