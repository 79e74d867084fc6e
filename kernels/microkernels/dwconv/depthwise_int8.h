#ifndef TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_INT8_H_
#define TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_INT8_H_

#include <cstdint>

#include "interpreter/graph/tiled_kernel.h"
#include "kernels/common/window.h"
#include "kernels/microkernels/gemm/gemm_config.h"

namespace twite::cpu {

// The arguments of the int8 depthwise micro-kernels for 3x3 filters and, on x86, 5x5 ones. They
// need a dot product. Unlike the generic one in GemmConfig, they read the input in place, and
// gather four rows of a channel in each lane as they go.
struct DepthwiseInt8Params {
  // `part_count` is that of PackedWeights.
  static bool Supports(const GemmConfig& config, const WindowAxis& height, const WindowAxis& width,
                       int64_t part_count) {
    const bool is_5x5 =
        width.size == 5 && part_count == 1 && config.input_format == InputFormat::kUint8;
    return config.has_int8_dot_product() && height.size == width.size &&
           (width.size == 3 || is_5x5) && height.stride <= 2 && width.stride <= 2 &&
           height.dilation == 1 && width.dilation == 1;
  }

  const WindowAxis* height;
  const WindowAxis* width;
  // The channels of a pixel, in the input and in the output.
  int64_t channel_count;
  bool is_signed;
  int32_t zero_point;
  // The rows that are present at panel->a and that are to be written at panel->output.
  Range input_rows;
  Range output_rows;
  // The weights, the column count, the epilogue and the addresses.
  const GemmParams* panel;
};

// `config` is the one for which the weights were packed.
void RunDepthwiseInt8(const GemmConfig& config, const DepthwiseInt8Params& params);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_INT8_H_
