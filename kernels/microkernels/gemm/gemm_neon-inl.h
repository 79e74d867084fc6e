// The multiply-accumulate steps of the GEMM micro-kernels for 64-bit Arm. Highway includes this
// file once for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_NEON_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_NEON_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_NEON_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_NEON_INL_H_
#endif

#include "kernels/microkernels/gemm/gemm-inl.h"
#include "kernels/microkernels/neon_dot-inl.h"

#if HWY_ARCH_ARM_A64
HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

// NEON multiplies by any lane of a register, so one load of A serves four groups of k.
template <typename Traits, int kRows, int kVectors, typename V>
HWY_INLINE void AccumulateByLane(const std::byte* const (&a)[kRows], int64_t a_offset,
                                 const std::byte*& b, int64_t b_stride,
                                 V (&accumulators)[kRows][kVectors]) {
  V inputs[kRows];
  TWITE_UNROLL for (int r = 0; r < kRows; ++r) inputs[r] =
      LoadLanes<hn::TFromV<V>>(a[r] + a_offset);
  // Each vector of B is loaded while the previous one is multiplied.
  V next_weights = Traits::LoadWeights(b);
  const auto accumulate = [&](auto lane) TWITE_INLINE {
    TWITE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const V weights = next_weights;
      if (v + 1 < kVectors) {
        next_weights = Traits::LoadWeights(b + ((v + 1) * kLanes * kLaneBytes));
      } else {
        b += b_stride;
        HideValue(b);
        if (lane < 3) next_weights = Traits::LoadWeights(b);
      }
      TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
        accumulators[r][v] =
            Traits::template MulAddLane<lane>(inputs[r], weights, accumulators[r][v]);
      }
    }
  };
  accumulate(std::integral_constant<int, 0>());
  accumulate(std::integral_constant<int, 1>());
  accumulate(std::integral_constant<int, 2>());
  accumulate(std::integral_constant<int, 3>());
}

struct NeonF32Traits : F32Traits {
  static constexpr int kGroupsPerVector = 4;

  template <int kLane>
  HWY_INLINE static FloatVector MulAddLane(FloatVector a, FloatVector b, FloatVector accumulator) {
    // With the intrinsic, GCC reorders the products until the accumulators spill.
    asm volatile("fmla %0.4s, %1.4s, %2.s[%3]"
                 : "+w"(accumulator.raw)
                 : "w"(b.raw), "w"(a.raw), "i"(kLane));
    return accumulator;
  }
  template <typename... Arguments>
  HWY_INLINE static void AccumulateVector(Arguments&... arguments) {
    AccumulateByLane<NeonF32Traits>(arguments...);
  }
};

// The int8 GEMM on SDOT.
struct NeonDotTraits {
  using Accumulator = int32_t;
  static constexpr InputFormat kInputFormat = InputFormat::kInt8;
  static constexpr int kKr = 4;
  static constexpr int kGroupsPerVector = 4;
  static constexpr int64_t kWeightGroupBytes = kKr;

  HWY_INLINE static IntVector LoadWeights(const std::byte* b) { return LoadLanes<int32_t>(b); }
  HWY_INLINE static IntVector MulAdd(IntVector a, IntVector b, IntVector accumulator) {
    return NeonDot(a, b, accumulator);
  }
  template <int kLane>
  HWY_INLINE static IntVector MulAddLane(IntVector a, IntVector b, IntVector accumulator) {
    return NeonDotLane<kLane>(b, a, accumulator);
  }
  template <typename... Arguments>
  HWY_INLINE static void AccumulateVector(Arguments&... arguments) {
    AccumulateByLane<NeonDotTraits>(arguments...);
  }
};

// The int8 GEMM on SMMLA, which multiplies 2 rows by 2 columns over 8 elements of k. While they
// accumulate, accumulators[r][v] and accumulators[r + 1][v] hold the left and the right 2x2 block
// of rows r and r + 1.
struct NeonI8mmTraits {
  using Accumulator = int32_t;
  static constexpr InputFormat kInputFormat = InputFormat::kInt8;
  static constexpr int kKr = 8;
  static constexpr int kGroupsPerVector = 2;
  static constexpr bool kPairsRows = true;
  static constexpr int64_t kWeightGroupBytes = kKr;

  // Exchanges the upper half of `first` with the lower half of `second`.
  HWY_INLINE static void TransposeHalves(IntVector& first, IntVector& second) {
    const IntVector lower = hn::ConcatLowerLower(IntTag(), second, first);
    second = hn::ConcatUpperUpper(IntTag(), second, first);
    first = lower;
  }

  // Converts between rows and 2x2 blocks, in either direction.
  template <int kRows, int kVectors>
  HWY_INLINE static void TransposeAccumulators(IntVector (&accumulators)[kRows][kVectors]) {
    TWITE_UNROLL for (int r = 0; r < kRows; r += 2) {
      TWITE_UNROLL for (int v = 0; v < kVectors; ++v) {
        TransposeHalves(accumulators[r][v], accumulators[r + 1][v]);
      }
    }
  }

  // Accumulates kGroupCount groups of k, which is 1 or 2.
  template <int kGroupCount = kGroupsPerVector, int kRows, int kVectors>
  HWY_INLINE static void AccumulateVector(const std::byte* const (&a)[kRows], int64_t a_offset,
                                          const std::byte*& b, int64_t b_stride,
                                          IntVector (&accumulators)[kRows][kVectors]) {
    IntVector inputs[kRows];
    TWITE_UNROLL for (int r = 0; r < kRows; r += 2) {
      inputs[r] = LoadLanes<int32_t>(a[r] + a_offset);
      inputs[r + 1] = LoadLanes<int32_t>(a[r + 1] + a_offset);
      TransposeHalves(inputs[r], inputs[r + 1]);
    }
    TWITE_UNROLL for (int group = 0; group < kGroupCount; ++group, b += b_stride, HideValue(b)) {
      TWITE_UNROLL for (int block = 0; block < 2 * kVectors; ++block) {
        const IntVector weights = LoadLanes<int32_t>(b + (block * kLanes * kLaneBytes));
        TWITE_UNROLL for (int r = 0; r < kRows; r += 2) {
          IntVector& accumulator = accumulators[r + (block % 2)][block / 2];
          accumulator = NeonMatrixMulAdd(inputs[r + group], weights, accumulator);
        }
      }
    }
  }
};

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
