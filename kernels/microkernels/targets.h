// The Highway targets for which the micro-kernels are compiled: AVX-512 with VNNI, AVX2, and the
// compiler's baseline. Each further target would add to the library's size and gain little.
// Include this file before any header of Highway.
#ifndef TWITE_KERNELS_MICROKERNELS_TARGETS_H_
#define TWITE_KERNELS_MICROKERNELS_TARGETS_H_

#include "interpreter/platform/cpu_info.h"

// TWITE_SELECT_TARGET gives the version of `function` for the best target within
// `instruction_sets`. Micro-kernels that share a data layout with a GemmConfig dispatch through it,
// and the others through HWY_DYNAMIC_DISPATCH.
#if defined(__x86_64__) && !defined(__AVX2__) && !defined(__clang_analyzer__)
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS \
  ((HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR) & ~HWY_BASELINE_TARGETS)
#define TWITE_SELECT_TARGET(instruction_sets, function)                           \
  ((instruction_sets).contains(InstructionSet::kAvx512Vnni) ? N_AVX3_DL::function \
   : (instruction_sets).contains(InstructionSet::kAvx2)     ? N_AVX2::function    \
                                                            : HWY_STATIC_DISPATCH(function))
#else
#undef HWY_COMPILE_ONLY_STATIC
#define HWY_COMPILE_ONLY_STATIC
// The micro-kernels keep vectors in arrays, which is impossible for vectors of unknown length.
#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV)
#define TWITE_SELECT_TARGET(instruction_sets, function) \
  (static_cast<void>(instruction_sets), HWY_STATIC_DISPATCH(function))
#endif

#endif  // TWITE_KERNELS_MICROKERNELS_TARGETS_H_
