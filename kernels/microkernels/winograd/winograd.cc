#include "kernels/microkernels/winograd/winograd.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/winograd/winograd.cc"
#include "hwy/foreach_target.h"
// This header must follow foreach_target.h.
#include "kernels/microkernels/gemm/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

using Vector6 = FloatVector[kPatchSide];

HWY_INLINE void TransformInput1D(const Vector6& d, Vector6& to) {
  FloatVector differences[4];
  TWITE_UNROLL for (int i = 0; i < 4; ++i) differences[i] = hn::Sub(d[i + 2], d[i]);
  const FloatVector odd = hn::MulAdd(d[2], Splat(-1.5F), differences[1]);
  const FloatVector even = hn::MulAdd(d[3], Splat(-1.5F), differences[2]);
  to[0] = hn::MulAdd(differences[1], Splat(-1.5F), hn::Sub(differences[2], differences[0]));
  to[1] = hn::Add(even, odd);
  to[2] = hn::Sub(even, odd);
  to[3] = hn::MulAdd(differences[1], Splat(0.5F), differences[2]);
  to[4] = hn::MulAdd(differences[1], Splat(-2), differences[2]);
  to[5] = hn::MulAdd(differences[2], Splat(-1.5F), hn::Sub(differences[3], differences[1]));
}

// Row i evaluates a filter of three taps as a polynomial at point i, and divides by the point's
// Lagrange denominator.
constexpr float kWeightTransform[kPatchSide][3] = {{1, 0, 0},
                                                   {-1.0F / 3, -1.0F / 3, -1.0F / 3},
                                                   {1.0F / 3, -1.0F / 3, 1.0F / 3},
                                                   {1.0F / 15, 2.0F / 15, 4.0F / 15},
                                                   {-16.0F / 15, 8.0F / 15, -4.0F / 15},
                                                   {0, 0, 1}};

HWY_INLINE void TransformWeights1D(const FloatVector (&g)[3], Vector6& to) {
  const FloatVector outer = hn::Add(g[0], g[2]);
  const FloatVector middle = hn::Mul(g[1], Splat(kWeightTransform[1][1]));
  to[0] = g[0];
  to[1] = hn::MulAdd(outer, Splat(kWeightTransform[1][0]), middle);
  to[2] = hn::NegMulAdd(outer, Splat(kWeightTransform[1][0]), middle);
  TWITE_UNROLL for (int i = 3; i < 5; ++i) {
    to[i] = hn::MulAdd(g[0], Splat(kWeightTransform[i][0]),
                       hn::MulAdd(g[1], Splat(kWeightTransform[i][1]),
                                  hn::Mul(g[2], Splat(kWeightTransform[i][2]))));
  }
  to[5] = g[2];
}

HWY_INLINE void TransformOutput1D(const Vector6& m, FloatVector (&to)[kTileSide]) {
  const FloatVector even = hn::Add(m[1], m[2]);
  const FloatVector odd = hn::Sub(m[1], m[2]);
  to[0] = hn::Add(hn::Add(m[0], even), hn::Add(m[3], m[4]));
  to[1] = hn::MulAdd(m[3], Splat(2), hn::MulAdd(m[4], Splat(-0.5F), odd));
  to[2] = hn::MulAdd(m[3], Splat(4), hn::MulAdd(m[4], Splat(0.25F), even));
  to[3] = hn::MulAdd(m[3], Splat(8), hn::MulAdd(m[4], Splat(-0.125F), hn::Add(odd, m[5])));
}

HWY_INLINE bool IsInterior(const WinogradPatch& patch) {
  return patch.row >= 0 && patch.column >= 0 && patch.row + kPatchSide <= patch.height &&
         patch.column + kPatchSide <= patch.width && patch.output_rows == kTileSide &&
         patch.output_columns == kTileSide;
}

// Loads the pixels of a patch. `kIsInterior` is the value of IsInterior(patch).
template <bool kIsInterior>
class PatchReader {
 public:
  HWY_INLINE PatchReader(const float* image, const WinogradPatch& patch) : image_(image) {
    TWITE_UNROLL for (int64_t i = 0; i < kPatchSide; ++i) {
      const int64_t y = patch.row + (kIsInterior ? i : std::min(i, patch.output_rows + 1));
      const int64_t x = patch.column + (kIsInterior ? i : std::min(i, patch.output_columns + 1));
      row_offsets_[i] = kIsInterior || y < patch.height ? y * patch.width * patch.channels : -1;
      column_offsets_[i] = kIsInterior || x < patch.width ? x * patch.channels : -1;
    }
  }

  HWY_INLINE FloatVector LoadPixel(int y, int x, int64_t channel) const {
    if (!kIsInterior && (row_offsets_[y] | column_offsets_[x]) < 0) return Splat(0);
    return LoadLanes<float>(image_ + row_offsets_[y] + channel + column_offsets_[x]);
  }

 private:
  const float* image_;
  // Offsets are negative for padding.
  int64_t row_offsets_[kPatchSide];
  int64_t column_offsets_[kPatchSide];
};

// The energy of some pixels is the sum of the squares of their channels.
template <bool kIsInterior>
HWY_INLINE bool CheckEnergies(const float* image, const WinogradPatch patch) {
  // The energy of a patch over that of a window is 4 for uniform magnitudes. At this limit, one
  // pixel is about 100 times as large as the others.
  constexpr float kMaxEnergyRatio = 1024;
  const PatchReader<kIsInterior> reader(image, patch);
  Vector6 energies[kPatchSide];
  FloatVector total = Splat(0);
  TWITE_UNROLL for (int y = 0; y < kPatchSide; ++y) {
    Vector6 sums;
    TWITE_UNROLL for (FloatVector& sum : sums) sum = Splat(0);
    const auto accumulate = [&](int64_t channel, auto select_lanes) TWITE_INLINE {
      TWITE_UNROLL for (int x = 0; x < kPatchSide; ++x) {
        const FloatVector values = select_lanes(reader.LoadPixel(y, x, channel));
        sums[x] = hn::MulAdd(values, values, sums[x]);
      }
    };
    int64_t c = 0;
    for (; c + kLanes <= patch.channels; c += kLanes) {
      accumulate(c, [](FloatVector values) TWITE_INLINE { return values; });
    }
    if (c < patch.channels) {
      accumulate(c, [&](FloatVector values) TWITE_INLINE {
        return hn::IfThenElseZero(hn::FirstN(FloatTag(), patch.channels - c), values);
      });
    }
    TWITE_UNROLL for (int x = 0; x < kPatchSide; ++x) energies[y][x] = sums[x];
    total = hn::Add(total, hn::Add(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])),
                                   hn::Add(sums[4], sums[5])));
  }
  const float min_energy = hn::ReduceSum(FloatTag(), total) * (1 / kMaxEnergyRatio);
  if (!std::isfinite(min_energy)) return false;
  const auto is_large_enough = [&](FloatVector energy) TWITE_INLINE {
    return hn::ReduceSum(FloatTag(), energy) >= min_energy;
  };
  // Each window contains one of the four central pixels.
  if (is_large_enough(energies[2][2]) && is_large_enough(energies[2][3]) &&
      is_large_enough(energies[3][2]) && is_large_enough(energies[3][3])) {
    return true;
  }
  for (int64_t y = 0; y < patch.output_rows; ++y) {
    Vector6 columns;
    TWITE_UNROLL for (int x = 0; x < kPatchSide; ++x) {
      columns[x] = hn::Add(hn::Add(energies[y][x], energies[y + 1][x]), energies[y + 2][x]);
    }
    for (int64_t x = 0; x < patch.output_columns; ++x) {
      if (!is_large_enough(hn::Add(hn::Add(columns[x], columns[x + 1]), columns[x + 2]))) {
        return false;
      }
    }
  }
  return true;
}

HWY_FLATTEN bool HasSafeDynamicRange(const float* image, const WinogradPatch& patch) {
  return IsInterior(patch) ? CheckEnergies<true>(image, patch) : CheckEnergies<false>(image, patch);
}

template <bool kIsInterior>
HWY_INLINE void TransformPatch(const float* image, const WinogradPatch patch, float* to,
                               int64_t stride) {
  const PatchReader<kIsInterior> reader(image, patch);
  for (int64_t c = 0; c < patch.channels; c += kLanes) {
    Vector6 by_column[kPatchSide];
    TWITE_UNROLL for (int y = 0; y < kPatchSide; ++y) {
      Vector6 pixels;
      TWITE_UNROLL for (int x = 0; x < kPatchSide; ++x) pixels[x] = reader.LoadPixel(y, x, c);
      Vector6 points;
      TransformInput1D(pixels, points);
      TWITE_UNROLL for (int x = 0; x < kPatchSide; ++x) by_column[x][y] = points[x];
    }
    TWITE_UNROLL for (int x = 0; x < kPatchSide; ++x) {
      Vector6 points;
      TransformInput1D(by_column[x], points);
      TWITE_UNROLL for (int y = 0; y < kPatchSide; ++y) {
        hn::Store(points[y], FloatTag(), to + (((y * kPatchSide) + x) * stride) + c);
      }
    }
  }
}

HWY_FLATTEN void TransformInput(const float* image, const WinogradPatch& patch, float* to,
                                int64_t stride) {
  if (IsInterior(patch)) {
    TransformPatch<true>(image, patch, to, stride);
  } else {
    TransformPatch<false>(image, patch, to, stride);
  }
}

HWY_FLATTEN void TransformWeights(const float* taps, int64_t tap_stride, int64_t size, int row,
                                  float* to, int64_t stride) {
  const bool is_edge = row == 0 || row == kPatchSide - 1;
  if (row == kPatchSide - 1) taps += 6 * tap_stride;
  const FloatVector factors[3] = {Splat(kWeightTransform[row][0]), Splat(kWeightTransform[row][1]),
                                  Splat(kWeightTransform[row][2])};
  for (int64_t i = 0; i < size; i += kLanes) {
    FloatVector g[3];
    TWITE_UNROLL for (int x = 0; x < 3; ++x) {
      const auto tap = [&](int y) TWITE_INLINE {
        return LoadLanes<float>(taps + (((3 * y) + x) * tap_stride) + i);
      };
      g[x] = is_edge ? tap(0)
                     : hn::MulAdd(tap(0), factors[0],
                                  hn::MulAdd(tap(1), factors[1], hn::Mul(tap(2), factors[2])));
    }
    Vector6 points;
    TransformWeights1D(g, points);
    TWITE_UNROLL for (int x = 0; x < kPatchSide; ++x)
        hn::Store(points[x], FloatTag(), to + (x * stride) + i);
  }
}

HWY_FLATTEN bool TransformOutput(const float* products, int64_t stride, int64_t columns,
                                 const Epilogue& shared_epilogue, const WinogradTile& shared_tile,
                                 float* image) {
  const WinogradTile tile = shared_tile;
  Epilogue epilogue = shared_epilogue;
  // Zero times a sum of the outputs stays zero for as long as they are finite.
  FloatVector probe = Splat(0);
  for (int64_t c = 0; c < columns; c += kLanes, epilogue.SkipColumns(kLanes)) {
    Vector6 by_row[kTileSide];
    TWITE_UNROLL for (int x = 0; x < kPatchSide; ++x) {
      Vector6 points;
      TWITE_UNROLL for (int y = 0; y < kPatchSide; ++y) points[y] =
          LoadLanes<float>(products + (((y * kPatchSide) + x) * stride) + c);
      FloatVector outputs[kTileSide];
      TransformOutput1D(points, outputs);
      TWITE_UNROLL for (int y = 0; y < kTileSide; ++y) by_row[y][x] = outputs[y];
    }
    const int64_t count = std::min(kLanes, columns - c);
    const FloatVector bias = LoadLanes<float>(epilogue.accumulator_init);
    FloatVector sum = Splat(0);
    for (int64_t y = 0; y < tile.rows; ++y) {
      FloatVector outputs[kTileSide];
      TransformOutput1D(by_row[y], outputs);
      FloatVector pixels[kTileSide][1];
      TileLocation<kTileSide> location = {.columns = count};
      TWITE_UNROLL for (int x = 0; x < kTileSide; ++x) {
        sum = hn::Add(sum, outputs[x]);
        const bool exists = x == 0 || x < tile.columns;
        pixels[x][0] = exists ? hn::Add(outputs[x], bias) : pixels[0][0];
        location.offsets[x] =
            tile.offset + (y * tile.row_stride) + (exists ? x * tile.pixel_stride : 0) + c;
      }
      if (y >= tile.store_begin && y < tile.store_end)
        ApplyEpilogue(epilogue, location, pixels, image);
    }
    probe = hn::MulAdd(hn::IfThenElseZero(hn::FirstN(FloatTag(), count), sum), Splat(0), probe);
  }
  return hn::AllFalse(FloatTag(), hn::IsNaN(probe));
}

WinogradMicrokernels GetMicrokernels() {
  return {HasSafeDynamicRange, TransformInput, TransformWeights, TransformOutput};
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

WinogradMicrokernels GetWinogradMicrokernels(const GemmConfig& config) {
  return TWITE_SELECT_TARGET(InstructionSets{config.instruction_set}, GetMicrokernels)();
}

}  // namespace twite::cpu
#endif
