#include "kernels/microkernels/gemm/dynamic_quantization.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/microkernels/rounding.h"
#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/gemm/dynamic_quantization.cc"
#include "hwy/foreach_target.h"
// Keep this after that.
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

struct Extent {
  // The largest magnitudes of the negative and of the positive values.
  float below;
  float above;
};

// Compared as integers, floats of one sign are ordered by magnitude, with NaN last.
template <bool kSkipsNonFinite = false>
HWY_INLINE Extent FindExtent(const float* values, int64_t count) {
  const Tag<uint32_t> uint32;
  const auto* elements = reinterpret_cast<const int32_t*>(values);
  IntVector positive = hn::Zero(IntTag());
  auto negative = hn::Set(uint32, 0x80000000);
  const auto include = [&](IntVector x) TWITE_INLINE {
    if constexpr (kSkipsNonFinite) {
      x = hn::IfThenElseZero(hn::RebindMask(IntTag(), hn::IsFinite(hn::BitCast(FloatTag(), x))), x);
    }
    positive = hn::Max(positive, x);
    negative = hn::Max(negative, hn::BitCast(uint32, x));
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) include(hn::LoadU(IntTag(), elements + i));
  if (i < count)
    include(hn::IfThenElseZero(hn::FirstN(IntTag(), count - i), hn::LoadU(IntTag(), elements + i)));
  return {-std::bit_cast<float>(hn::ReduceMax(uint32, negative)),
          std::bit_cast<float>(hn::ReduceMax(IntTag(), positive))};
}

float GetMaxAbsValue(const float* values, int64_t count) {
  const auto [below, above] = FindExtent(values, count);
  return std::isnan(above) ? above : std::max(below, above);
}

DynamicQuantizationParams ComputeParams(const float* values, int64_t count) {
  Extent extent = FindExtent(values, count);
  const bool has_non_finite = !std::isfinite(extent.below) || !std::isfinite(extent.above);
  if (has_non_finite) extent = FindExtent</*kSkipsNonFinite=*/true>(values, count);
  const auto [below, above] = extent;
  // Zeros get a scale of 1, whose products with the weights' scales are not subnormal.
  if (below == 0 && above == 0) return {1, 0, has_non_finite};
  const float scale = std::max((below / 255) + (above / 255), std::numeric_limits<float>::min());
  return {scale, static_cast<int32_t>(((below / scale) + kMagicBias) - kMagicBias), has_non_finite};
}

// Writes the low bits of quantized - zero_point + offset.
template <typename Stored>
HWY_INLINE void Quantize(const DynamicQuantizationParams& params, const float* values,
                         int64_t count, int32_t offset, Stored* to) {
  const FloatVector factor = Splat(1 / params.scale);
  const FloatVector low = Splat(kMagicBias - static_cast<float>(params.zero_point));
  const FloatVector high = hn::Add(low, Splat(255));
  for (int64_t i = 0; i < count; i += kLanes) {
    const FloatVector x = hn::MulAdd(LoadLanes<float>(values + i), factor, Splat(kMagicBias));
    const IntVector centered = hn::BitCast(IntTag(), hn::Min(hn::Max(x, low), high));
    StoreUpTo(TruncateLanes<Stored>(hn::Add(centered, hn::Set(IntTag(), offset))), to + i,
              count - i);
  }
}

void QuantizeToBytes(const DynamicQuantizationParams& params, const float* values, int64_t count,
                     int32_t offset, void* to) {
  Quantize(params, values, count, offset, static_cast<uint8_t*>(to));
}

void QuantizeToCenteredInt16(const DynamicQuantizationParams& params, const float* values,
                             int64_t count, void* to) {
  Quantize(params, values, count, /*offset=*/0, static_cast<uint16_t*>(to));
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(GetMaxAbsValue);
float GetMaxAbsValue(const float* values, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(GetMaxAbsValue)(values, count);
}

HWY_EXPORT(ComputeParams);
DynamicQuantizationParams ComputeDynamicQuantizationParams(const float* values, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(ComputeParams)(values, count);
}

HWY_EXPORT(QuantizeToBytes);
void QuantizeToUint8(const DynamicQuantizationParams& params, const float* values, int64_t count,
                     void* to) {
  HWY_DYNAMIC_DISPATCH(QuantizeToBytes)(params, values, count, params.zero_point, to);
}

void QuantizeToInt8(const DynamicQuantizationParams& params, const float* values, int64_t count,
                    void* to) {
  HWY_DYNAMIC_DISPATCH(QuantizeToBytes)(params, values, count, params.zero_point - 128, to);
}

HWY_EXPORT(QuantizeToCenteredInt16);
void QuantizeToCenteredInt16(const DynamicQuantizationParams& params, const float* values,
                             int64_t count, void* to) {
  HWY_DYNAMIC_DISPATCH(QuantizeToCenteredInt16)(params, values, count, to);
}

}  // namespace twite::cpu
#endif
