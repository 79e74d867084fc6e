// Mfcc: mel-frequency cepstral coefficients. It applies a mel filterbank to a power spectrogram,
// and then the discrete cosine transform (DCT) to the logarithms of the filterbank's channels.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/signal/register.h"
#include "twite/custom_options.h"

namespace twite {
namespace {

double ConvertToMel(double hertz) { return 1127 * std::log1p(hertz / 700); }

class Mfcc final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .types = kFloatComputeTypes, .pure = true};

  absl::Status Check(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireRank(input, 3, "the spectrogram"));
    TWITE_TRY(RequireFloatOrQuantized(input, "the spectrogram"));
    TWITE_TRY(RequireFloatOrQuantized(node.output(), "the output"));
    TWITE_REQUIRE(input.dim(2) >= 2, "the spectrogram has ", input.dim(2),
                  " bins, but should have 2 or more");
    TWITE_TRY(ReadOptions(node));
    TWITE_TRY(node.SetOutput(0, input.type(), {input.dim(0), input.dim(1), coefficient_count_}));
    TWITE_TRY(ComputeCosineTable());
    positions_ = node.Reserve<double>(input.dim(2));
    channels_ = node.Reserve<double>(channel_count_ + 2);
    input_ = FloatView(node, input);
    output_ = FloatView(node, node.output());
    return RequireScalar(node.input(1), kIntegerTypes, "the sample rate");
  }

  absl::Status Run(Node& node) override {
    const int64_t sample_rate = GetIntegerAt(node.input(1), 0);
    TWITE_REQUIRE(sample_rate > 0, "the sample rate is ", sample_rate, ", but should be positive");
    const int64_t bin_count = node.input(0).dim(2);
    ComputeBinPositions(node,
                        static_cast<double>(sample_rate) / 2 / static_cast<double>(bin_count - 1));
    const float* powers = input_.Read(node, node.input(0)).data();
    output_.Write(node, node.output(), [&](absl::Span<float> output) {
      for (int64_t frame = 0; frame * coefficient_count_ < std::ssize(output); ++frame) {
        ComputeDct(ComputeLogFilterbank(node, powers + (frame * bin_count)),
                   &output[frame * coefficient_count_]);
      }
    });
    return absl::OkStatus();
  }

 private:
  static constexpr int64_t kMaxChannelCount = 1 << 16;

  // The default values are those of the TensorFlow operator.
  absl::Status ReadOptions(const Node& node) {
    TWITE_ASSIGN(const CustomOptions options, CustomOptions::Of(node));
    TWITE_ASSIGN(lower_frequency_, options.Real("lower_frequency_limit", 20));
    TWITE_ASSIGN(upper_frequency_, options.Real("upper_frequency_limit", 4000));
    TWITE_ASSIGN(channel_count_, options.Integer("filterbank_channel_count", 1, 40));
    TWITE_ASSIGN(coefficient_count_, options.Integer("dct_coefficient_count", 1, 13));
    TWITE_REQUIRE(lower_frequency_ >= 0 &&
                      ConvertToMel(lower_frequency_) < ConvertToMel(upper_frequency_) &&
                      std::isfinite(upper_frequency_),
                  "lower_frequency_limit is ", lower_frequency_, " and upper_frequency_limit is ",
                  upper_frequency_, ", but they should be finite, with 0 <= lower < upper");
    TWITE_REQUIRE(channel_count_ <= kMaxChannelCount, "filterbank_channel_count is ",
                  channel_count_, ", which is above the limit of ", kMaxChannelCount);
    TWITE_REQUIRE(coefficient_count_ <= channel_count_, "dct_coefficient_count is ",
                  coefficient_count_, ", but should not exceed filterbank_channel_count ",
                  channel_count_);
    return absl::OkStatus();
  }

  int64_t cosine_period() const { return 4 * channel_count_; }

  // Tabulates one period of the scaled cosine, which contains every entry of the DCT matrix.
  absl::Status ComputeCosineTable() {
    const auto count = static_cast<double>(channel_count_);
    TWITE_TRY(cosines_.Reserve(cosine_period() * sizeof(double)));
    for (int64_t i = 0; i < cosine_period(); ++i) {
      const double angle = std::numbers::pi * static_cast<double>(i) / (2 * count);
      cosines_.data<double>()[i] = std::sqrt(2 / count) * std::cos(angle);
    }
    return absl::OkStatus();
  }

  // Computes the position of each bin on a mel scale on which filterbank channel i peaks at i + 1.
  void ComputeBinPositions(const Node& node, double hertz_per_bin) {
    const absl::Span<double> positions = node.scratch(positions_);
    const auto to_bin = [&](double index) {
      return static_cast<int64_t>(std::min(index, static_cast<double>(positions.size())));
    };
    // As in HTK, the bin nearest to lower_frequency_limit is excluded, so the DC bin always is.
    first_bin_ = to_bin((lower_frequency_ / hertz_per_bin) + 1.5);
    end_bin_ = to_bin(std::floor(upper_frequency_ / hertz_per_bin) + 1);
    const auto max_position = static_cast<double>(channel_count_ + 1);
    const double min_mel = ConvertToMel(lower_frequency_);
    const double mel_range = ConvertToMel(upper_frequency_) - min_mel;
    for (int64_t bin = first_bin_; bin < end_bin_; ++bin) {
      const double mel = ConvertToMel(static_cast<double>(bin) * hertz_per_bin);
      positions[bin] = std::clamp((mel - min_mel) / mel_range * max_position, 0.0, max_position);
    }
  }

  // Returns the logarithm of each filterbank channel for one frame of `powers`. The filters are
  // triangular, so the magnitude of each bin is divided between the two adjacent channels.
  absl::Span<const double> ComputeLogFilterbank(const Node& node, const float* powers) const {
    constexpr double kMinMagnitude = 1e-12;
    const absl::Span<const double> positions = node.scratch(positions_);
    // The buffer has one unused channel at each end.
    const absl::Span<double> padded_channels = node.scratch(channels_);
    std::fill(padded_channels.begin(), padded_channels.end(), 0.0);
    for (int64_t bin = first_bin_; bin < end_bin_; ++bin) {
      const int64_t lower_channel = std::min(static_cast<int64_t>(positions[bin]), channel_count_);
      const double upper_weight = positions[bin] - static_cast<double>(lower_channel);
      const double magnitude = std::sqrt(static_cast<double>(powers[bin]));
      padded_channels[lower_channel] += magnitude * (1 - upper_weight);
      padded_channels[lower_channel + 1] += magnitude * upper_weight;
    }
    const absl::Span<double> tile_count = padded_channels.subspan(1, channel_count_);
    for (double& tile : tile_count) tile = std::log(std::max(tile, kMinMagnitude));
    return tile_count;
  }

  void ComputeDct(absl::Span<const double> tile_count, float* coefficients) const {
    for (int64_t k = 0; k < coefficient_count_; ++k) {
      double sum = 0;
      int64_t phase = k;
      for (const double tile : tile_count) {
        sum += tile * cosines_.data<double>()[phase];
        phase += 2 * k;
        if (phase >= cosine_period()) phase -= cosine_period();
      }
      coefficients[k] = static_cast<float>(sum);
    }
  }

  double lower_frequency_ = 0;
  double upper_frequency_ = 0;
  int64_t channel_count_ = 0;
  int64_t coefficient_count_ = 0;
  int64_t first_bin_ = 0;
  int64_t end_bin_ = 0;
  Memory cosines_;
  Scratch<double> positions_;
  Scratch<double> channels_;
  FloatView input_;
  FloatView output_;
};

}  // namespace

void RegisterMfcc(Registry& registry) { registry.AddCustom<Mfcc>("Mfcc"); }

}  // namespace twite
