#ifndef TWITE_TOOLS_TWITE_FORMATS_WAV_H_
#define TWITE_TOOLS_TWITE_FORMATS_WAV_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace twite::cli {

struct Audio {
  size_t frame_count() const { return samples.size() / channels; }

  std::vector<float> samples;  // The samples are in [-1, 1], with interleaved channels.
  uint32_t channels = 1;
  uint32_t sample_rate = 0;
};

// Decodes a RIFF WAVE file at its own rate. A truncated file is an error.
absl::StatusOr<Audio> DecodeWav(std::string_view bytes);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_WAV_H_
