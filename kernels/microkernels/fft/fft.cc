#include "kernels/microkernels/fft/fft.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>

#include "kernels/microkernels/copy/copy.h"
#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/fft/fft.cc"
#include "hwy/foreach_target.h"
// Per-target headers must follow foreach_target.h.
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

using Complex = std::complex<float>;

// One complex value of each signal. In memory, the vector of real parts precedes the vector of
// imaginary parts.
template <typename D>
struct ComplexVector {
  static constexpr auto kLaneCount = static_cast<int64_t>(hn::MaxLanes(D()));

  HWY_INLINE static ComplexVector Load(const float* points, int64_t i) {
    return {hn::LoadU(D(), points + (2 * i * kLaneCount)),
            hn::LoadU(D(), points + (((2 * i) + 1) * kLaneCount))};
  }
  HWY_INLINE void Store(float* points, int64_t i) const {
    hn::StoreU(real, D(), points + (2 * i * kLaneCount));
    hn::StoreU(imag, D(), points + (((2 * i) + 1) * kLaneCount));
  }

  HWY_INLINE ComplexVector operator+(ComplexVector b) const {
    return {hn::Add(real, b.real), hn::Add(imag, b.imag)};
  }
  HWY_INLINE ComplexVector operator-(ComplexVector b) const {
    return {hn::Sub(real, b.real), hn::Sub(imag, b.imag)};
  }
  HWY_INLINE ComplexVector operator*(float factor) const {
    return {hn::Mul(real, hn::Set(D(), factor)), hn::Mul(imag, hn::Set(D(), factor))};
  }
  HWY_INLINE ComplexVector operator*(Complex factor) const {
    const ComplexVector scaled = *this * factor.real();
    const auto sine = hn::Set(D(), factor.imag());
    return {hn::NegMulAdd(imag, sine, scaled.real), hn::MulAdd(real, sine, scaled.imag)};
  }
  HWY_INLINE ComplexVector Conjugate() const { return {real, hn::Neg(imag)}; }
  HWY_INLINE ComplexVector MultiplyByMinusI() const { return {imag, hn::Neg(real)}; }

  hn::Vec<D> real;
  hn::Vec<D> imag;
};

// Runs a radix-4 FFT with decimation in time on `params.scratch`, whose points are in bit-reversed
// order. A radix-2 pass comes first if the number of points is not a power of 4.
template <typename P>
HWY_FLATTEN HWY_NOINLINE void RunButterflies(const FftParams& params) {
  float* points = params.scratch;
  const int64_t point_count = params.point_count;
  int64_t size = 1;
  if (std::countr_zero(static_cast<uint64_t>(point_count)) % 2 != 0) {
    for (int64_t i = 0; i < point_count; i += 2) {
      const P a = P::Load(points, i);
      const P b = P::Load(points, i + 1);
      (a + b).Store(points, i);
      (a - b).Store(points, i + 1);
    }
    size = 2;
  }
  for (; size < point_count; size *= 4) {
    const int64_t stride = params.length / (4 * size);
    for (int64_t k = 0; k < size; ++k) {
      const Complex twiddle1 = params.twiddles[k * stride];
      const Complex twiddle2 = params.twiddles[2 * k * stride];
      const Complex twiddle3 = params.twiddles[3 * k * stride];
      for (int64_t i = k; i < point_count; i += 4 * size) {
        const P a = P::Load(points, i);
        const P b = P::Load(points, i + size) * twiddle2;
        const P c = P::Load(points, i + (2 * size)) * twiddle1;
        const P d = P::Load(points, i + (3 * size)) * twiddle3;
        ((a + b) + (c + d)).Store(points, i);
        ((a - b) + (c - d).MultiplyByMinusI()).Store(points, i + size);
        ((a + b) - (c + d)).Store(points, i + (2 * size));
        ((a - b) - (c - d).MultiplyByMinusI()).Store(points, i + (3 * size));
      }
    }
  }
}

template <typename P>
HWY_INLINE void PermuteBitReversed(const FftParams& params) {
  for (int64_t i = 0; i < params.point_count; ++i) {
    const int64_t reversed_index = params.bit_reversed_indices[i];
    if (reversed_index <= i) continue;
    const P point = P::Load(params.scratch, i);
    P::Load(params.scratch, reversed_index).Store(params.scratch, i);
    point.Store(params.scratch, reversed_index);
  }
}

// Converts the half-length complex transform to the spectrum of the real signal. It separates the
// spectra of the even and the odd samples by conjugate symmetry, and combines them.
template <typename D>
HWY_INLINE void UnpackRealSpectrum(const FftParams& params) {
  using P = ComplexVector<D>;
  float* points = params.scratch;
  const int64_t point_count = params.point_count;
  const P first = P::Load(points, 0);
  P{hn::Add(first.real, first.imag), hn::Zero(D())}.Store(points, 0);
  P{hn::Sub(first.real, first.imag), hn::Zero(D())}.Store(points, point_count);
  for (int64_t k = 1; k <= point_count / 2; ++k) {
    const P half = P::Load(points, k) * 0.5F;
    const P mirror = P::Load(points, point_count - k).Conjugate() * 0.5F;
    const P odd = (half - mirror).MultiplyByMinusI() * params.twiddles[k];
    (half + mirror + odd).Store(points, k);
    (half + mirror - odd).Conjugate().Store(points, point_count - k);
  }
}

template <typename D>
HWY_FLATTEN void TransformRows(const FftParams& shared_params, const float* signals,
                               int64_t signal_count, int64_t sample_count, Complex* spectra) {
  using P = ComplexVector<D>;
  // The compiler knows that no store aliases this local copy.
  const FftParams params = shared_params;
  const int64_t copied_count = std::min(sample_count, params.length);
  const int64_t bin_count = (params.length / 2) + 1;
  for (int64_t row = 0; row < signal_count; row += P::kLaneCount) {
    const int64_t lane_count = std::min(P::kLaneCount, signal_count - row);
    // Zeros pad the signals and fill the unused lanes.
    std::fill(params.scratch + (lane_count < P::kLaneCount ? 0 : copied_count * P::kLaneCount),
              params.scratch + (2 * params.point_count * P::kLaneCount), 0.0F);
    // After the transposition, each pair of samples forms one complex point.
    CopyStrided2D({copied_count, P::kLaneCount, 1}, {lane_count, 1, sample_count}, sizeof(float),
                  signals + (row * sample_count), params.scratch);
    PermuteBitReversed<P>(params);
    RunButterflies<P>(params);
    UnpackRealSpectrum<D>(params);
    CopyStrided2D({lane_count, 2 * bin_count, 1}, {2 * bin_count, 1, P::kLaneCount}, sizeof(float),
                  params.scratch, spectra + (row * bin_count));
  }
}

template <typename D>
HWY_FLATTEN void TransformColumns(const FftParams& shared_params, Complex* matrix,
                                  int64_t column_count) {
  using P = ComplexVector<D>;
  // The compiler knows that no store aliases this local copy.
  const FftParams params = shared_params;
  for (int64_t column = 0; column < column_count; column += P::kLaneCount) {
    const auto get_row = [&](int64_t row) TWITE_INLINE {
      return reinterpret_cast<float*>(matrix + (row * column_count) + column);
    };
    for (int64_t row = 0; row < params.length; ++row) {
      P point;
      hn::LoadInterleaved2(D(), get_row(row), point.real, point.imag);
      point.Store(params.scratch, params.bit_reversed_indices[row]);
    }
    RunButterflies<P>(params);
    const int64_t remaining_count = 2 * (column_count - column);
    for (int64_t row = 0; row < params.length; ++row) {
      const P point = P::Load(params.scratch, row);
      StoreUpTo(hn::InterleaveWholeLower(D(), point.real, point.imag), get_row(row),
                remaining_count);
      if (remaining_count <= P::kLaneCount) continue;
      StoreUpTo(hn::InterleaveWholeUpper(D(), point.real, point.imag), get_row(row) + P::kLaneCount,
                remaining_count - P::kLaneCount);
    }
  }
}

using NarrowTag = hn::CappedTag<float, FftParams::kNarrowLaneCount>;
using WideTag = hn::CappedTag<float, FftParams::kWideLaneCount>;

// NOLINTBEGIN(misc-redundant-expression): the two tags are equal on some targets only.
void RunRealFftOnRows(const FftParams& params, const float* signals, int64_t signal_count,
                      int64_t sample_count, Complex* spectra) {
  const auto transform = params.max_lane_count == FftParams::kNarrowLaneCount
                             ? TransformRows<NarrowTag>
                             : TransformRows<WideTag>;
  transform(params, signals, signal_count, sample_count, spectra);
}

void RunComplexFftOnColumns(const FftParams& params, Complex* matrix, int64_t column_count) {
  const auto transform = params.max_lane_count == FftParams::kNarrowLaneCount
                             ? TransformColumns<NarrowTag>
                             : TransformColumns<WideTag>;
  transform(params, matrix, column_count);
}
// NOLINTEND(misc-redundant-expression)

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(RunRealFftOnRows);
void RunRealFftOnRows(const FftParams& params, const float* signals, int64_t signal_count,
                      int64_t sample_count, std::complex<float>* spectra) {
  HWY_DYNAMIC_DISPATCH(RunRealFftOnRows)(params, signals, signal_count, sample_count, spectra);
}

HWY_EXPORT(RunComplexFftOnColumns);
void RunComplexFftOnColumns(const FftParams& params, std::complex<float>* matrix,
                            int64_t column_count) {
  HWY_DYNAMIC_DISPATCH(RunComplexFftOnColumns)(params, matrix, column_count);
}

}  // namespace twite::cpu
#endif
