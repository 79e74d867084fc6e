#include "kernels/microkernels/copy/shuffle.h"

#include <cstddef>
#include <cstdint>

#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/copy/shuffle.cc"
#include "hwy/foreach_target.h"
// This include must follow foreach_target.h.
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

// Only AVX-512 has byte permutes across a wide vector and byte-masked stores, so other targets use
// 16-byte windows.
using WindowTag = hn::CappedTag<uint8_t, kHasVbmi ? 64 : 16>;
constexpr int64_t kWindowBytes = hn::MaxLanes(WindowTag());

HWY_FLATTEN void RunShuffle(const ShufflePattern& pattern, int64_t repeat_count,
                            const std::byte* src_base, std::byte* dst_base) {
  const WindowTag d;
  const auto src_indices = hn::LoadU(d, pattern.src_indices.data());
  const auto is_copied = hn::Ne(src_indices, hn::Set(d, ShufflePattern::kUnchanged));
  const auto indices = hn::IndicesFromVec(d, hn::IfThenElseZero(is_copied, src_indices));
  const int64_t second_half_offset = pattern.src_span > kWindowBytes ? kWindowBytes : 0;
  const auto permute = [&](const uint8_t* src_window) TWITE_INLINE {
    return hn::TwoTablesLookupLanes(d, hn::LoadU(d, src_window),
                                    hn::LoadU(d, src_window + second_half_offset), indices);
  };
  const int64_t dst_stride = pattern.repeats_per_window * pattern.dst_stride;
  const int64_t src_stride = pattern.repeats_per_window * pattern.src_stride;
  const auto* src = reinterpret_cast<const uint8_t*>(src_base) + pattern.src_offset;
  auto* dst = reinterpret_cast<uint8_t*>(dst_base);
  // The last window ends at the last repeat, so it may overlap the previous window.
  const uint8_t* last_src =
      src + ((repeat_count - pattern.repeats_per_window) * pattern.src_stride);
  uint8_t* last_dst = dst + ((repeat_count - pattern.repeats_per_window) * pattern.dst_stride);
  if constexpr (kHasVbmi) {
    for (; dst < last_dst; dst += dst_stride, src += src_stride)
      hn::BlendedStore(permute(src), is_copied, d, dst);
    hn::BlendedStore(permute(last_src), is_copied, d, last_dst);
  } else {
    const uint8_t* end = last_dst + pattern.dst_span;
    if (!pattern.has_gaps) {
      for (; dst < last_dst && end - dst >= kWindowBytes; dst += dst_stride, src += src_stride)
        hn::StoreU(permute(src), d, dst);
    } else {
      // Each destination window is loaded before the previous one is stored. A load after the
      // overlapping store would stall on store forwarding.
      for (auto current = hn::LoadU(d, dst);
           last_dst - dst >= dst_stride && end - dst >= dst_stride + kWindowBytes;
           dst += dst_stride, src += src_stride) {
        const auto next = hn::LoadU(d, dst + dst_stride);
        hn::StoreU(hn::IfThenElse(is_copied, permute(src), current), d, dst);
        current = next;
      }
    }
    const auto copy_scalar = [&](const uint8_t* src_window, uint8_t* dst_window) TWITE_INLINE {
      for (int64_t i = 0; i < pattern.dst_span; ++i) {
        if (pattern.src_indices[i] != ShufflePattern::kUnchanged)
          dst_window[i] = src_window[pattern.src_indices[i]];
      }
    };
    for (; dst < last_dst; dst += dst_stride, src += src_stride) copy_scalar(src, dst);
    copy_scalar(last_src, last_dst);
  }
}

ShuffleMicrokernel GetShuffleMicrokernel() {
  constexpr bool kHasBytePermute = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3);
  return kHasBytePermute ? ShuffleMicrokernel{kWindowBytes, RunShuffle} : ShuffleMicrokernel();
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(GetShuffleMicrokernel);
ShuffleMicrokernel GetShuffleMicrokernel() { return HWY_DYNAMIC_DISPATCH(GetShuffleMicrokernel)(); }

}  // namespace twite::cpu
#endif
