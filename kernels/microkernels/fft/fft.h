// The forward FFT. It transforms several signals at once, one in each vector lane, so that its
// butterflies need no shuffles.
#ifndef TWITE_KERNELS_MICROKERNELS_FFT_FFT_H_
#define TWITE_KERNELS_MICROKERNELS_FFT_FFT_H_

#include <complex>
#include <cstdint>

namespace twite::cpu {

struct FftParams {
  // The micro-kernel has a variant for each of these limits on the number of lanes.
  static constexpr int64_t kNarrowLaneCount = 4;
  static constexpr int64_t kWideLaneCount = 16;

  // The length of a signal is a power of two.
  int64_t length;
  // This is the size of the complex transform. It is half the length for a real signal, whose even
  // and odd samples become the real and imaginary parts.
  int64_t point_count;
  // Element k is exp(-2 pi i k / length), for k < length.
  const std::complex<float>* twiddles;
  // This is the bit-reversal permutation of `point_count` indices.
  const int32_t* bit_reversed_indices;
  // This is kNarrowLaneCount or kWideLaneCount.
  int64_t max_lane_count;
  // The buffer holds 2 * (point_count + 1) * max_lane_count floats.
  float* scratch;
};

// Transforms `signal_count` consecutive real signals into consecutive spectra of length / 2 + 1
// bins. Each signal has `sample_count` values, and is truncated or zero-padded to `params.length`.
void RunRealFftOnRows(const FftParams& params, const float* signals, int64_t signal_count,
                      int64_t sample_count, std::complex<float>* spectra);

// Transforms each column of `matrix`, which is [params.length, column_count], in place.
void RunComplexFftOnColumns(const FftParams& params, std::complex<float>* matrix,
                            int64_t column_count);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_FFT_FFT_H_
