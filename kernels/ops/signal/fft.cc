#include "kernels/ops/signal/fft.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>

namespace twite {
namespace {

using Complex = std::complex<double>;

// Writes exp(-2 pi i k / length) to twiddles[k], for k < length / 2.
void ComputeTwiddles(int64_t length, Complex* twiddles) {
  const double angle = -2 * std::numbers::pi / static_cast<double>(length);
  for (int64_t k = 0; k < length / 2; ++k)
    twiddles[k] = std::polar(1.0, angle * static_cast<double>(k));
}

// Applies the Cooley-Tukey FFT, with decimation in time, to `length` points in place.
void TransformInPlace(Complex* points, int64_t length, const Complex* twiddles) {
  for (int64_t i = 0; i < length; ++i) {
    int64_t reversed = 0;
    for (int64_t bit = 1; bit < length; bit *= 2)
      reversed = (2 * reversed) + ((i & bit) != 0 ? 1 : 0);
    if (i < reversed) std::swap(points[i], points[reversed]);
  }
  for (int64_t half = 1; half < length; half *= 2) {
    const int64_t twiddle_stride = length / (2 * half);
    for (int64_t start = 0; start < length; start += 2 * half) {
      for (int64_t k = 0; k < half; ++k) {
        const Complex even = points[start + k];
        const Complex odd = points[start + half + k] * twiddles[k * twiddle_stride];
        points[start + k] = even + odd;
        points[start + half + k] = even - odd;
      }
    }
  }
}

}  // namespace

absl::Status FftAxis::CheckLength(std::string_view description) const {
  TWITE_REQUIRE(
      length > 0 && length <= kMaxLength && std::has_single_bit(static_cast<uint64_t>(length)),
      description, " is ", length, ", but should be a power of two up to ", kMaxLength);
  return absl::OkStatus();
}

ReferenceFft::ReferenceFft(Node& node, const FftConfig& config) : config_(config) {
  const int64_t max_length = std::max(config.rows.length, config.columns.length);
  points_ = node.Reserve<Complex>(max_length);
  twiddles_ = node.Reserve<Complex>(max_length / 2);
}

void ReferenceFft::TransformRows(const Node& node, const float* signals, int64_t signal_count,
                                 int64_t sample_count, std::complex<float>* spectra) const {
  const int64_t length = config_.rows.length;
  Complex* points = node.scratch(points_).data();
  Complex* twiddles = node.scratch(twiddles_).data();
  ComputeTwiddles(length, twiddles);
  for (int64_t row = 0; row < signal_count; ++row) {
    for (int64_t i = 0; i < length; ++i)
      points[i] = i < sample_count ? signals[(row * sample_count) + i] : 0;
    TransformInPlace(points, length, twiddles);
    for (int64_t bin = 0; bin < config_.rows.bin_count(); ++bin) {
      *spectra++ = static_cast<std::complex<float>>(points[bin]);
    }
  }
}

void ReferenceFft::TransformColumns(const Node& node, std::complex<float>* matrix,
                                    int64_t column_count) const {
  const int64_t length = config_.columns.length;
  Complex* points = node.scratch(points_).data();
  Complex* twiddles = node.scratch(twiddles_).data();
  ComputeTwiddles(length, twiddles);
  for (int64_t column = 0; column < column_count; ++column) {
    for (int64_t row = 0; row < length; ++row) points[row] = matrix[(row * column_count) + column];
    TransformInPlace(points, length, twiddles);
    for (int64_t row = 0; row < length; ++row) {
      matrix[(row * column_count) + column] = static_cast<std::complex<float>>(points[row]);
    }
  }
}

absl::Status FftOperator::Check(Node& node) {
  TWITE_ASSIGN(config_, Configure(node));
  ReserveBuffers(node);
  reference_fft_ = ReferenceFft(node, config_);
  return absl::OkStatus();
}

absl::Status FftOperator::Run(Node& node) {
  RunWithFft(node, reference_fft_);
  return absl::OkStatus();
}

}  // namespace twite
