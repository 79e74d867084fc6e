#include "kernels/microkernels/gemv/gemv.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "interpreter/base/division.h"
#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/gemv/gemv.cc"
#include "hwy/foreach_target.h"
// These headers must follow foreach_target.h.
#include "kernels/microkernels/gemm/epilogue-inl.h"
#include "kernels/microkernels/gemv/low_bit_gemv-inl.h"
#include "kernels/microkernels/gemv/low_bit_panel-inl.h"
#include "kernels/microkernels/neon_dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

// The columns whose weights share each load of the input.
constexpr int kTileColumns = 4;

// A Dot class is one iteration of a GEMV: it consumes kWeightBytes of a column's weights, from byte
// offset `k`, and kValueBytes of an input row. With kIsLast, the weights end within the vector.
struct FloatDot {
  using Sum = float;
  static constexpr int64_t kWeightSize = sizeof(float);
  static constexpr int64_t kValueSize = sizeof(float);
  static constexpr int64_t kWeightBytes = kVectorSize;
  static constexpr int64_t kValueBytes = kVectorSize;

  HWY_INLINE explicit FloatDot(const GemvParams& gemv) : row_bytes(gemv.depth * kWeightSize) {}

  template <bool kIsLast>
  HWY_INLINE FloatVector Load(const std::byte* from, int64_t /*column*/, int64_t k) const {
    const FloatVector x = LoadLanes<float>(from);
    return kIsLast ? hn::IfThenElseZero(hn::FirstN(FloatTag(), (row_bytes - k) / kWeightSize), x)
                   : x;
  }
  template <bool kIsLast>
  HWY_INLINE FloatVector MulAdd(const std::byte* values, FloatVector weights, int64_t k,
                                FloatVector sum) const {
    return hn::MulAdd(Load<kIsLast>(values, 0, k), weights, sum);
  }

  int64_t row_bytes;
};

struct IntegerDot {
  using Sum = int32_t;
  using Int16s = hn::ScalableTag<int16_t>;
  static constexpr int64_t kWeightSize = 1;
  static constexpr int64_t kValueSize = sizeof(int16_t);
  static constexpr int64_t kWeightBytes = kVectorSize / 2;
  static constexpr int64_t kValueBytes = kVectorSize;

  HWY_INLINE explicit IntegerDot(const GemvParams& gemv) : row_bytes(gemv.depth) {}

  template <bool kIsLast>
  HWY_INLINE hn::Vec<Int16s> Load(const std::byte* weights, int64_t /*column*/,
                                  int64_t /*k*/) const {
    return hn::PromoteTo(Int16s(), hn::LoadU(hn::Rebind<int8_t, Int16s>(),
                                             reinterpret_cast<const int8_t*>(weights)));
  }
  template <bool kIsLast>
  HWY_INLINE IntVector MulAdd(const std::byte* values, hn::Vec<Int16s> weights, int64_t k,
                              IntVector sum) const {
    auto inputs = hn::BitCast(Int16s(), LoadLanes<int32_t>(values));
    if (kIsLast) inputs = hn::IfThenElseZero(hn::FirstN(Int16s(), row_bytes - k), inputs);
    return hn::Add(sum, hn::WidenMulPairwiseAdd(IntTag(), inputs, weights));
  }

  int64_t row_bytes;
};

#if HWY_ARCH_ARM_A64
struct NeonInt8Dot {
  using Sum = int32_t;
  static constexpr int kVectorCount = 2;
  static constexpr int64_t kWeightSize = 1;
  static constexpr int64_t kValueSize = 1;
  static constexpr int64_t kWeightBytes = kVectorCount * kVectorSize;
  static constexpr int64_t kValueBytes = kWeightBytes;
  using Weights = std::array<IntVector, kVectorCount>;

  HWY_INLINE explicit NeonInt8Dot(const GemvParams& gemv) : row_bytes(gemv.depth) {}

  template <bool kIsLast>
  HWY_INLINE Weights Load(const std::byte* from, int64_t /*column*/, int64_t /*k*/) const {
    return {LoadLanes<int32_t>(from), LoadLanes<int32_t>(from + kVectorSize)};
  }
  template <bool kIsLast>
  HWY_INLINE IntVector MulAdd(const std::byte* values, const Weights& weights, int64_t k,
                              IntVector sum) const {
    const hn::ScalableTag<int8_t> int8;
    TWITE_UNROLL for (int v = 0; v < kVectorCount; ++v) {
      auto inputs = hn::BitCast(int8, LoadLanes<int32_t>(values + (v * kVectorSize)));
      if (kIsLast) {
        const int64_t count = std::max<int64_t>(row_bytes - k - (v * kVectorSize), 0);
        inputs = hn::IfThenElseZero(hn::FirstN(int8, count), inputs);
      }
      sum = NeonDot(hn::BitCast(IntTag(), inputs), weights[v], sum);
    }
    return sum;
  }

  int64_t row_bytes;
};
#endif

// Accumulates kRows rows by kTileColumns columns. Each result is the sum of the lanes of one vector
// of `partials`. The last column is repeated to fill the tile.
template <int kRows, typename Dot, typename V>
HWY_INLINE void AccumulateTile(const Dot dot, const GemvParams& gemv, int64_t row, int64_t column,
                               V (*partials)[kLanes]) {
  constexpr bool kSharesSums = std::is_same_v<Dot, RunScaledDot>;
  const int64_t value_stride = gemv.value_stride * Dot::kValueSize;
  const auto* values = static_cast<const std::byte*>(gemv.values) + (row * value_stride);
  int64_t columns[kTileColumns];
  const std::byte* weights[kTileColumns];
  V sums[kRows][kTileColumns];
  TWITE_UNROLL for (int i = 0; i < kTileColumns; ++i) {
    columns[i] = std::min(column + i, gemv.columns - 1);
    weights[i] = static_cast<const std::byte*>(gemv.weights) +
                 (columns[i] * gemv.weight_stride * Dot::kWeightSize);
    TWITE_UNROLL for (auto& row_sums : sums) row_sums[i] = hn::Zero(hn::DFromV<V>());
  }
  const auto step = [&](auto is_last, int64_t k) TWITE_INLINE {
    // Memory is fastest as one sequential stream, so the prefetches do not follow the four columns.
    TWITE_UNROLL for (int64_t line = 0; line < kTileColumns * Dot::kWeightBytes; line += 64) {
      __builtin_prefetch(weights[0] + (kTileColumns * k) + tuning::kGemvPrefetchBytes + line);
    }
    if constexpr (kSharesSums) {
      typename Dot::Weights loaded[kTileColumns];
      TWITE_UNROLL for (int i = 0; i < kTileColumns; ++i) {
        loaded[i] = dot.template Load<is_last>(weights[i] + k, columns[i], k);
      }
      TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
        sums[r][0] = Dot::MulAddColumns(values + (r * value_stride), loaded, sums[r][0]);
      }
    } else {
      TWITE_UNROLL for (int i = 0; i < kTileColumns; ++i) {
        const auto loaded = dot.template Load<is_last>(weights[i] + k, columns[i], k);
        TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
          sums[r][i] =
              dot.template MulAdd<is_last>(values + (r * value_stride), loaded, k, sums[r][i]);
        }
      }
    }
    values += Dot::kValueBytes;
  };
  int64_t k = 0;
  for (; k + Dot::kWeightBytes <= dot.row_bytes; k += Dot::kWeightBytes) step(std::false_type(), k);
  if (k < dot.row_bytes) step(std::true_type(), k);
  TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
    TWITE_UNROLL for (int i = 0; i < kTileColumns; ++i) {
      V& result = partials[r][(column % kLanes) + i];
      if constexpr (kSharesSums) {
        result = hn::IfThenElseZero(SelectLaneOfFour(i), sums[r][0]);
      } else {
        result = sums[r][i];
      }
    }
  }
}

template <typename Dot, int kRows = 1>
HWY_NOINLINE HWY_FLATTEN void RunGemvMicrokernel(const GemvParams& gemv) {
  using Sum = typename Dot::Sum;
  using V = hn::Vec<Tag<Sum>>;
  const auto add = [](V a, V b) TWITE_INLINE { return hn::Add(a, b); };
  const Dot dot(gemv);
  V partials[kRows][kLanes];
  for (auto& row_sums : partials) {
    for (V& sum : row_sums) sum = hn::Zero(Tag<Sum>());
  }
  for (int64_t column = 0; column < gemv.columns; column += kLanes) {
    const int64_t count = std::min(kLanes, gemv.columns - column);
    Epilogue epilogue = gemv.epilogue;
    epilogue.SkipColumns(column);
    HWY_ALIGN float constants[2][kLanes];
    if constexpr (std::is_integral_v<Sum>) {
      const FloatVector scales = gemv.scales.size() == 1
                                     ? Splat(gemv.scales[0])
                                     : hn::LoadN(FloatTag(), &gemv.scales[column], count);
      hn::Store(hn::Mul(scales, Splat(gemv.scale_factor)), FloatTag(), constants[0]);
      hn::Store(Splat(gemv.default_bias), FloatTag(), constants[1]);
      epilogue.scales = constants[0];
      if (epilogue.biases == nullptr) epilogue.biases = constants[1];
    }
    for (int64_t row = 0; row < gemv.rows;) {
      const bool is_full_tile = kRows > 1 && row + kRows <= gemv.rows;
      for (int64_t i = 0; i < count; i += kTileColumns) {
        is_full_tile ? AccumulateTile<kRows>(dot, gemv, row, column + i, partials)
                     : AccumulateTile<1>(dot, gemv, row, column + i, partials);
      }
      for (int r = 0; r < (is_full_tile ? kRows : 1); ++r, ++row) {
        V tile[1][1] = {{ReduceEachVector(partials[r], add)}};
        if (epilogue.accumulator_init != nullptr)
          tile[0][0] = add(tile[0][0], LoadLanes<Sum>(epilogue.accumulator_init));
        ApplyEpilogue<true>(epilogue,
                            TileLocation<1>{row, 1, count, {(row * gemv.output_stride) + column}},
                            tile, gemv.output);
      }
    }
  }
}

HWY_NOINLINE HWY_FLATTEN void RunPanelGemm(const GemvParams& gemv) {
  for (int64_t column = 0; column < gemv.columns; column += BlockPanel::kVectors * kLanes) {
    const BlockPanel panel(gemv, column);
    for (int64_t row = 0; row < gemv.rows; row += BlockPanel::kRows) panel.Multiply(row);
  }
}

// Calls `use.template operator()<kParts>()`.
template <typename Use>
void DispatchParts(const LowBitFormat& format, Use use) {
  if constexpr (kHasLowBitWeights) {
    if (format.bits == 8) use.template operator()<1>();
    if (format.bits == 4) use.template operator()<2>();
    if (format.bits == 2) use.template operator()<4>();
  }
}

int GetLaneCount() { return kLanes; }

void DispatchGemv(const GemvParams& gemv) {
#if HWY_ARCH_ARM_A64
  if (gemv.has_int8_values) return RunGemvMicrokernel<NeonInt8Dot>(gemv);
#endif
  if (gemv.format.bits == 0) {
    gemv.is_float ? RunGemvMicrokernel<FloatDot>(gemv) : RunGemvMicrokernel<IntegerDot>(gemv);
    return;
  }
  if (kHasLowBitWeights && gemv.format.has_run_scales()) {
    // Only this format is common enough to be worth the code for several rows at once.
    gemv.format.has_panels ? RunPanelGemm(gemv)
                           : RunGemvMicrokernel<RunScaledDot, kVectorRegisterCount / 16>(gemv);
    return;
  }
  DispatchParts(gemv.format, [&]<int kParts>() {
    if (gemv.format.block_size > 0) {
      RunGemvMicrokernel<BlockwiseDot<kParts>>(gemv);
    } else if constexpr (kParts > 1) {
      RunGemvMicrokernel<PerChannelDot<kParts>>(gemv);
    }
  });
}

void PackLowBitInput(const LowBitFormat& format, const float* values, int64_t depth,
                     std::byte* to) {
  DispatchParts(format,
                [&]<int kParts>() { BlockwiseDot<kParts>::PackInput(format, values, depth, to); });
}

void PackCenteredInput(const LowBitFormat& format, const int16_t* centered, int32_t zero_point,
                       int64_t depth, std::byte* to) {
  DispatchParts(format, [&]<int kParts>() {
    if constexpr (kParts > 1)
      PerChannelDot<kParts>::PackInput(format, centered, zero_point, depth, to);
  });
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(GetLaneCount);
int GetGemvLaneCount() { return HWY_DYNAMIC_DISPATCH(GetLaneCount)(); }

bool LowBitFormat::SupportsDepth(int64_t depth) const {
  const int64_t weights_per_lane = kLaneBytes * weights_per_byte();
  return kHasLowBitWeights && depth % weights_per_byte() == 0 &&
         (block_size == 0 || (depth % block_size == 0 && block_size >= weights_per_lane &&
                              std::has_single_bit(static_cast<uint64_t>(block_size))));
}

int64_t GetPackedRowBytes(const LowBitFormat& format, int64_t depth) {
  const int64_t vector = GetGemvLaneCount() * kLaneBytes;
  return CeilDiv(depth, vector * format.weights_per_byte()) * (format.weights_per_byte() + 2) *
         vector;
}

int64_t GetPanelBytes(const GemvParams& gemv) {
  const int64_t lanes = GetGemvLaneCount();
  const int64_t weight_bytes =
      RoundUp(gemv.depth, lanes * kLaneBytes * gemv.format.weights_per_byte());
  const int64_t scales = RoundUp(gemv.depth / gemv.format.block_size, lanes);
  return (weight_bytes + (scales * kLaneBytes)) * kPanelVectors * lanes;
}

HWY_EXPORT(PackLowBitInput);
void PackLowBitInput(const LowBitFormat& format, const float* values, int64_t depth,
                     std::byte* to) {
  HWY_DYNAMIC_DISPATCH(PackLowBitInput)(format, values, depth, to);
}

HWY_EXPORT(PackCenteredInput);
void PackLowBitInput(const LowBitFormat& format, const int16_t* centered, int32_t zero_point,
                     int64_t depth, std::byte* to) {
  HWY_DYNAMIC_DISPATCH(PackCenteredInput)(format, centered, zero_point, depth, to);
}

HWY_EXPORT(DispatchGemv);
void RunGemv(const GemvParams& gemv) { HWY_DYNAMIC_DISPATCH(DispatchGemv)(gemv); }

}  // namespace twite::cpu
#endif
