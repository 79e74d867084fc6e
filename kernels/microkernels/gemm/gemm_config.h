// The table of GEMM micro-kernels. Drivers see an instruction set only through its rows.
#ifndef TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_CONFIG_H_
#define TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_CONFIG_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "interpreter/platform/cpu_info.h"
#include "kernels/microkernels/gemm/dynamic_quantization.h"
#include "kernels/microkernels/gemm/gemm_params.h"

namespace twite::cpu {

enum class GemmType : uint8_t { kF32, kInt8, kDepthwiseF32, kDepthwiseInt8 };
inline constexpr int kGemmTypeCount = 4;

// The element type in which a micro-kernel reads A. Integer weights are always int8.
enum class InputFormat : uint8_t {
  kFloat32,
  kUint8,          // An int8 input has 128 added.
  kInt8,           // A uint8 input has 128 subtracted.
  kCenteredInt16,  // The zero point is subtracted. It serves processors without a dot product.
};

struct GemmConfig {
  // Packs B for one panel. `from` is [column_count][group_count] groups of kr weights, and `to`
  // becomes [group_count][panel_width] such groups.
  using PackWeightsFn = void (*)(const std::byte* from, int64_t column_count, int64_t group_count,
                                 int64_t panel_width, std::byte* to);
  // Converts `count` int8 or uint8 elements to the input format. A depthwise type interleaves kr
  // rows, and the others read rows[0] alone.
  using PackInputFn = void (*)(const uint8_t* const* rows, int64_t count, bool is_signed,
                               int32_t zero_point, std::byte* to);
  // Quantizes `count` floats to the input format.
  using QuantizeInputFn = void (*)(const DynamicQuantizationParams& params, const float* values,
                                   int64_t count, void* to);

  bool is_float() const { return input_format == InputFormat::kFloat32; }
  bool is_depthwise() const {
    return type == GemmType::kDepthwiseF32 || type == GemmType::kDepthwiseInt8;
  }
  // Whether the micro-kernel multiplies 8-bit inputs directly, with a dot-product instruction.
  bool has_int8_dot_product() const { return input_element_size() == 1; }
  int64_t input_element_size() const {
    return is_float() ? sizeof(float) : input_format == InputFormat::kCenteredInt16 ? 2 : 1;
  }
  // The sizes of a group of kr elements of A and of B.
  int64_t input_group_bytes() const { return kr * input_element_size(); }
  int64_t weight_group_bytes() const { return is_float() ? kr * sizeof(float) : kr; }
  // The element of the input format that represents 0, for an input with this zero point.
  int32_t GetPackedZeroPoint(bool is_signed, int32_t zero_point) const {
    if (input_format == InputFormat::kUint8) return zero_point + (is_signed ? 128 : 0);
    return input_format == InputFormat::kInt8 ? zero_point - (is_signed ? 0 : 128) : 0;
  }
  // Whether the micro-kernel reads an int8 or uint8 tensor without pack_input.
  bool CanReadInPlace(bool is_signed) const {
    return type == GemmType::kInt8 && (input_format == InputFormat::kUint8 ||
                                       (input_format == InputFormat::kInt8 && is_signed));
  }

  std::string_view name;
  GemmType type;
  // What the processor must have.
  InstructionSet instruction_set;
  // If the processor has any of these, XNNPACK is faster and is offered a node first.
  InstructionSets superseded_on;
  // The micro-kernel computes tiles of mr rows by nr columns, kr elements of k at a time.
  int mr;
  int nr;
  int kr;
  // The accumulators in a vector. The width of a panel is a multiple of it.
  int lane_count;
  InputFormat input_format;
  void (*microkernel)(const GemmParams& params);
  PackWeightsFn pack_weights;
  PackInputFn pack_input;          // Null for floats.
  QuantizeInputFn quantize_input;  // Null for floats.
};

// Returns the first row of the table for `type` that `cpu` supports.
const GemmConfig& SelectGemmConfig(GemmType type, const CpuInfo& cpu);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_CONFIG_H_
