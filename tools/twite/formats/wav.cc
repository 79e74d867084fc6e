// miniaudio decodes the samples, but it accepts a truncated file and is not memory-safe for every
// header. This file therefore validates the chunks, and passes it only the validated ones.
#include "tools/twite/formats/wav.h"

#include <miniaudio.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "twite/status.h"

namespace twite::cli {
namespace {

constexpr uint32_t kMicrosoftAdpcm = 2;
constexpr uint32_t kImaAdpcm = 17;
constexpr uint32_t kExtensible = 0xFFFE;
constexpr size_t kChunkHeaderSize = 8;

uint32_t ReadLittleEndian(std::string_view bytes, size_t offset, size_t size) {
  uint32_t value = 0;
  for (size_t i = size; i-- > 0;) value = (value << 8) | static_cast<uint8_t>(bytes[offset + i]);
  return value;
}

struct Chunks {
  std::string_view format;
  std::string_view data;
};

absl::StatusOr<Chunks> FindChunks(std::string_view bytes) {
  // A program that writes to a pipe cannot know the length, and declares about 2 or 4 GiB.
  constexpr uint32_t kMinUnknownSize = 0x7FFF0000;
  Chunks chunks;
  for (uint64_t offset = 12; offset + kChunkHeaderSize <= bytes.size();) {
    const std::string_view id = bytes.substr(offset, 4);
    const uint32_t size = ReadLittleEndian(bytes, offset + 4, 4);
    const std::string_view body = bytes.substr(offset + kChunkHeaderSize, size);
    if (id == "data") {
      TWITE_REQUIRE(body.size() == size || size >= kMinUnknownSize,
                    "it is truncated: the data chunk has ", body.size(), " of its ", size,
                    " bytes");
      chunks.data = body;
      return chunks;
    }
    if (id == "fmt ") chunks.format = body;
    offset += kChunkHeaderSize + uint64_t{size} + (size % 2);
  }
  return Invalid("it is truncated or corrupt: there is no data chunk");
}

// Each ADPCM block starts with a table index for each channel.
absl::Status ValidateAdpcmBlocks(std::string_view data, uint32_t encoding, size_t channels,
                                 size_t block_size) {
  const bool is_ima = encoding == kImaAdpcm;
  const size_t header_size = (is_ima ? 4 : 7) * channels;
  const uint32_t table_size = is_ima ? 89 : 7;
  TWITE_REQUIRE(block_size >= header_size, "its ADPCM block size is ", block_size,
                ", below the header size of ", header_size);
  for (size_t offset = 0; offset + header_size <= data.size(); offset += block_size) {
    for (size_t channel = 0; channel < channels; ++channel) {
      const uint32_t index =
          ReadLittleEndian(data, offset + (is_ima ? (4 * channel) + 2 : channel), 1);
      TWITE_REQUIRE(index < table_size, "ADPCM block ", offset / block_size, " has table index ",
                    index, ", but the table has ", table_size, " entries");
    }
  }
  return absl::OkStatus();
}

absl::Status ValidateChunks(const Chunks& chunks) {
  const std::string_view format = chunks.format;
  const bool is_extensible = format.size() >= 2 && ReadLittleEndian(format, 0, 2) == kExtensible;
  TWITE_REQUIRE(format.size() >= (is_extensible ? 40U : 16U), "its fmt chunk has only ",
                format.size(), " bytes");
  const uint32_t encoding = ReadLittleEndian(format, is_extensible ? 24 : 0, 2);
  const uint32_t channels = ReadLittleEndian(format, 2, 2);
  const uint32_t sample_rate = ReadLittleEndian(format, 4, 4);
  TWITE_REQUIRE(channels >= 1 && channels <= MA_MAX_CHANNELS, "it has ", channels,
                " channels, outside the range from 1 to ", MA_MAX_CHANNELS);
  const uint32_t max_sample_rate = ma_standard_sample_rate_max;
  TWITE_REQUIRE(sample_rate >= 1 && sample_rate <= max_sample_rate, "its sample rate is ",
                sample_rate, " Hz, outside the range from 1 to ", max_sample_rate);
  if (encoding != kMicrosoftAdpcm && encoding != kImaAdpcm) return absl::OkStatus();
  return ValidateAdpcmBlocks(chunks.data, encoding, channels, ReadLittleEndian(format, 12, 2));
}

std::string EncodeChunk(std::string_view id, std::string_view body) {
  std::string chunk(id);
  for (int shift = 0; shift < 32; shift += 8) chunk += static_cast<char>(body.size() >> shift);
  chunk += body;
  chunk.append(body.size() % 2, '\0');
  return chunk;
}

}  // namespace

absl::StatusOr<Audio> DecodeWav(std::string_view bytes) {
  TWITE_ASSIGN(const Chunks chunks, FindChunks(bytes));
  TWITE_TRY(ValidateChunks(chunks));
  const std::string file = EncodeChunk(
      "RIFF", "WAVE" + EncodeChunk("fmt ", chunks.format) + EncodeChunk("data", chunks.data));

  ma_decoder_config config =
      ma_decoder_config_init(ma_format_f32, /*outputChannels=*/0, /*outputSampleRate=*/0);
  config.encodingFormat = ma_encoding_format_wav;
  ma_decoder decoder = {};
  TWITE_REQUIRE(ma_decoder_init_memory(file.data(), file.size(), &config, &decoder) == MA_SUCCESS,
                "its fmt chunk is corrupt or has an unsupported encoding");
  const absl::Cleanup uninitialize_decoder = [&] { ma_decoder_uninit(&decoder); };
  Audio audio = {.channels = decoder.outputChannels, .sample_rate = decoder.outputSampleRate};
  ma_uint64 capacity = 0;
  ma_decoder_get_length_in_pcm_frames(&decoder, &capacity);
  // A corrupt header may overstate the length, but no sample takes less than 4 bits.
  capacity = std::min<ma_uint64>(capacity, 2 * chunks.data.size() / audio.channels);
  audio.samples.resize(capacity * audio.channels);
  ma_uint64 frame_count = 0;
  ma_decoder_read_pcm_frames(&decoder, audio.samples.data(), capacity, &frame_count);
  audio.samples.resize(frame_count * audio.channels);
  return audio;
}

}  // namespace twite::cli
