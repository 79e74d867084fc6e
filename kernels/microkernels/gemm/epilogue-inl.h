// Applies an Epilogue to a tile of accumulators in registers, and stores the results. Highway
// includes this file once for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_GEMM_EPILOGUE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_GEMM_EPILOGUE_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_GEMM_EPILOGUE_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_GEMM_EPILOGUE_INL_H_
#endif

#include <algorithm>

#include "kernels/microkernels/gemm/epilogue.h"
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

// The position of a tile in the output. Rows from `rows` on repeat the last valid row.
template <int kRows>
struct TileLocation {
  HWY_INLINE int64_t GetRow(int r) const { return first_row + std::min<int64_t>(r, rows - 1); }

  int64_t first_row;
  int64_t rows;
  int64_t columns;
  int64_t offsets[kRows];  // The first element of each row in the output.
};

// LoadLanes, except that on Arm each call is a load of its own. The compiler would otherwise copy a
// register that holds the same value, and a copy takes a multiplier's slot while a load does not.
template <typename T>
HWY_INLINE hn::Vec<Tag<T>> ReloadLanes(const T* from) {
#if HWY_ARCH_ARM_A64
  hn::Vec<Tag<T>> vector;
  asm volatile("ldr %q0, %1"
               : "=w"(vector.raw)
               : "m"(*reinterpret_cast<const std::byte(*)[16]>(from)));
  return vector;
#else
  return LoadLanes<T>(from);
#endif
}

// Calls `visit(vector, row, first_column)` for each vector of a tile.
template <typename V, int kRows, int kVectors, typename Visit>
HWY_INLINE void ForEachVector(V (&tile)[kRows][kVectors], Visit visit) {
  TWITE_UNROLL for (int v = 0; v < kVectors; ++v) {
    TWITE_UNROLL for (int r = 0; r < kRows; ++r) visit(tile[r][v], r, v * kLanes);
  }
}

// Stores the low byte of each lane of 2 or 4 vectors, which are narrowed together.
template <typename V, int kVectors>
HWY_INLINE void StoreLowBytes(const V (&vectors)[kVectors], uint8_t* to) {
  const hn::ScalableTag<uint16_t> uint16;
  const hn::ScalableTag<uint8_t> uint8;
  const auto narrow = [&](int v) TWITE_INLINE {
    return hn::OrderedTruncate2To(uint16, hn::BitCast(Tag<uint32_t>(), vectors[v]),
                                  hn::BitCast(Tag<uint32_t>(), vectors[v + 1]));
  };
  if constexpr (kVectors == 4) {
    hn::StoreU(hn::OrderedTruncate2To(uint8, narrow(0), narrow(2)), uint8, to);
  } else {
    const hn::Half<decltype(uint8)> half;
    hn::StoreU(hn::TruncateTo(half, narrow(0)), half, to);
  }
}

template <typename T, typename V, int kRows, int kVectors>
HWY_INLINE void StoreTile(V (&tile)[kRows][kVectors], const TileLocation<kRows>& location,
                          void* output) {
  constexpr int64_t kLast = (kVectors - 1) * kLanes;
  T* elements = static_cast<T*>(output);
  if (HWY_LIKELY(location.columns == kVectors * kLanes)) {
    TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
      if constexpr (HWY_ARCH_ARM && sizeof(T) == 1 && kVectors % 2 == 0) {
        StoreLowBytes(tile[r], elements + location.offsets[r]);
        continue;
      }
      TWITE_UNROLL for (int v = 0; v < kVectors; ++v) {
        hn::StoreU(TruncateLanes<T>(tile[r][v]), Tag<T>(),
                   elements + location.offsets[r] + (v * kLanes));
      }
    }
    return;
  }
  TWITE_UNROLL for (int r = 0; r < kRows; ++r) {
    T* row = elements + location.offsets[r];
    TWITE_UNROLL for (int v = 0; v + 1 < kVectors; ++v) {
      hn::StoreU(TruncateLanes<T>(tile[r][v]), Tag<T>(), row + (v * kLanes));
    }
    hn::StoreN(TruncateLanes<T>(tile[r][kVectors - 1]), Tag<T>(), row + kLast,
               location.columns - kLast);
  }
}

template <bool kIsGemm = true, int kRows, int kVectors>
HWY_INLINE void ApplyEpilogue(const Epilogue& epilogue, const TileLocation<kRows>& location,
                              FloatVector (&tile)[kRows][kVectors], void* output) {
  if (const float* residual = epilogue.residual) {
    ForEachVector(tile, [&](FloatVector& x, int r, int64_t column) TWITE_INLINE {
      x = hn::Add(x, LoadLanes<float>(residual + location.offsets[r] + column));
    });
  }
  if (const float* alpha = epilogue.prelu_alpha) {
    ForEachVector(tile, [&](FloatVector& x, int /*r*/, int64_t column) TWITE_INLINE {
      x = hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Mul(x, LoadLanes<float>(alpha + column)), x);
    });
  }
  if (epilogue.has_hard_swish) {
    ForEachVector(
        tile, [](FloatVector& x, int /*r*/, int64_t /*column*/) TWITE_INLINE { x = HardSwish(x); });
  }
  if (!epilogue.clamp.is_unbounded()) {
    const FloatVector low = Splat(epilogue.clamp.min);
    const FloatVector high = Splat(epilogue.clamp.max);
    ForEachVector(tile, [&](FloatVector& x, int /*r*/, int64_t /*column*/)
                            TWITE_INLINE { x = ClampVector(x, low, high); });
  }
  StoreTile<uint32_t>(tile, location, output);
}

// Without kIsGemm, the output is kQuantized8 and the epilogue has no per-row terms or scales.
template <bool kIsGemm, int kRows, int kVectors>
HWY_INLINE void ApplyEpilogue(const Epilogue& epilogue, const TileLocation<kRows>& location,
                              IntVector (&accumulators)[kRows][kVectors], void* output) {
  if constexpr (kIsGemm) {
    if (epilogue.output == Epilogue::Output::kAccumulator)
      return StoreTile<uint32_t>(accumulators, location, output);
    if (const int32_t* terms = epilogue.row_terms) {
      ForEachVector(accumulators, [&](IntVector& x, int r, int64_t column) TWITE_INLINE {
        x = hn::MulAdd(hn::Set(IntTag(), terms[location.GetRow(r)]),
                       LoadLanes<int32_t>(epilogue.column_terms + column), x);
      });
    }
  }
  FloatVector tile[kRows][kVectors];
  const float* biases = epilogue.biases;
  const auto scale = [&](auto apply_row_scale) TWITE_INLINE {
    ForEachVector(tile, [&](FloatVector& x, int r, int64_t column) TWITE_INLINE {
      x = hn::MulAdd(hn::ConvertTo(FloatTag(), accumulators[r][column / kLanes]),
                     apply_row_scale(LoadLanes<float>(epilogue.scales + column), r),
                     ReloadLanes(biases + column));
    });
  };
  if (kIsGemm && epilogue.output == Epilogue::Output::kFloat) {
    // The two scales are multiplied first, so that only a result that is too large overflows.
    scale([&](FloatVector x, int r)
              TWITE_INLINE { return hn::Mul(x, Splat(epilogue.row_scales[location.GetRow(r)])); });
    return ApplyEpilogue(epilogue, location, tile, output);
  }
  scale([](FloatVector x, int /*r*/) TWITE_INLINE { return x; });
  const FloatVector low = Splat(epilogue.clamp.min);
  const FloatVector high = Splat(epilogue.clamp.max);
  ForEachVector(tile, [&](FloatVector& x, int /*r*/, int64_t /*column*/)
                          TWITE_INLINE { x = hn::Min(hn::Max(x, low), high); });
  StoreTile<uint8_t>(tile, location, output);
}

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
