#include "kernels/microkernels/image/interpolate.h"

#include <cstdint>

#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/image/interpolate.cc"
#include "hwy/foreach_target.h"
// This include must follow foreach_target.h.
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

template <typename D>
void InterpolateWithTag(const float* input,
                        absl::Span<const ResizeAxis::Interpolation> interpolations, int64_t length,
                        float* output) {
  const D d;
  const float* const end = output + (interpolations.size() * length);
  for (const ResizeAxis::Interpolation interpolation : interpolations) {
    const float* low = input + (interpolation.low * length);
    const float* high = input + (interpolation.high * length);
    const auto weight = hn::Set(d, interpolation.weight);
    const auto complement = hn::Sub(hn::Set(d, 1), weight);
    for (int64_t i = 0; i < length; i += hn::Lanes(d)) {
      // The last store of a row may extend into the following rows, which are written later.
      StoreUpTo(
          hn::MulAdd(hn::LoadU(d, high + i), weight, hn::Mul(hn::LoadU(d, low + i), complement)),
          output + i, end - output - i);
    }
    output += length;
  }
}

void InterpolateRows(const float* input, absl::Span<const ResizeAxis::Interpolation> interpolations,
                     int64_t length, float* output) {
  // Rows that fit in 128 bits use 128-bit vectors, because a wider access would cross a cache line
  // boundary for most rows.
  constexpr int kNarrowLanes = 4;
  using NarrowTag = hn::CappedTag<float, kNarrowLanes>;
  if (length <= kNarrowLanes) {
    InterpolateWithTag<NarrowTag>(input, interpolations, length, output);
    return;
  }
  InterpolateWithTag<FloatTag>(input, interpolations, length, output);
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(InterpolateRows);
void InterpolateRows(const float* input, absl::Span<const ResizeAxis::Interpolation> interpolations,
                     int64_t length, float* output) {
  HWY_DYNAMIC_DISPATCH(InterpolateRows)(input, interpolations, length, output);
}

}  // namespace twite::cpu
#endif
