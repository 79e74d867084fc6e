// The GEMM micro-kernel. Highway includes this file once for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_GEMM_GEMM_INL_H_
#endif

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "kernels/microkernels/gemm/epilogue-inl.h"
#include "kernels/microkernels/gemm/gemm_config.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

// The vectors across a full panel, and the rows of its tiles. Their accumulators take 3/4 of the
// registers, which leaves room for one group of B and for A.
inline constexpr int kGemmVectorCount = kVectorRegisterCount / 8;
inline constexpr int kGemmRowCount = 6;

// A traits class is the multiply-accumulate step of a micro-kernel: it multiplies a lane of A,
// which holds kKr elements, with a vector of B.
struct F32Traits {
  using Accumulator = float;
  static constexpr InputFormat kInputFormat = InputFormat::kFloat32;
  static constexpr int kKr = 1;
  static constexpr int64_t kWeightGroupBytes = sizeof(float);

  HWY_INLINE static FloatVector LoadWeights(const std::byte* b) { return LoadLanes<float>(b); }
  HWY_INLINE static FloatVector MulAdd(FloatVector a, FloatVector b, FloatVector accumulator) {
    return hn::MulAdd(a, b, accumulator);
  }
};

// The int8 GEMM on a uint8 x int8 dot product, such as VNNI's.
template <bool kIsSigned = false>
struct Uint8DotTraits {
  using Accumulator = int32_t;
  static constexpr InputFormat kInputFormat = InputFormat::kUint8;
  static constexpr int kKr = 4;
  static constexpr int64_t kWeightGroupBytes = kKr;

  HWY_INLINE static IntVector LoadWeights(const std::byte* b) { return LoadLanes<int32_t>(b); }
  HWY_INLINE static IntVector MulAdd(IntVector a, IntVector b, IntVector accumulator) {
    const hn::ScalableTag<uint8_t> uint8;
    auto bytes = hn::BitCast(uint8, a);
    if constexpr (kIsSigned) bytes = hn::Xor(bytes, hn::Set(uint8, 0x80));
    return hn::SumOfMulQuadAccumulate(IntTag(), bytes, hn::BitCast(hn::ScalableTag<int8_t>(), b),
                                      accumulator);
  }
};

// The int8 GEMM without a dot product. It widens B, and multiplies pairs of int16.
struct Int16PairTraits {
  using Accumulator = int32_t;
  using Int16s = hn::ScalableTag<int16_t>;
  static constexpr InputFormat kInputFormat = InputFormat::kCenteredInt16;
  static constexpr int kKr = 2;
  static constexpr int64_t kWeightGroupBytes = kKr;

  HWY_INLINE static hn::Vec<Int16s> LoadWeights(const std::byte* b) {
    return hn::PromoteTo(
        Int16s(), hn::LoadU(hn::Rebind<int8_t, Int16s>(), reinterpret_cast<const int8_t*>(b)));
  }
  HWY_INLINE static IntVector MulAdd(IntVector a, hn::Vec<Int16s> b, IntVector accumulator) {
    return hn::Add(accumulator, hn::WidenMulPairwiseAdd(IntTag(), hn::BitCast(Int16s(), a), b));
  }
};

// Whether the traits have an AccumulateVector, which consumes a whole vector of each row of A and
// advances B.
template <typename Traits>
concept LoadsInputVectors = Traits::kGroupsPerVector >
1;
// Whether the traits compute rows in pairs. They then have no MulAdd.
template <typename Traits>
concept PairsRows = Traits::kPairsRows;

// Accumulates one group of k.
template <typename Traits, bool kIsDepthwise, int kRows, int kVectors, typename V>
HWY_INLINE void AccumulateGroup(const std::byte* const (&a)[kRows], int64_t a_offset,
                                const std::byte* b, V (&accumulators)[kRows][kVectors]) {
  using Accumulator = typename Traits::Accumulator;
  if constexpr (PairsRows<Traits>) {
    Traits::template AccumulateVector<1>(a, a_offset, b, /*b_stride=*/0, accumulators);
  } else {
    decltype(Traits::LoadWeights(b)) weights[kVectors];
    TWITE_UNROLL for (int v = 0; v < kVectors; ++v) {
      weights[v] = Traits::LoadWeights(b + (v * kLanes * Traits::kWeightGroupBytes));
    }
    TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
      Accumulator group;
      if constexpr (!kIsDepthwise) std::memcpy(&group, a[r] + a_offset, sizeof(group));
      TWITE_UNROLL for (int v = 0; v < kVectors; ++v) {
        if constexpr (!kIsDepthwise && LoadsInputVectors<Traits>) {
          accumulators[r][v] = Traits::template MulAddLane<0>(
              LoadLanes<Accumulator>(a[r] + a_offset), weights[v], accumulators[r][v]);
          continue;
        }
        const auto values =
            kIsDepthwise ? LoadLanes<Accumulator>(a[r] + a_offset + (v * kLanes * kLaneBytes))
                         : hn::Set(Tag<Accumulator>(), group);
        accumulators[r][v] = Traits::MulAdd(values, weights[v], accumulators[r][v]);
      }
    }
  }
}

// Iterates over the m dimension of a GEMM.
struct RowIterator {
  // Requires count <= inner_rows_left.
  HWY_INLINE void Advance(const GemmParams& p, int count) {
    row += count;
    inner_rows_left -= count;
    if (HWY_LIKELY(inner_rows_left > 0)) {
      a_offset += count * p.m_inner.a_stride;
      output_offset += count * p.m_inner.output_stride;
    } else {
      inner_rows_left = p.m_inner.count;
      a_offset = outer_a_offset += p.m_outer.a_stride;
      output_offset = outer_output_offset += p.m_outer.output_stride;
    }
  }

  int64_t row;
  int64_t inner_rows_left;
  int64_t a_offset;
  int64_t output_offset;
  int64_t outer_a_offset;
  int64_t outer_output_offset;
  const std::byte* prefetch_address;
  int64_t prefetch_stride;
};

// Computes the next `row_count` rows in registers. The last row is repeated to fill the tile.
template <typename Traits, bool kIsDepthwise, int kRows, int kVectors>
HWY_INLINE void ComputeGemmTile(const GemmParams& p, RowIterator& rows, int64_t row_count) {
  using Accumulator = typename Traits::Accumulator;
  const std::byte* a[kRows];
  TileLocation<kRows> tile = {.first_row = rows.row, .rows = row_count, .columns = p.n};
  if (HWY_LIKELY(rows.inner_rows_left >= kRows)) {
    TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
      a[r] = p.a + rows.a_offset + (r * p.m_inner.a_stride);
      tile.offsets[r] = rows.output_offset + (r * p.m_inner.output_stride);
    }
    rows.Advance(p, kRows);
  } else {
    TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
      a[r] = p.a + rows.a_offset;
      tile.offsets[r] = rows.output_offset;
      if (r + 1 < row_count) rows.Advance(p, 1);
    }
    rows.Advance(p, 1);
  }

  hn::Vec<Tag<Accumulator>> accumulators[kRows][kVectors];
  const auto* init = static_cast<const Accumulator*>(p.epilogue.accumulator_init);
  if (init == nullptr) {
    ForEachVector(accumulators,
                  [](auto& x, int, int64_t) TWITE_INLINE { x = hn::Zero(Tag<Accumulator>()); });
  } else {
    ForEachVector(accumulators, [&](auto& x, int, int64_t column)
                                    TWITE_INLINE { x = ReloadLanes(init + column); });
  }
  if constexpr (PairsRows<Traits>) Traits::TransposeAccumulators(accumulators);

  // k_outer and k_middle are merged into one loop, for which compilers allocate registers better.
  constexpr bool kPrefetches = !kIsDepthwise && kVectors == kGemmVectorCount && kRows > 1;
  const std::byte* prefetch_address = rows.prefetch_address;
  const int64_t prefetch_stride = rows.prefetch_stride;
  const auto prefetch = [&]() TWITE_INLINE {
    if constexpr (kPrefetches) {
      __builtin_prefetch(prefetch_address, /*rw=*/0, /*locality=*/2);
      prefetch_address += prefetch_stride;
      if constexpr (LoadsInputVectors<Traits>) HideValue(prefetch_address);
    }
  };
  constexpr bool kLoadsVectors = !kIsDepthwise && LoadsInputVectors<Traits>;
  constexpr int64_t kGroupBytes = PairsRows<Traits> ? 2 * kLaneBytes : kLaneBytes;
  const int64_t b_stride = p.k_inner.b_stride;
  int64_t outer_a_offset = 0;
  const std::byte* outer_b = p.b;
  int64_t middle = 0;
  for (int64_t runs_left = p.k_outer.count * p.k_middle.count; runs_left > 0; --runs_left) {
    int64_t a_offset = outer_a_offset + (middle * p.k_middle.a_stride);
    const std::byte* b = outer_b + (middle * p.k_middle.b_stride);
    const int64_t a_stride = kIsDepthwise ? p.k_inner.a_stride : kGroupBytes;
    const int64_t a_end = a_offset + (p.k_inner.count * a_stride);
    if constexpr (kLoadsVectors) {
      for (auto count = static_cast<uint64_t>(p.k_inner.count) / Traits::kGroupsPerVector;
           count > 0; --count) {
        prefetch();
        Traits::AccumulateVector(a, a_offset, b, b_stride, accumulators);
        a_offset += Traits::kGroupsPerVector * kGroupBytes;
        HideValue(a_offset);
      }
    } else if constexpr (kRows == 1 && !kIsDepthwise) {
      // One row has too few accumulators to hide the instruction latency, so odd k get a second
      // set.
      hn::Vec<Tag<Accumulator>> odd[1][kVectors];
      TWITE_UNROLL for (auto& sum : odd[0]) sum = hn::Zero(Tag<Accumulator>());
      const bool splits = std::is_integral_v<Accumulator> || p.may_reassociate;
      for (; splits && a_offset + (2 * a_stride) < a_end;
           a_offset += 2 * a_stride, b += 2 * b_stride) {
        AccumulateGroup<Traits, false>(a, a_offset, b, accumulators);
        AccumulateGroup<Traits, false>(a, a_offset + a_stride, b + b_stride, odd);
      }
      TWITE_UNROLL for (int v = 0; v < kVectors; ++v) {
        if (splits) accumulators[0][v] = hn::Add(accumulators[0][v], odd[0][v]);
      }
    }
    if (!kLoadsVectors || a_offset != a_end) {
      do {
        if constexpr (!kLoadsVectors) prefetch();
        AccumulateGroup<Traits, kIsDepthwise>(a, a_offset, b, accumulators);
        a_offset += a_stride;
        b += b_stride;
      } while (a_offset != a_end);
    }
    if (++middle == p.k_middle.count) {
      middle = 0;
      outer_a_offset += p.k_outer.a_stride;
      outer_b += p.k_outer.b_stride;
    }
  }
  rows.prefetch_address = prefetch_address;
  if constexpr (PairsRows<Traits>) Traits::TransposeAccumulators(accumulators);
  ApplyEpilogue<!kIsDepthwise>(p.epilogue, tile, accumulators, p.output);
}

// Computes all m rows for a panel that is kVectors wide.
template <typename Traits, bool kIsDepthwise, int kVectors>
HWY_NOINLINE HWY_FLATTEN void ComputeGemmPanel(const GemmParams& p) {
  // A narrow panel leaves registers for more rows.
  constexpr bool kNeedsInputRegisters =
      LoadsInputVectors<Traits> && kVectors + 1 == kGemmVectorCount;
  constexpr int kRows = kVectors == kGemmVectorCount || kNeedsInputRegisters ? kGemmRowCount : 8;
  // The heights of the tiles for the last rows.
  constexpr int kMinRows = PairsRows<Traits> ? 2 : 1;
  constexpr int kHalfRows = PairsRows<Traits> ? 4 : kRows / 2;
  constexpr int64_t kCacheLineBytes = 64;
  int64_t m = p.m_outer.count * p.m_inner.count;
  RowIterator rows = {.inner_rows_left = p.m_inner.count, .prefetch_address = p.b};
  if (p.prefetch_bytes > 0 && m > kRows) {
    // The prefetches are spread evenly over the iterations of all the tiles.
    int64_t iteration_count = m / kRows * p.k_outer.count * p.k_middle.count * p.k_inner.count;
    if constexpr (LoadsInputVectors<Traits>) iteration_count /= Traits::kGroupsPerVector;
    rows.prefetch_address = p.prefetch_address;
    rows.prefetch_stride =
        std::min((p.prefetch_bytes / std::max<int64_t>(iteration_count, 1)) + 1, kCacheLineBytes);
  }
  for (; m > kHalfRows; m -= kRows) {
    ComputeGemmTile<Traits, kIsDepthwise, kRows, kVectors>(p, rows, std::min<int64_t>(m, kRows));
  }
  if (m > kMinRows) {
    ComputeGemmTile<Traits, kIsDepthwise, kHalfRows, kVectors>(p, rows, m);
  } else if (m > 0) {
    ComputeGemmTile<Traits, kIsDepthwise, kMinRows, kVectors>(p, rows, m);
  }
}

// The micro-kernel's entry point. It selects the narrowest panel that holds params.n columns.
template <typename Traits, bool kIsDepthwise, int kVectors = kGemmVectorCount>
void RunGemmMicrokernel(const GemmParams& params) {
  if constexpr (std::is_same_v<Traits, Uint8DotTraits<>> && !kIsDepthwise &&
                kVectors == kGemmVectorCount) {
    if (params.a_is_signed) {
      RunGemmMicrokernel<Uint8DotTraits<true>, false>(params);
      return;
    }
  }
  if constexpr (kVectors > 1) {
    if (params.n <= (kVectors - 1) * kLanes) {
      return RunGemmMicrokernel<Traits, kIsDepthwise, kVectors - 1>(params);
    }
  }
  ComputeGemmPanel<Traits, kIsDepthwise, kVectors>(params);
}

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
