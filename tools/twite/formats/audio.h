#ifndef TWITE_TOOLS_TWITE_FORMATS_AUDIO_H_
#define TWITE_TOOLS_TWITE_FORMATS_AUDIO_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "twite/tensor.h"

namespace twite::cli {

// Returns whether `bytes` starts with the WAV signature.
bool IsWav(std::string_view bytes);

// Decodes a WAV file to interleaved samples in [-1, 1]. A `sample_rate` of 0 keeps the file's rate.
// `max_samples` bounds the result, because upsampling a small file with a very low rate can produce
// billions of samples.
absl::StatusOr<std::vector<float>> DecodeAudio(std::string_view bytes, uint32_t sample_rate,
                                               uint32_t channels, uint64_t max_samples = 1 << 28);

// Truncates or zero-pads `samples` to the size of `input`, and writes them. An unquantized int16
// input receives PCM values.
absl::Status WriteAudio(std::vector<float> samples, Tensor& input);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_AUDIO_H_
