// Vector types and helper functions that all micro-kernels share. Highway includes this header once
// for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_VECTORS_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_VECTORS_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_VECTORS_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/microkernels/targets.h"
// This include must follow targets.h, which configures Highway.
#include "hwy/highway.h"

#ifndef TWITE_UNROLL
// TWITE_UNROLL precedes a loop over an array of vectors. The compiler keeps such an array in
// registers only if the loop is fully unrolled.
#define TWITE_UNROLL _Pragma("GCC unroll 64")
#define TWITE_INLINE __attribute__((always_inline))
#endif

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
// The tag of a vector of T that has the lane count of a float vector.
template <typename T>
using Tag = hn::Rebind<T, FloatTag>;
using IntTag = Tag<int32_t>;
using FloatVector = hn::Vec<FloatTag>;
using IntVector = hn::Vec<IntTag>;

inline constexpr int64_t kLanes = hn::MaxLanes(FloatTag());
inline constexpr bool kIsAvx512 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
inline constexpr bool kHasVnni = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL;
inline constexpr InstructionSet kTargetInstructionSet = HWY_TARGET == HWY_STATIC_TARGET
                                                            ? InstructionSet::kBaseline
                                                        : kHasVnni ? InstructionSet::kAvx512Vnni
                                                                   : InstructionSet::kAvx2;
// Whether the target can permute bytes across a whole 512-bit vector (AVX-512 VBMI).
inline constexpr bool kHasVbmi = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL;
inline constexpr int kVectorRegisterCount = kIsAvx512 || HWY_ARCH_ARM_A64 ? 32 : 16;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Hides an induction variable from the compiler, which would otherwise derive more of them than
// there are registers.
template <typename T>
HWY_INLINE void HideValue(T& value) {
  asm("" : "+r"(value));
}

HWY_INLINE FloatVector Splat(float value) { return hn::Set(FloatTag(), value); }

// Clamps `x` to [low, high] and propagates NaN in `x`. The bounds must not be NaN.
HWY_INLINE FloatVector ClampVector(FloatVector x, FloatVector low, FloatVector high) {
  if constexpr (HWY_ARCH_X86) {
    // The x86 minimum and maximum instructions return their second operand if either is NaN.
    return hn::Min(high, hn::Max(low, x));
  }
#if HWY_ARCH_ARM_A64
  // Unlike Highway's Min and Max, FMIN and FMAX propagate NaN.
  return FloatVector(vminq_f32(vmaxq_f32(x.raw, low.raw), high.raw));
#else
  return hn::IfThenElse(hn::Lt(x, low), low, hn::IfThenElse(hn::Gt(x, high), high, x));
#endif
}

HWY_INLINE FloatVector HardSwish(FloatVector x) {
  return hn::Mul(x,
                 ClampVector(hn::Mul(hn::Add(x, Splat(3)), Splat(1.0F / 6)), Splat(0), Splat(1)));
}

// Returns the lane-wise maximum of `a` and `b` if `kIsMax`, and otherwise the minimum. A lane is
// NaN if either operand is NaN.
template <bool kIsMax, typename V>
HWY_INLINE V MinOrMax(V a, V b) {
  const V result = kIsMax ? hn::Max(a, b) : hn::Min(a, b);
  if constexpr (std::is_integral_v<hn::TFromV<V>>) {
    return result;
  } else if constexpr (HWY_ARCH_X86) {
    return hn::IfThenElse(hn::IsNaN(a), a, result);
  } else {
    return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::Add(a, b), result);
  }
}

// Reduces each of the `kCount` vectors with `combine`. Lane i of the result belongs to vectors[i].
template <int kCount = kLanes, typename V, typename Combine>
HWY_INLINE V ReduceEachVector(const V* vectors, Combine combine) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    const hn::DFromV<V> d;
    const V low = ReduceEachVector<kCount / 2>(vectors, combine);
    const V high = ReduceEachVector<kCount / 2>(vectors + (kCount / 2), combine);
    return combine(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
  }
}

// Stores the first min(count, lane count) lanes of `vector` at `dst`.
template <typename V>
HWY_INLINE void StoreUpTo(V vector, void* dst, int64_t count) {
  const hn::DFromV<V> d;
  auto* elements = static_cast<hn::TFromV<V>*>(dst);
  if (HWY_LIKELY(count >= static_cast<int64_t>(hn::MaxLanes(d)))) {
    hn::StoreU(vector, d, elements);
  } else {
    hn::StoreN(vector, d, elements, static_cast<size_t>(count));
  }
}

template <typename T>
HWY_INLINE hn::Vec<Tag<T>> LoadLanes(const void* src) {
  return hn::LoadU(Tag<T>(), static_cast<const T*>(src));
}

template <typename T>
HWY_INLINE IntVector LoadAsInts(const void* src) {
  if constexpr (sizeof(T) == sizeof(int32_t)) {
    return LoadLanes<int32_t>(src);
  } else {
    return hn::PromoteTo(IntTag(), LoadLanes<T>(src));
  }
}

template <typename T>
HWY_INLINE FloatVector LoadAsFloats(const void* src) {
  if constexpr (std::is_same_v<T, float>) {
    return LoadLanes<float>(src);
  } else {
    return hn::ConvertTo(FloatTag(), LoadAsInts<T>(src));
  }
}

// Truncates each 32-bit lane to the unsigned integer type that has the size of T.
template <typename T, typename V>
HWY_INLINE auto TruncateLanes(V vector) {
  const auto bits = hn::BitCast(Tag<uint32_t>(), vector);
  if constexpr (sizeof(T) == sizeof(uint32_t)) {
    return bits;
  } else {
    return hn::TruncateTo(Tag<hwy::MakeUnsigned<T>>(), bits);
  }
}

// Returns, in every lane, the maximum of factor * row[i] for i in [0, length). It ignores NaN.
HWY_INLINE FloatVector FindScaledMax(const float* row, int64_t length, FloatVector factor) {
  FloatVector max = Splat(-kInfinity);
  const auto update = [&](FloatVector x) TWITE_INLINE {
    max = HWY_ARCH_X86 ? hn::Max(x, max) : hn::IfThenElse(hn::Gt(x, max), x, max);
  };
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes) update(hn::Mul(LoadLanes<float>(row + i), factor));
  if (i < length) {
    update(hn::IfThenElse(hn::FirstN(FloatTag(), length - i),
                          hn::Mul(LoadLanes<float>(row + i), factor), max));
  }
  return hn::MaxOfLanes(FloatTag(), max);
}

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
