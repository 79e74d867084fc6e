// The GEMM for many rows and blockwise 4-bit weights. It unpacks one panel of columns at a time, so
// that each lane holds one column and a block is scaled once instead of once for each lane. Highway
// includes this file once for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_GEMV_LOW_BIT_PANEL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_GEMV_LOW_BIT_PANEL_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_GEMV_LOW_BIT_PANEL_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_GEMV_LOW_BIT_PANEL_INL_H_
#endif

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "interpreter/base/division.h"
#include "kernels/microkernels/gemm/epilogue-inl.h"
#include "kernels/microkernels/gemv/low_bit_gemv-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

class BlockPanel {
 public:
  static constexpr int kVectors = kPanelVectors;
  static constexpr int kRows = 4;

  // Unpacks the columns from `column` on. The last column is repeated to fill the panel.
  HWY_INLINE BlockPanel(const GemvParams& gemv, int64_t column)
      : gemv_(gemv),
        column_(column),
        panel_weights_(static_cast<int32_t*>(gemv.panel)),
        scales_(reinterpret_cast<float*>(
            panel_weights_ + (RoundUp(gemv.depth, Dot::kPerLane * kLanes) / kLaneBytes * kWidth))) {
    const Dot dot(gemv);
    for (int v = 0; v < kVectors; ++v) {
      Transpose(gemv.weights, dot.row_bytes, v, [&](int64_t word, FloatVector lanes) TWITE_INLINE {
        const Dot::Weights weights = dot.Unpack(hn::BitCast(UnsignedBytes(), lanes));
        TWITE_UNROLL for (int part = 0; part < kParts; ++part) {
          hn::Store(hn::BitCast(IntTag(), weights.parts[part]), IntTag(),
                    panel_weights_ + (((word * kParts) + part) * kWidth) + (v * kLanes));
        }
      });
      Transpose(dot.scales, dot.blocks * kLaneBytes, v,
                [&](int64_t block, FloatVector lanes) TWITE_INLINE {
                  hn::Store(lanes, FloatTag(), scales_ + (block * kWidth) + (v * kLanes));
                });
    }
  }

  // Writes the results of kRows rows, or of the remaining rows.
  HWY_INLINE void Multiply(int64_t row) const {
    TileLocation<kRows> location = {row, std::min<int64_t>(kRows, gemv_.rows - row),
                                    std::min(kWidth, gemv_.columns - column_)};
    const std::byte* packed_input[kRows];
    TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
      packed_input[r] =
          static_cast<const std::byte*>(gemv_.values) + (location.GetRow(r) * gemv_.value_stride);
      location.offsets[r] = (location.GetRow(r) * gemv_.output_stride) + column_;
    }
    // The runs are added in the order of RunScaledDot, so that a row's results do not depend on
    // which of the two kernels computes them.
    const int shift = std::countr_zero(static_cast<uint64_t>(gemv_.format.block_size / kRunLength));
    FloatVector partials[Dot::kRunsPerVector][kRows][kVectors];
    for (int first = 0; first < Dot::kRunsPerVector; ++first) {
      FloatVector sums[kRows][kVectors];
      ForEachVector(sums, [](FloatVector& sum, int, int64_t) TWITE_INLINE { sum = Splat(0); });
      for (int64_t run = first; run < gemv_.depth / kRunLength; run += Dot::kRunsPerVector) {
        AddRun(run, shift, packed_input, sums);
      }
      ForEachVector(sums, [&](FloatVector& sum, int r, int64_t column)
                              TWITE_INLINE { partials[first][r][column / kLanes] = sum; });
    }
    for (int stride = 1; stride < Dot::kRunsPerVector; stride *= 2) {
      for (int i = 0; i + stride < Dot::kRunsPerVector; i += 2 * stride) {
        ForEachVector(partials[i], [&](FloatVector& sum, int r, int64_t column) TWITE_INLINE {
          sum = hn::Add(sum, partials[i + stride][r][column / kLanes]);
        });
      }
    }
    const auto& totals = partials[0];

    // The epilogue runs on one vector at a time, because the columns may end in either.
    Epilogue epilogue = gemv_.epilogue;
    epilogue.SkipColumns(column_);
    const int64_t columns = location.columns;
    TWITE_UNROLL for (int v = 0; v < kVectors; ++v) {
      location.columns = std::min(kLanes, columns - (v * kLanes));
      if (location.columns <= 0) break;
      const FloatVector bias = epilogue.accumulator_init == nullptr
                                   ? Splat(0)
                                   : LoadLanes<float>(epilogue.accumulator_init);
      FloatVector tile[kRows][1];
      TWITE_UNROLL for (int r = 0; r < kRows; ++r) tile[r][0] = hn::Add(totals[r][v], bias);
      ApplyEpilogue(epilogue, location, tile, gemv_.output);
      epilogue.SkipColumns(kLanes);
      for (int64_t& offset : location.offsets) offset += kLanes;
    }
  }

 private:
  static constexpr int kParts = 2;
  static constexpr int64_t kWidth = kVectors * kLanes;
  using Dot = RunScaledDot;
  static constexpr int kRunLanes = kRunLength / Dot::kPerLane;

  // Calls `use(i, lanes)` with the i-th 32-bit group of each row of `matrix` that belongs to vector
  // v.
  template <typename Use>
  HWY_INLINE void Transpose(const void* matrix, int64_t row_bytes, int v, Use use) const {
    for (int64_t k = 0; k < row_bytes; k += kVectorSize) {
      FloatVector square[kLanes];
      TWITE_UNROLL for (int i = 0; i < kLanes; ++i) {
        const int64_t column = std::min(column_ + (v * kLanes) + i, gemv_.columns - 1);
        const uint8_t* from = static_cast<const uint8_t*>(matrix) + (column * row_bytes) + k;
        __builtin_prefetch(from + (kLanes * row_bytes), 0, 2);
        square[i] = hn::BitCast(FloatTag(), k + kVectorSize <= row_bytes
                                                ? hn::LoadU(UnsignedBytes(), from)
                                                : hn::LoadN(UnsignedBytes(), from, row_bytes - k));
      }
      Deinterleave(square);
      TWITE_UNROLL for (int i = 0; i < kLanes; ++i) use((k / kLaneBytes) + i, square[i]);
    }
  }

  HWY_INLINE void AddRun(int64_t run, int shift, const std::byte* const (&packed_input)[kRows],
                         FloatVector (&totals)[kRows][kVectors]) const {
    const uint64_t lane = run * kRunLanes;
    const uint64_t offset = (lane / kLanes * Dot::kValueBytes) + (lane % kLanes * kLaneBytes);
    // Broadcasts one lane of vector `part` of a row's packed input.
    const auto broadcast = [&](int r, int part, int step) TWITE_INLINE {
      return hn::Set(IntTag(), reinterpret_cast<const int32_t*>(packed_input[r] +
                                                                offset)[(part * kLanes) + step]);
    };
    Int8DotAccumulator<true> sums[kRows][kVectors];
    ForEachVector(sums, [&](auto& sum, int r, int64_t /*column*/)
                            TWITE_INLINE { sum.Start(broadcast(r, kParts, 0)); });
    const int32_t* weights = panel_weights_ + (lane * kParts * kWidth);
    TWITE_UNROLL for (int step = 0; step < kRunLanes; ++step) {
      TWITE_UNROLL for (int part = 0; part < kParts; ++part, weights += kWidth) {
        TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
          TWITE_UNROLL for (int v = 0; v < kVectors; ++v) {
            sums[r][v].Add(LoadLanes<int32_t>(weights + (v * kLanes)), broadcast(r, part, step));
          }
        }
      }
    }
    ForEachVector(totals, [&](FloatVector& total, int r, int64_t column) TWITE_INLINE {
      const FloatVector scale =
          hn::Mul(hn::BitCast(FloatTag(), broadcast(r, kParts + 1, 0)),
                  LoadLanes<float>(scales_ + ((run >> shift) * kWidth) + column));
      total = hn::MulAdd(hn::ConvertTo(FloatTag(), sums[r][column / kLanes].Total()), scale, total);
    });
  }

  const GemvParams& gemv_;
  int64_t column_;
  int32_t* panel_weights_;  // [depth / 4][kWidth] lanes of bytes, in the order of the packed input.
  float* scales_;           // [blocks][kWidth]
};

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
