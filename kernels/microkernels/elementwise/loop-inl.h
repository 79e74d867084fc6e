// The loop that turns a function of vectors into an ElementwiseMicrokernel. Highway includes this
// header once for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_LOOP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_LOOP_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_LOOP_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_LOOP_INL_H_
#endif

#include <cstdint>

#include "kernels/microkernels/elementwise/elementwise.h"
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

// The operands and parameters of a micro-kernel call, and the index of the current element.
struct OperandCursor {
  template <typename T>
  HWY_INLINE const T* GetAddress(int operand) const {
    return static_cast<const T*>(operands[operand].data) + (index & operands[operand].index_mask);
  }
  // Loads as many elements of an operand as a float vector has lanes.
  template <typename T = float>
  HWY_INLINE auto Load(int operand) const {
    return LoadLanes<T>(GetAddress<T>(operand));
  }
  // Loads a full vector of T from an operand.
  template <typename T>
  HWY_INLINE auto LoadFull(int operand) const {
    return hn::LoadU(hn::ScalableTag<T>(), GetAddress<T>(operand));
  }
  HWY_INLINE FloatVector GetParam(int i) const { return Splat(params.values[i]); }

  ElementwiseOperand operands[3];
  ElementwiseParams params;
  int64_t index;
};

// `kCompute(cursor)` returns the vector of results at `cursor.index`. A function with a long
// dependency chain sets `kUnroll` above 1, so that independent chains overlap.
template <auto kCompute, int kUnroll = 1>
HWY_FLATTEN void RunElementwiseLoop(const ElementwiseOperand& a, const ElementwiseOperand& b,
                                    const ElementwiseOperand& c, const ElementwiseParams& params,
                                    void* output, int64_t count) {
  OperandCursor cursor = {{a, b, c}, params, 0};
  using V = decltype(kCompute(cursor));
  constexpr auto kLaneCount = static_cast<int64_t>(hn::MaxLanes(hn::DFromV<V>()));
  while (kUnroll > 1 && cursor.index + (kUnroll * kLaneCount) <= count) {
    auto* dst = static_cast<hn::TFromV<V>*>(output) + cursor.index;
    V results[kUnroll];
    TWITE_UNROLL for (int i = 0; i < kUnroll; ++i, cursor.index += kLaneCount) results[i] =
        kCompute(cursor);
    TWITE_UNROLL for (int i = 0; i < kUnroll; ++i)
        hn::StoreU(results[i], hn::DFromV<V>(), dst + (i * kLaneCount));
  }
  if (cursor.index >= count) return;
  for (const int64_t last = count - kLaneCount;; cursor.index += kLaneCount) {
    const V result = kCompute(cursor);
    auto* dst = static_cast<hn::TFromV<V>*>(output) + cursor.index;
    if (cursor.index >= last) return StoreUpTo(result, dst, count - cursor.index);
    hn::StoreU(result, hn::DFromV<V>(), dst);
  }
}

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
