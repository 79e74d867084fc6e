// The forward Fourier transform for power-of-two lengths, and the base of the operators that use
// it.
#ifndef TWITE_KERNELS_OPS_SIGNAL_FFT_H_
#define TWITE_KERNELS_OPS_SIGNAL_FFT_H_

#include <complex>
#include <cstdint>
#include <string_view>

#include "twite/operator.h"

namespace twite {

inline constexpr std::string_view kAudioSpectrogramName = "AudioSpectrogram";

// The transforms along one axis.
struct FftAxis {
  static constexpr int64_t kMaxLength = int64_t{1} << 24;

  // Requires `length` to be a power of two up to kMaxLength. `description` names it in the error.
  absl::Status CheckLength(std::string_view description) const;

  // Returns the size of a real signal's spectrum. The other bins are their complex conjugates.
  int64_t bin_count() const { return (length / 2) + 1; }

  int64_t length = 1;
  // The expected number of signals in one call, which an implementation may use to vectorize.
  int64_t signal_count = 0;
};

struct FftConfig {
  FftAxis rows;
  FftAxis columns;
};

// An implementation of the transforms of one FftConfig.
class Fft {
 public:
  virtual ~Fft() = default;

  // Transforms `signal_count` consecutive real signals into consecutive spectra. Each signal has
  // `sample_count` values, and is truncated or zero-padded to `rows.length`.
  virtual void TransformRows(const Node& node, const float* signals, int64_t signal_count,
                             int64_t sample_count, std::complex<float>* spectra) const = 0;

  // Transforms each column of `matrix`, which is [columns.length, column_count], in place.
  virtual void TransformColumns(const Node& node, std::complex<float>* matrix,
                                int64_t column_count) const = 0;
};

// A radix-2 FFT in double precision, for the reference kernels.
class ReferenceFft final : public Fft {
 public:
  ReferenceFft() = default;
  ReferenceFft(Node& node, const FftConfig& config);

  void TransformRows(const Node& node, const float* signals, int64_t signal_count,
                     int64_t sample_count, std::complex<float>* spectra) const override;
  void TransformColumns(const Node& node, std::complex<float>* matrix,
                        int64_t column_count) const override;

 private:
  FftConfig config_;
  Scratch<std::complex<double>> points_;
  Scratch<std::complex<double>> twiddles_;
};

// An operator whose reference kernel runs on ReferenceFft. An optimized kernel calls ReserveBuffers
// when it is prepared, and passes its own Fft to RunWithFft.
class FftOperator : public Operator {
 public:
  absl::Status Check(Node& node) final;
  absl::Status Run(Node& node) final;

  const FftConfig& fft_config() const { return config_; }
  // Reserves the scratch space that RunWithFft needs besides that of the Fft. Call it before any
  // other reservation, so that the offsets are the same for every kernel.
  virtual void ReserveBuffers(Node& node) = 0;
  virtual void RunWithFft(Node& node, const Fft& fft) const = 0;

 protected:
  // Checks the node, sets its output, and returns the transforms that it needs.
  virtual absl::StatusOr<FftConfig> Configure(Node& node) = 0;

 private:
  FftConfig config_;
  ReferenceFft reference_fft_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_SIGNAL_FFT_H_
