// The int8 3x3 depthwise micro-kernel for SDOT. A lane holds one channel of four input rows, so one
// dot product applies a column of the filter. Highway includes this file once for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_INT8_NEON_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_INT8_NEON_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_INT8_NEON_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_DWCONV_DEPTHWISE_INT8_NEON_INL_H_
#endif

#include <algorithm>
#include <array>

#include "kernels/microkernels/dwconv/depthwise_int8.h"
#include "kernels/microkernels/gemm/epilogue-inl.h"
#include "kernels/microkernels/neon_dot-inl.h"

#if HWY_ARCH_ARM_A64
HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

// Computes up to 8 channels. It holds two sets of weights: those of two output rows (kRowCount = 2,
// at stride 1), or the two parts of the weights of one row (kPartCount = 2).
template <int kStride, int kRowCount, int kPartCount>
class NeonDepthwise3x3 {
 public:
  static constexpr int kChannelCount = 2 * kLanes;

  HWY_INLINE NeonDepthwise3x3(const DepthwiseInt8Params& params, int64_t column)
      : channel_stride_(params.channel_count),
        input_width_(params.width->input),
        count_(std::min<int64_t>(kChannelCount, params.panel->n - column)),
        is_signed_(params.is_signed),
        zero_point_(static_cast<uint8_t>(params.zero_point)),
        epilogue_(params.panel->epilogue) {
    const GemmParams& panel = *params.panel;
    epilogue_.SkipColumns(column);
    TWITE_UNROLL for (int v = 0; v < 2; ++v) {
      scales_[v] = LoadLanes<float>(epilogue_.scales + (v * kLanes));
      TWITE_UNROLL for (int tap = 0; tap < 3; ++tap) {
        const std::byte* b =
            panel.b + (tap * panel.k_inner.b_stride) + ((column + (v * kLanes)) * kLaneBytes);
        weights_[0][tap][v] = LoadLanes<int32_t>(b);
        // The second output row reads the upper three bytes of a lane.
        weights_[1][tap][v] = kPartCount == 2 ? LoadLanes<int32_t>(b + panel.k_outer.b_stride)
                                              : hn::ShiftLeft<8>(weights_[0][tap][v]);
      }
    }
  }

  // Computes output row `y` and, if `second_offset` is not 0, the row that lies that far after it.
  HWY_INLINE void ComputeRows(const DepthwiseInt8Params& params, const uint8_t* input, int64_t y,
                              uint8_t* output, int64_t second_offset) {
    std::array<uint8_t, kChannelCount> padding;
    padding.fill(zero_point_);
    x_ = params.width->GetInputOrigin(0);
    TWITE_UNROLL for (int i = 0; i < kRowCount + 2; ++i) {
      const int64_t row = params.height->GetInputOrigin(y) + i;
      const bool is_padding = row < params.input_rows.begin || row >= params.input_rows.end;
      const int64_t pixel =
          ((row - params.input_rows.begin) * input_width_) + std::max<int64_t>(x_, 0);
      rows_[i] = is_padding ? padding.data() : input + (pixel * channel_stride_);
      row_strides_[i] = is_padding ? 0 : channel_stride_;
    }
    int64_t pixels_left = params.width->output;
    const auto compute = [&](const Column& left, const Column& middle, const Column& right)
                             TWITE_INLINE {
                               ComputePixel(left, middle, right, output, second_offset);
                               output += channel_stride_;
                               return --pixels_left > 0;
                             };
    // The loops are unrolled until the columns are back in the registers in which they started.
    Column a = LoadColumn();
    if constexpr (kStride == 1) {
      for (Column b = LoadColumn();;) {
        const Column c = LoadColumn();
        if (!compute(a, b, c)) return;
        a = LoadColumn();
        if (!compute(b, c, a)) return;
        b = LoadColumn();
        if (!compute(c, a, b)) return;
      }
    }
    for (;;) {
      const Column b = LoadColumn();
      const Column c = LoadColumn();
      if (!compute(a, b, c)) return;
      const Column d = LoadColumn();
      a = LoadColumn();
      if (!compute(c, d, a)) return;
    }
  }

 private:
  using Column = std::array<IntVector, 2>;
  using Bytes = hn::ScalableTag<uint8_t>;

  // Returns the next column of the input rows as int8.
  HWY_INLINE Column LoadColumn() {
    auto upper = hn::Set(Bytes(), zero_point_);
    auto lower = upper;
    if (HWY_LIKELY(static_cast<uint64_t>(x_++) < static_cast<uint64_t>(input_width_))) {
      // The empty statement widens a register without setting its upper half, which is unused.
      const auto load = [&](int i) TWITE_INLINE {
        const auto half = hn::LoadU(hn::Half<Bytes>(), rows_[i]);
        rows_[i] += row_strides_[i];
        hn::Vec<Bytes> bytes;
        asm("" : "=w"(bytes.raw) : "0"(half.raw));
        return bytes;
      };
      const auto first = load(0);
      upper = hn::InterleaveLower(Bytes(), first, load(1));
      const auto third = load(2);
      lower = hn::InterleaveLower(Bytes(), third, kRowCount == 2 ? load(kRowCount + 1) : third);
    }
    if (kRowCount == 1 && !is_signed_) {
      upper = hn::Xor(upper, hn::Set(Bytes(), 0x80));
      lower = hn::Xor(lower, hn::Set(Bytes(), 0x80));
    }
    const hn::ScalableTag<uint16_t> pairs;
    return {hn::BitCast(IntTag(), hn::InterleaveLower(pairs, hn::BitCast(pairs, upper),
                                                      hn::BitCast(pairs, lower))),
            hn::BitCast(IntTag(), hn::InterleaveUpper(pairs, hn::BitCast(pairs, upper),
                                                      hn::BitCast(pairs, lower)))};
  }

  HWY_INLINE void ComputePixel(const Column& left, const Column& middle, const Column& right,
                               uint8_t* output, int64_t second_offset) const {
    // The second row is stored first, so that the first replaces it where `second_offset` is 0.
    TWITE_UNROLL for (int row = kRowCount - 1; row >= 0; --row) {
      FloatVector results[2];
      TWITE_UNROLL for (int v = 0; v < 2; ++v) {
        IntVector sum =
            ReloadLanes(static_cast<const int32_t*>(epilogue_.accumulator_init) + (v * kLanes));
        TWITE_UNROLL for (int set = row; set < row + kPartCount; ++set) {
          sum = NeonDot(left[v], weights_[set][0][v], sum);
          sum = NeonDot(middle[v], weights_[set][1][v], sum);
          sum = NeonDot(right[v], weights_[set][2][v], sum);
        }
        results[v] = ClampVector(
            hn::MulAdd(hn::ConvertTo(FloatTag(), sum), scales_[v], ReloadLanes(epilogue_.biases)),
            Splat(epilogue_.clamp.min), Splat(epilogue_.clamp.max));
      }
      if (HWY_LIKELY(count_ == kChannelCount)) {
        StoreLowBytes(results, output + (row * second_offset));
      } else {
        std::array<uint8_t, kChannelCount> bytes;
        StoreLowBytes(results, bytes.data());
        hn::StoreN(hn::LoadU(hn::Half<Bytes>(), bytes.data()), hn::Half<Bytes>(),
                   output + (row * second_offset), count_);
      }
    }
  }

  int64_t channel_stride_;
  int64_t input_width_;
  int64_t count_;
  bool is_signed_;
  uint8_t zero_point_;
  Epilogue epilogue_;
  FloatVector scales_[2];
  IntVector weights_[2][3][2];
  // The position of the next column, and its address in each row. A row of padding has stride 0.
  int64_t x_ = 0;
  const uint8_t* rows_[kRowCount + 2] = {};
  int64_t row_strides_[kRowCount + 2] = {};
};

template <int kStride, int kRowCount, int kPartCount>
HWY_NOINLINE HWY_FLATTEN void RunNeonDepthwise3x3(const DepthwiseInt8Params& params) {
  using Microkernel = NeonDepthwise3x3<kStride, kRowCount, kPartCount>;
  const int64_t row_stride = params.width->output * params.channel_count;
  for (int64_t column = 0; column < params.panel->n; column += Microkernel::kChannelCount) {
    Microkernel microkernel(params, column);
    const auto* input = reinterpret_cast<const uint8_t*>(params.panel->a) + column;
    auto* output = reinterpret_cast<uint8_t*>(params.panel->output) + column;
    for (int64_t y = params.output_rows.begin; y < params.output_rows.end; y += kRowCount) {
      microkernel.ComputeRows(params, input, y, output,
                              y + 1 < params.output_rows.end ? row_stride : 0);
      output += kRowCount * row_stride;
    }
  }
}

HWY_INLINE void RunNeonDepthwise(const DepthwiseInt8Params& params) {
  const bool has_parts = params.panel->k_outer.count == 2;
  if (params.width->stride == 2) {
    has_parts ? RunNeonDepthwise3x3<2, 1, 2>(params) : RunNeonDepthwise3x3<2, 1, 1>(params);
  } else if (has_parts) {
    RunNeonDepthwise3x3<1, 1, 2>(params);
  } else {
    params.height->stride == 1 && params.is_signed ? RunNeonDepthwise3x3<1, 2, 1>(params)
                                                   : RunNeonDepthwise3x3<1, 1, 1>(params);
  }
}

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
