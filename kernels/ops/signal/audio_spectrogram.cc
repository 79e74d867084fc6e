#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>

#include "interpreter/platform/tuning.h"
#include "kernels/common/arithmetic.h"
#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/signal/fft.h"
#include "kernels/ops/signal/register.h"
#include "twite/custom_options.h"

namespace twite {
namespace {

// Computes the magnitude spectrum of each Hann-windowed frame of the input, which is
// [samples, channels]. The output is [channels, frames, bins].
class AudioSpectrogram final : public FftOperator {
 public:
  static constexpr OperatorSpec kSpec = {.types = kFloatComputeTypes, .pure = true};

  void ReserveBuffers(Node& node) override {
    const FftAxis& axis = fft_config().rows;
    frames_ = node.Reserve<float>(axis.signal_count * window_size_);
    spectra_ = node.Reserve<std::complex<float>>(axis.signal_count * axis.bin_count());
    input_ = FloatView(node, node.input(0));
    output_ = FloatView(node, node.output());
  }

  void RunWithFft(Node& node, const Fft& fft) const override {
    const absl::Span<const float> input = input_.Read(node, node.input(0));
    output_.Write(node, node.output(),
                  [&](absl::Span<float> output) { ComputeSpectrogram(node, fft, input, output); });
  }

 private:
  absl::StatusOr<FftConfig> Configure(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireFloatOrQuantized(input, "the input"));
    TWITE_TRY(RequireFloatOrQuantized(node.output(), "the output"));
    TWITE_TRY(RequireRank(input, 2, "the input"));
    TWITE_ASSIGN(const CustomOptions options, CustomOptions::Of(node));
    TWITE_ASSIGN(window_size_, options.Integer("window_size", 2));
    TWITE_ASSIGN(stride_, options.Integer("stride", 1));
    TWITE_ASSIGN(is_magnitude_squared_, options.Flag("magnitude_squared"));
    const int64_t frame_count =
        input.dim(0) < window_size_ ? 0 : 1 + ((input.dim(0) - window_size_) / stride_);
    const FftAxis axis = {
        .length = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window_size_))),
        .signal_count = std::min(input.dim(1) * frame_count, tuning::kSpectrogramBatchFrameCount)};
    TWITE_TRY(axis.CheckLength("the padded window_size"));
    TWITE_TRY(ComputeHannWindow());

    TWITE_TRY(node.SetOutput(0, GetFloatComputeOutputType(input, node.output()),
                             {input.dim(1), frame_count, axis.bin_count()}));
    return FftConfig{.rows = axis};
  }

  absl::Status ComputeHannWindow() {
    TWITE_TRY(window_.Reserve(window_size_ * sizeof(float)));
    for (int64_t i = 0; i < window_size_; ++i) {
      const double phase = static_cast<double>(i) / static_cast<double>(window_size_);
      window_.data<float>()[i] =
          static_cast<float>((1 - std::cos(2 * std::numbers::pi * phase)) / 2);
    }
    return absl::OkStatus();
  }

  void ComputeSpectrogram(const Node& node, const Fft& fft, absl::Span<const float> input,
                          absl::Span<float> output) const {
    const int64_t bin_count = fft_config().rows.bin_count();
    const int64_t batch_size = fft_config().rows.signal_count;
    const int64_t row_count = std::ssize(output) / bin_count;
    float* frames = node.scratch(frames_).data();
    std::complex<float>* spectra = node.scratch(spectra_).data();
    for (int64_t first_row = 0; first_row < row_count; first_row += batch_size) {
      const int64_t count = std::min(batch_size, row_count - first_row);
      for (int64_t i = 0; i < count; ++i)
        ExtractFrame(node, input, first_row + i, frames + (i * window_size_));
      fft.TransformRows(node, frames, count, window_size_, spectra);
      for (int64_t i = 0; i < count * bin_count; ++i) {
        // The power is a double, because the square of a large magnitude overflows a float.
        const double power = std::norm(std::complex<double>(spectra[i]));
        output[(first_row * bin_count) + i] =
            static_cast<float>(is_magnitude_squared_ ? power : std::sqrt(power));
      }
    }
  }

  // Writes to `frame` the windowed samples whose spectrum is row `row` of the output.
  void ExtractFrame(const Node& node, absl::Span<const float> input, int64_t row,
                    float* frame) const {
    const int64_t channel_count = node.output().dim(0);
    const int64_t frame_count = node.output().dim(1);
    const float* samples =
        &input[(row % frame_count * stride_ * channel_count) + (row / frame_count)];
    const auto* window = window_.data<float>();
    for (int64_t i = 0; i < window_size_; ++i) frame[i] = samples[i * channel_count] * window[i];
  }

  int64_t window_size_ = 0;
  int64_t stride_ = 0;
  bool is_magnitude_squared_ = false;
  Memory window_;
  Scratch<float> frames_;
  Scratch<std::complex<float>> spectra_;
  FloatView input_;
  FloatView output_;
};

}  // namespace

void RegisterAudioSpectrogram(Registry& registry) {
  registry.AddCustom<AudioSpectrogram>(kAudioSpectrogramName);
}

}  // namespace twite
