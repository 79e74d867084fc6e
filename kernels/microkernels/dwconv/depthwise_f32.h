#ifndef TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_F32_H_
#define TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_F32_H_

#include <cstdint>

#include "kernels/common/window.h"
#include "kernels/microkernels/gemm/gemm_config.h"

namespace twite::cpu {

// The arguments of the float32 depthwise micro-kernel for filters 3 or 5 wide. Unlike the generic
// one in GemmConfig, it loads an input once for all the taps of a filter row that read it.
// Strides are in floats.
struct DepthwiseF32Params {
  static bool Supports(const WindowAxis& width) {
    return (width.size == 3 || width.size == 5) && width.stride <= 2 && width.dilation == 1;
  }

  // The first input of the first filter row that lies within the image.
  const float* input;
  int64_t tap_row_count;
  int64_t tap_row_stride;
  int64_t output_row_count;
  // The distance in the input between consecutive output rows.
  int64_t input_row_stride;
  const WindowAxis* width;
  // The channels of a pixel, in the input and in the output.
  int64_t channel_count;
  // [tap rows][taps][column_count, rounded up to whole vectors].
  const float* weights;
  // The channels to compute.
  int64_t column_count;
  float* output;
  const Epilogue* epilogue;
};

// `config` is the one for which the weights were packed.
void RunDepthwiseF32(const GemmConfig& config, const DepthwiseF32Params& params);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_F32_H_
