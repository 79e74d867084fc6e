#include "kernels/microkernels/dwconv/depthwise_f32.h"

#include <algorithm>
#include <cstdint>

#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/dwconv/depthwise_f32.cc"
#include "hwy/foreach_target.h"
// This header must follow foreach_target.h.
#include "kernels/microkernels/gemm/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

// Computes kPixels adjacent outputs of one row, for each vector of channels in turn. Without
// kIsInterior, some inputs may be padding and some outputs may lie past the end of the row.
template <int kTaps, int kStride, int kPixels, bool kIsInterior>
HWY_INLINE void ComputePixels(const DepthwiseF32Params& p, int64_t y_output, int64_t x) {
  constexpr int kInputs = ((kPixels - 1) * kStride) + kTaps;
  const int64_t channels = p.channel_count;
  const int64_t origin = p.width->GetInputOrigin(x);
  const int64_t count = std::min<int64_t>(kPixels, p.width->output - x);
  const uint32_t present = p.width->GetValidMask(origin, kInputs);
  const int64_t tap_stride = (p.column_count + kLanes - 1) / kLanes * kLanes;
  const int64_t output = ((y_output * p.width->output) + x) * channels;
  Epilogue epilogue = {.residual = p.epilogue->residual,
                       .has_hard_swish = p.epilogue->has_hard_swish,
                       .clamp = p.epilogue->clamp};
  for (int64_t c = 0; c < p.column_count; c += kLanes) {
    FloatVector accumulators[kPixels][1];
    TWITE_UNROLL for (auto& sum : accumulators) sum[0] =
        LoadLanes<float>(static_cast<const float*>(p.epilogue->accumulator_init) + c);
    int64_t row = (y_output * p.input_row_stride) + (origin * channels) + c;
    const float* weights = p.weights + c;
    for (int64_t y = 0; y < p.tap_row_count; ++y, row += p.tap_row_stride) {
      FloatVector taps[kTaps];
      TWITE_UNROLL for (int t = 0; t < kTaps; ++t, weights += tap_stride) taps[t] =
          LoadLanes<float>(weights);
      const float* pixel = p.input + row;
      TWITE_UNROLL for (int i = 0; i < kInputs; ++i) {
        if (kIsInterior || (present >> i & 1) != 0) {
          const FloatVector value = LoadLanes<float>(pixel);
          TWITE_UNROLL for (int t = i % kStride; t < kTaps; t += kStride) {
            const int o = (i - t) / kStride;
            if (i >= t && o < kPixels)
              accumulators[o][0] = hn::MulAdd(value, taps[t], accumulators[o][0]);
          }
        }
        pixel += channels;
        HideValue(pixel);
      }
    }
    TileLocation<kPixels> tile = {.columns = std::min(kLanes, p.column_count - c)};
    TWITE_UNROLL for (int o = 0; o < kPixels; ++o) {
      const bool exists = kIsInterior || o < count;
      tile.offsets[o] = output + c + (exists ? o * channels : 0);
      if (!exists) accumulators[o][0] = accumulators[0][0];
    }
    if (p.epilogue->prelu_alpha != nullptr) epilogue.prelu_alpha = p.epilogue->prelu_alpha + c;
    ApplyEpilogue(epilogue, tile, accumulators, p.output);
  }
}

template <int kTaps, int kStride, int kPixels>
HWY_NOINLINE HWY_FLATTEN void ComputeRows(const DepthwiseF32Params& params) {
  const DepthwiseF32Params p = params;
  const int64_t width = p.width->output;
  const int64_t interior_end = p.width->input < kTaps ? 0 : p.width->GetInteriorEnd();
  for (int64_t y_output = 0; y_output < p.output_row_count; ++y_output) {
    for (int64_t x = 0; x < width; x += kPixels) {
      if (p.width->GetInputOrigin(x) >= 0 && x + kPixels <= interior_end) {
        ComputePixels<kTaps, kStride, kPixels, true>(p, y_output, x);
      } else {
        ComputePixels<kTaps, kStride, kPixels, false>(p, y_output, x);
      }
    }
  }
}

template <int kTaps, int kStride>
void SelectPixelCount(const DepthwiseF32Params& params) {
  const int64_t width = params.width->output;
  (width + 6) / 7 == (width + 7) / 8 || width % 7 == 0 ? ComputeRows<kTaps, kStride, 7>(params)
                                                       : ComputeRows<kTaps, kStride, 8>(params);
}

void RunDepthwise(const DepthwiseF32Params& params) {
  if (params.width->size == 3) {
    params.width->stride == 1 ? SelectPixelCount<3, 1>(params) : SelectPixelCount<3, 2>(params);
    return;
  }
  params.width->stride == 1 ? SelectPixelCount<5, 1>(params) : SelectPixelCount<5, 2>(params);
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

void RunDepthwiseF32(const GemmConfig& config, const DepthwiseF32Params& params) {
  TWITE_SELECT_TARGET(InstructionSets{config.instruction_set}, RunDepthwise)(params);
}

}  // namespace twite::cpu
#endif
