#include "tools/twite/formats/audio.h"

#include <miniaudio.h>
#include <samplerate.h>

#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/twite/formats/conversions.h"
#include "tools/twite/formats/files.h"
#include "tools/twite/formats/wav.h"
#include "twite/float_conversion.h"

namespace twite::cli {
namespace {

absl::Status ConvertChannels(uint32_t channels, Audio& audio) {
  const size_t frame_count = audio.frame_count();
  std::vector<float> converted(frame_count * channels);
  TWITE_REQUIRE(ma_convert_frames(converted.data(), frame_count, ma_format_f32, channels,
                                  audio.sample_rate, audio.samples.data(), frame_count,
                                  ma_format_f32, audio.channels, audio.sample_rate) == frame_count,
                "cannot convert ", audio.channels, " channels to ", channels);
  audio = {std::move(converted), channels, audio.sample_rate};
  return absl::OkStatus();
}

// Resamples `audio` with band-limited interpolation, which removes the frequencies above the lower
// Nyquist frequency and adds no delay.
absl::Status Resample(uint32_t sample_rate, Audio& audio) {
  const double ratio = static_cast<double>(sample_rate) / audio.sample_rate;
  SRC_DATA data = {};
  data.src_ratio = ratio;
  data.data_in = audio.samples.data();
  data.input_frames = static_cast<decltype(data.input_frames)>(audio.frame_count());
  data.output_frames = std::lround(static_cast<double>(audio.frame_count()) * ratio);
  std::vector<float> resampled(data.output_frames * audio.channels);
  data.data_out = resampled.data();
  const int error = src_simple(&data, SRC_SINC_MEDIUM_QUALITY, static_cast<int>(audio.channels));
  TWITE_REQUIRE(error == 0, "cannot resample from ", audio.sample_rate, " Hz to ", sample_rate,
                " Hz: ", src_strerror(error));
  audio = {std::move(resampled), audio.channels, sample_rate};
  return absl::OkStatus();
}

}  // namespace

bool IsWav(std::string_view bytes) {
  return bytes.size() >= 12 && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "WAVE";
}

absl::StatusOr<std::vector<float>> DecodeAudio(std::string_view bytes, uint32_t sample_rate,
                                               uint32_t channels, uint64_t max_samples) {
  TWITE_REQUIRE(sample_rate <= ma_standard_sample_rate_max && channels <= MA_MAX_CHANNELS,
                "cannot convert audio to ", channels, " channels at ", sample_rate, " Hz");
  TWITE_ASSIGN(Audio audio, WithErrorContext("cannot decode the audio", DecodeWav(bytes)));
  if (sample_rate == 0) sample_rate = audio.sample_rate;
  const double frame_count =
      static_cast<double>(audio.frame_count()) * sample_rate / audio.sample_rate;
  TWITE_REQUIRE(frame_count * channels <= static_cast<double>(max_samples), "its ",
                audio.frame_count(), " frames at ", audio.sample_rate,
                " Hz would be above the limit of ", max_samples, " samples");
  TWITE_REQUIRE(frame_count >= 1, "the audio has no samples");

  // Resampling works on the smaller number of channels.
  if (channels < audio.channels) TWITE_TRY(ConvertChannels(channels, audio));
  if (sample_rate != audio.sample_rate) TWITE_TRY(Resample(sample_rate, audio));
  if (channels > audio.channels) TWITE_TRY(ConvertChannels(channels, audio));
  return std::move(audio.samples);
}

absl::Status WriteAudio(std::vector<float> samples, Tensor& input) {
  const bool is_pcm = input.type() == DataType::kInt16 && !input.is_quantized();
  TWITE_REQUIRE(is_pcm || input.is_quantized() || kAnyFloatTypes.contains(input.type()),
                "the input is ", input, ", which cannot hold audio");
  samples.resize(input.size());
  if (is_pcm) {
    for (float& sample : samples) sample *= 32768;
  }
  return WriteFromFloats(samples, input);
}

}  // namespace twite::cli
