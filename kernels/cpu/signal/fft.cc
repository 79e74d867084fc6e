// The optimized kernel of RFFT2D and AudioSpectrogram, which runs them on the FFT micro-kernel.
#include "kernels/microkernels/fft/fft.h"

#include <complex>
#include <cstdint>
#include <numbers>

#include "kernels/cpu/kernels.h"
#include "kernels/ops/signal/fft.h"
#include "twite/memory.h"

namespace twite::cpu {
namespace {

using Complex = std::complex<float>;

// The tables and the scratch space of the transforms along one axis.
class FftPlan {
 public:
  // `point_count` is the size of the complex transform, as in FftParams.
  absl::Status Prepare(Node& node, const FftAxis& axis, int64_t point_count) {
    length_ = axis.length;
    point_count_ = point_count;
    max_lane_count_ = axis.signal_count > FftParams::kNarrowLaneCount ? FftParams::kWideLaneCount
                                                                      : FftParams::kNarrowLaneCount;
    scratch_ = node.Reserve<float>(2 * (point_count + 1) * max_lane_count_);
    TWITE_TRY(ComputeTwiddles());
    return ComputeBitReversedIndices();
  }

  FftParams GetParams(const Node& node) const {
    return {.length = length_,
            .point_count = point_count_,
            .twiddles = twiddles_.data<Complex>(),
            .bit_reversed_indices = bit_reversed_indices_.data<int32_t>(),
            .max_lane_count = max_lane_count_,
            .scratch = node.scratch(scratch_).data()};
  }

 private:
  absl::Status ComputeTwiddles() {
    TWITE_TRY(twiddles_.Reserve(length_ * sizeof(Complex)));
    auto* twiddles = twiddles_.data<Complex>();
    // Each quadrant after the first is the previous one multiplied by -i.
    const int64_t quadrant_size = length_ < 4 ? length_ : length_ / 4;
    for (int64_t k = 0; k < quadrant_size; ++k) {
      const double phase = static_cast<double>(k) / static_cast<double>(length_);
      twiddles[k] = static_cast<Complex>(std::polar(1.0, -2 * std::numbers::pi * phase));
    }
    for (int64_t k = quadrant_size; k < length_; ++k) {
      twiddles[k] = {twiddles[k - quadrant_size].imag(), -twiddles[k - quadrant_size].real()};
    }
    return absl::OkStatus();
  }

  absl::Status ComputeBitReversedIndices() {
    TWITE_TRY(bit_reversed_indices_.Reserve(point_count_ * sizeof(int32_t)));
    auto* indices = bit_reversed_indices_.data<int32_t>();
    indices[0] = 0;
    for (int64_t i = 1; i < point_count_; ++i) {
      indices[i] = static_cast<int32_t>((indices[i / 2] + (i % 2 * point_count_)) / 2);
    }
    return absl::OkStatus();
  }

  int64_t length_ = 0;
  int64_t point_count_ = 0;
  int64_t max_lane_count_ = 0;
  Memory twiddles_;
  Memory bit_reversed_indices_;
  Scratch<float> scratch_;
};

class SimdFft final : public Fft {
 public:
  absl::Status Prepare(Node& node, const FftConfig& config) {
    // A transform of length 1 is the identity.
    transforms_columns_ = config.columns.length > 1;
    if (transforms_columns_)
      TWITE_TRY(columns_.Prepare(node, config.columns, config.columns.length));
    return rows_.Prepare(node, config.rows, (config.rows.length + 1) / 2);
  }

  void TransformRows(const Node& node, const float* signals, int64_t signal_count,
                     int64_t sample_count, Complex* spectra) const override {
    RunRealFftOnRows(rows_.GetParams(node), signals, signal_count, sample_count, spectra);
  }

  void TransformColumns(const Node& node, Complex* matrix, int64_t column_count) const override {
    if (transforms_columns_) RunComplexFftOnColumns(columns_.GetParams(node), matrix, column_count);
  }

 private:
  FftPlan rows_;
  FftPlan columns_;
  bool transforms_columns_ = false;
};

class FftKernel final : public Kernel {
 public:
  absl::Status Prepare(Node& node) {
    auto& op = node.op<FftOperator>();
    op.ReserveBuffers(node);
    return fft_.Prepare(node, op.fft_config());
  }

  absl::Status Run(Node& node) override {
    node.op<FftOperator>().RunWithFft(node, fft_);
    return absl::OkStatus();
  }

 private:
  SimdFft fft_;
};

}  // namespace

StatusOrKernel CreateFft(Node& node) { return Create<FftKernel>(node); }

}  // namespace twite::cpu
