#include "kernels/microkernels/dwconv/depthwise_int8.h"

#include <algorithm>
#include <cstdint>

#include "interpreter/base/division.h"
#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/dwconv/depthwise_int8.cc"
#include "hwy/foreach_target.h"
// This header must follow foreach_target.h.
#include "kernels/microkernels/dwconv/depthwise_int8_neon-inl.h"
#include "kernels/microkernels/gemm/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

// The weights of a vector of channels, with the newest row in the low byte of each lane.
template <int kTaps, int kParts>
struct FilterTaps {
  // The vectors for each filter column. A fifth filter row needs a second one, and so does the
  // second part of a weight.
  static constexpr int kRows = kTaps > kLaneBytes ? 2 : kParts;

  static constexpr int kUnusedBits = kTaps == 3 ? 8 : 0;

  HWY_INLINE FilterTaps(const GemmParams& panel, int64_t column) {
    TWITE_UNROLL for (int row = 0; row < kRows; ++row) {
      TWITE_UNROLL for (int x = 0; x < kTaps; ++x) {
        const auto stored = LoadLanes<uint32_t>(
            panel.b + (((row * kTaps) + x) * panel.k_inner.b_stride) + (column * kLaneBytes));
        const auto reversed = hn::ShiftRight<kUnusedBits>(hn::ReverseLaneBytes(stored));
        lanes[row][x] = hn::BitCast(IntTag(), kTaps == 5 && row == 1 ? stored : reversed);
      }
    }
  }

  IntVector lanes[kRows][kTaps];
};

// Computes kPixels adjacent columns of the output image, for one vector of channels.
template <int kTaps, int kStride, int kParts, int kPixels, bool kIsInterior>
HWY_INLINE void ComputeColumns(const DepthwiseInt8Params& p, const FilterTaps<kTaps, kParts>& taps,
                               const Epilogue& epilogue, int64_t x, int64_t column) {
  constexpr int kInputs = ((kPixels - 1) * kStride) + kTaps;
  const int64_t channels = p.channel_count;
  const int64_t origin = p.width->GetInputOrigin(x);
  const int64_t count = std::min<int64_t>(kPixels, p.width->output - x);
  const uint32_t present = p.width->GetValidMask(origin, kInputs);
  const IntVector sign_mask = hn::Set(IntTag(), p.is_signed ? 0x80 : 0);
  const auto padding = static_cast<uint8_t>(p.zero_point + (p.is_signed ? 0x80 : 0));

  IntVector recent[kInputs];
  TWITE_UNROLL for (IntVector& lanes : recent) lanes =
      hn::BitCast(IntTag(), hn::Set(hn::ScalableTag<uint8_t>(), padding));
  int64_t row = p.height->GetInputOrigin(p.output_rows.begin);
  const int64_t row_stride = p.width->input * channels;
  const std::byte* const input = p.panel->a;
  int64_t offset = ((row - p.input_rows.begin) * row_stride) + (origin * channels) + column;
  const auto shift_in_row = [&]() TWITE_INLINE {
    if (HWY_LIKELY(row >= p.input_rows.begin && row < p.input_rows.end)) {
      TWITE_UNROLL for (int i = 0; i < kInputs; ++i) {
        if (!kIsInterior && (present >> i & 1) == 0) continue;
        recent[i] = hn::Xor3(hn::ShiftLeft<8>(recent[i]),
                             LoadAsInts<uint8_t>(input + (offset + (i * channels))), sign_mask);
      }
    } else {
      TWITE_UNROLL for (IntVector& lanes : recent) lanes =
          hn::Or(hn::ShiftLeft<8>(lanes), hn::Set(IntTag(), padding));
    }
    ++row;
    offset += row_stride;
  };

  TileLocation<kPixels> tile = {.columns = std::min(kLanes, p.panel->n - column)};
  TWITE_UNROLL for (int o = 0; o < kPixels; ++o) tile.offsets[o] =
      kIsInterior || o < count ? o * channels : 0;
  std::byte* output = p.panel->output + (x * channels) + column;
  const int64_t output_stride = p.width->output * channels;
  int64_t rows_to_load = kTaps;
  for (int64_t y = p.output_rows.size(); y > 0; --y, output += output_stride) {
    IntVector accumulators[kPixels][1];
    TWITE_UNROLL for (auto& sum : accumulators) sum[0] =
        LoadLanes<int32_t>(epilogue.accumulator_init);
    const auto add = [&](const IntVector(&weights)[kTaps]) TWITE_INLINE {
      TWITE_UNROLL for (int t = 0; t < kTaps; ++t) {
        TWITE_UNROLL for (int o = 0; o < kPixels; ++o) {
          accumulators[o][0] = hn::SumOfMulQuadAccumulate(
              IntTag(), hn::BitCast(hn::ScalableTag<uint8_t>(), recent[(o * kStride) + t]),
              hn::BitCast(hn::ScalableTag<int8_t>(), weights[t]), accumulators[o][0]);
        }
      }
    };
    for (; rows_to_load > 1; --rows_to_load) shift_in_row();
    rows_to_load = p.height->stride;
    if (kTaps == 5) add(taps.lanes[0]);
    shift_in_row();
    if (kParts == 2) add(taps.lanes[0]);
    add(taps.lanes[taps.kRows - 1]);
    TWITE_UNROLL for (int o = 1; o < kPixels; ++o) {
      if (!kIsInterior && o >= count) accumulators[o][0] = accumulators[0][0];
    }
    ApplyEpilogue<false>(epilogue, tile, accumulators, output);
  }
}

template <int kTaps, int kStride, int kParts, int kPixels>
HWY_NOINLINE HWY_FLATTEN void ComputePanel(const DepthwiseInt8Params& params) {
  // Local copies stay in registers, although byte stores may alias any other object.
  const WindowAxis height = *params.height;
  const WindowAxis width = *params.width;
  DepthwiseInt8Params p = params;
  p.height = &height;
  p.width = &width;
  const int64_t interior_end = width.input < kTaps ? 0 : width.GetInteriorEnd();
  for (int64_t column = 0; column < p.panel->n; column += kLanes) {
    const FilterTaps<kTaps, kParts> taps(*p.panel, column);
    Epilogue epilogue = p.panel->epilogue;
    epilogue.SkipColumns(column);
    for (int64_t x = 0; x < width.output; x += kPixels) {
      if (width.GetInputOrigin(x) >= 0 && x + kPixels <= interior_end) {
        ComputeColumns<kTaps, kStride, kParts, kPixels, true>(p, taps, epilogue, x, column);
      } else {
        ComputeColumns<kTaps, kStride, kParts, kPixels, false>(p, taps, epilogue, x, column);
      }
    }
  }
}

template <int kTaps, int kParts>
void SelectPixelCount(const DepthwiseInt8Params& params) {
  if constexpr (kHasVnni) {
    const int64_t width = params.width->output;
    if (params.width->stride == 2) {
      ComputePanel<kTaps, 2, kParts, 4>(params);
    } else if (7 * RoundUp(width, 7) <= 8 * RoundUp(width, 4)) {
      ComputePanel<kTaps, 1, kParts, 7>(params);
    } else {
      ComputePanel<kTaps, 1, kParts, 4>(params);
    }
  }
}

void RunDepthwise(const DepthwiseInt8Params& params) {
#if HWY_ARCH_ARM_A64
  RunNeonDepthwise(params);
#else
  if (params.width->size == 5) {
    SelectPixelCount<5, 1>(params);
    return;
  }
  params.panel->k_outer.count == 1 ? SelectPixelCount<3, 1>(params)
                                   : SelectPixelCount<3, 2>(params);
#endif
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

void RunDepthwiseInt8(const GemmConfig& config, const DepthwiseInt8Params& params) {
  TWITE_SELECT_TARGET(InstructionSets{config.instruction_set}, RunDepthwise)(params);
}

}  // namespace twite::cpu
#endif
