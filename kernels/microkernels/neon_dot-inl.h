// The int8 dot-product instructions of 64-bit Arm. They are written as inline assembly, so that the
// code around them is compiled for the baseline and one binary serves every processor. Call them
// only if CpuInfo has their instruction set. Highway includes this file once for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_NEON_DOT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_NEON_DOT_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_NEON_DOT_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_NEON_DOT_INL_H_
#endif

#include "kernels/microkernels/vectors-inl.h"

#if HWY_ARCH_ARM_A64
// The statements are volatile, since GCC would reorder them until the accumulators spill.
// This directive makes the assembler accept the instructions.
#ifdef __ARM_FEATURE_MATMUL_INT8
#define TWITE_ENABLE_DOT ""
#else
#define TWITE_ENABLE_DOT ".arch armv8.6-a\n\t"
#endif

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

// Adds to each lane of `accumulator` the four int8 products of that lane of `a` and of `b`.
HWY_INLINE IntVector NeonDot(IntVector a, IntVector b, IntVector accumulator) {
  asm volatile(TWITE_ENABLE_DOT "sdot %0.4s, %1.16b, %2.16b"
               : "+w"(accumulator.raw)
               : "w"(a.raw), "w"(b.raw));
  return accumulator;
}

// NeonDot with lane kLane of `b` in place of each lane of `b`.
template <int kLane>
HWY_INLINE IntVector NeonDotLane(IntVector a, IntVector b, IntVector accumulator) {
  asm volatile(TWITE_ENABLE_DOT "sdot %0.4s, %1.16b, %2.4b[%3]"
               : "+w"(accumulator.raw)
               : "w"(a.raw), "w"(b.raw), "i"(kLane));
  return accumulator;
}

// Adds to the 2x2 `accumulator` the product of the 2x8 int8 matrix `a` and the transposed 2x8 `b`.
HWY_INLINE IntVector NeonMatrixMulAdd(IntVector a, IntVector b, IntVector accumulator) {
  asm volatile(TWITE_ENABLE_DOT "smmla %0.4s, %1.16b, %2.16b"
               : "+w"(accumulator.raw)
               : "w"(a.raw), "w"(b.raw));
  return accumulator;
}

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
