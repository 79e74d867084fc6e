// The arguments of the GEMM micro-kernels, which convolutions and matrix products share.
#ifndef TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_PARAMS_H_
#define TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_PARAMS_H_

#include <cstddef>
#include <cstdint>

#include "kernels/microkernels/gemm/epilogue.h"

namespace twite::cpu {

// output[m, n] = epilogue(A[m, k] * B[k, n]), where B is one packed panel of at most nr columns.
//
// A is addressed through strides, so that a convolution reads its input in place (an implicit
// GEMM): m is two nested loops, over the rows and the pixels of an image, and k is three, over the
// filter's rows, its columns and the channels. k advances in groups of kr elements.
//
// For the depthwise types of GemmConfig, A has a separate group for each column, and k runs over
// the filter's taps alone.
//
// Strides in A and B are in bytes, and strides in the output are in elements.
struct GemmParams {
  struct MLoop {
    int64_t count = 1;
    int64_t a_stride = 0;
    int64_t output_stride = 0;
  };
  struct KLoop {
    int64_t count = 1;
    int64_t a_stride = 0;
    int64_t b_stride = 0;
  };

  // For InputFormat::kUint8: whether A is int8, to which the micro-kernel adds 128 as it loads it.
  bool a_is_signed = false;
  // Whether a tile of one row may add its floats in another order than larger tiles do, which is
  // faster. Unless the row is alone in its node, results would then depend on the thread count.
  bool may_reassociate = false;
  int n = 0;
  const std::byte* a = nullptr;
  // Each row of B may be read up to the end of a vector.
  const std::byte* b = nullptr;
  std::byte* output = nullptr;
  MLoop m_outer;
  MLoop m_inner;
  KLoop k_outer;
  KLoop k_middle;
  // Its count is at least 1. Except for the depthwise types, its groups are consecutive in A.
  KLoop k_inner;
  // Memory to prefetch during the call, usually the next panel of B.
  const std::byte* prefetch_address = nullptr;
  int64_t prefetch_bytes = 0;
  Epilogue epilogue;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_PARAMS_H_
