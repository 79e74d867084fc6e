#include "tools/twite/formats/image_decoders.h"

#include <array>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

// jpeglib.h needs <cstdio> first, and jerror.h needs jpeglib.h.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on
#include <stb_image.h>
#include <zlib.h>

#include "absl/cleanup/cleanup.h"
#include "twite/status.h"

namespace twite::cli {
namespace {

absl::Status CheckPixelCount(int64_t width, int64_t height, int64_t max_pixels) {
  TWITE_REQUIRE(width * height <= max_pixels, "an image of ", width, "x", height,
                " is above the limit of ", max_pixels, " pixels");
  return absl::OkStatus();
}

// libjpeg requires an error handler that does not return.
[[noreturn]] void ThrowJpegError(j_common_ptr decoder) {
  std::array<char, JMSG_LENGTH_MAX> message = {};
  decoder->err->format_message(decoder, message.data());
  throw std::runtime_error(message.data());
}

// libjpeg only warns of missing or corrupt data, and then substitutes pixels. Every warning is
// therefore an error, except those about irregular markers, which lose no data.
void HandleJpegMessage(j_common_ptr decoder, int level) {
  const int code = decoder->err->msg_code;
  const bool is_harmless = code == JWRN_ADOBE_XFORM || code == JWRN_EXTRANEOUS_DATA ||
                           code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !is_harmless) ThrowJpegError(decoder);
}

// libjpeg does not convert CMYK, whose channels are inverted in a JPEG file.
void AppendCmykRow(const std::vector<uint8_t>& row, int channels, std::vector<uint8_t>& pixels) {
  for (size_t i = 0; i < row.size(); i += 4) {
    const auto apply_black = [&](size_t channel) {
      return static_cast<uint8_t>(((row[i + channel] * row[i + 3]) + 127) / 255);
    };
    std::array<uint8_t, 4> pixel = {apply_black(0), apply_black(1), apply_black(2), 255};
    if (channels == 1) {
      // These are the luma coefficients of ITU-R BT.601.
      pixel[0] = static_cast<uint8_t>(
          ((299 * pixel[0]) + (587 * pixel[1]) + (114 * pixel[2]) + 500) / 1000);
    }
    pixels.insert(pixels.end(), pixel.begin(), pixel.begin() + channels);
  }
}

// Throws std::runtime_error if libjpeg reports an error.
absl::StatusOr<DecodedImage> DecompressJpeg(std::string_view bytes, int channels,
                                            int64_t max_pixels) {
  jpeg_error_mgr error_manager = {};
  jpeg_decompress_struct decoder = {};
  decoder.err = jpeg_std_error(&error_manager);
  error_manager.error_exit = ThrowJpegError;
  error_manager.emit_message = HandleJpegMessage;
  const absl::Cleanup destroy_decoder = [&] { jpeg_destroy_decompress(&decoder); };
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  jpeg_read_header(&decoder, /*require_image=*/TRUE);
  TWITE_TRY(CheckPixelCount(decoder.image_width, decoder.image_height, max_pixels));

  const bool is_cmyk = decoder.out_color_space == JCS_CMYK;
  if (!is_cmyk) {
    const J_COLOR_SPACE color = channels == 3 ? JCS_RGB : JCS_EXT_RGBA;
    decoder.out_color_space = channels == 1 ? JCS_GRAYSCALE : color;
  }
  jpeg_start_decompress(&decoder);
  DecodedImage image = {.height = static_cast<int>(decoder.output_height),
                        .width = static_cast<int>(decoder.output_width)};
  std::vector<uint8_t> row(size_t{decoder.output_width} * decoder.output_components);
  while (decoder.output_scanline < decoder.output_height) {
    uint8_t* row_pointer = row.data();
    jpeg_read_scanlines(&decoder, &row_pointer, 1);
    if (is_cmyk) {
      AppendCmykRow(row, channels, image.pixels);
    } else {
      image.pixels.insert(image.pixels.end(), row.begin(), row.end());
    }
  }
  jpeg_finish_decompress(&decoder);
  return image;
}

uint32_t ReadBigEndian32(std::string_view bytes, size_t offset) {
  uint32_t value = 0;
  for (const char byte : bytes.substr(offset, 4)) value = (value << 8) | static_cast<uint8_t>(byte);
  return value;
}

// stb verifies no checksum, so it would decode corrupt data to wrong pixels. A chunk is a length, a
// type, the data, and a CRC of the type and the data.
absl::Status VerifyPngChunks(std::string_view bytes) {
  constexpr size_t kSignatureSize = 8;
  constexpr size_t kOverheadSize = 12;
  for (size_t offset = kSignatureSize;;) {
    TWITE_REQUIRE(offset + kOverheadSize <= bytes.size() &&
                      ReadBigEndian32(bytes, offset) <= bytes.size() - offset - kOverheadSize,
                  "it is truncated in the PNG chunk at offset ", offset);
    const size_t length = ReadBigEndian32(bytes, offset);
    const std::string_view chunk = bytes.substr(offset + 4, length + 4);
    // An ancillary chunk has a lowercase type, and decoders tolerate a wrong CRC there.
    const bool is_ancillary = (chunk[0] & 0x20) != 0;
    TWITE_REQUIRE(
        is_ancillary || crc32_z(0, reinterpret_cast<const uint8_t*>(chunk.data()), chunk.size()) ==
                            ReadBigEndian32(bytes, offset + 8 + length),
        "the PNG chunk at offset ", offset, " has a wrong CRC");
    if (chunk.starts_with("IEND")) return absl::OkStatus();
    offset += length + kOverheadSize;
  }
}

}  // namespace

absl::StatusOr<DecodedImage> DecodeJpeg(std::string_view bytes, int channels, int64_t max_pixels) {
  try {
    return DecompressJpeg(bytes, channels, max_pixels);
  } catch (const std::runtime_error& error) {
    return Invalid(error.what());
  }
}

absl::StatusOr<DecodedImage> DecodePng(std::string_view bytes, int channels, int64_t max_pixels) {
  TWITE_REQUIRE(bytes.size() <= INT_MAX, "an image of ", bytes.size(), " bytes is too large");
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  TWITE_TRY(VerifyPngChunks(bytes));
#else
  // A fuzzer cannot produce valid CRCs, and has to reach the decoder.
  VerifyPngChunks(bytes).IgnoreError();
#endif
  const auto* file = reinterpret_cast<const stbi_uc*>(bytes.data());
  const auto size = static_cast<int>(bytes.size());
  DecodedImage image;
  // An unreadable header leaves the sizes at 0, and the decoder then reports the cause.
  stbi_info_from_memory(file, size, &image.width, &image.height, nullptr);
  TWITE_TRY(CheckPixelCount(image.width, image.height, max_pixels));
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_memory(file, size, &image.width, &image.height, nullptr, channels),
      stbi_image_free);
  if (pixels == nullptr) {
    const char* reason = stbi_failure_reason();
    return Invalid(reason != nullptr && *reason != '\0' ? reason : "it is corrupt");
  }
  image.pixels.assign(pixels.get(),
                      pixels.get() + (int64_t{image.width} * image.height * channels));
  return image;
}

}  // namespace twite::cli
