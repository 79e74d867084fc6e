// Decodes image files. A file that is truncated or detectably corrupt is an error.
#ifndef TWITE_TOOLS_TWITE_FORMATS_IMAGE_DECODERS_H_
#define TWITE_TOOLS_TWITE_FORMATS_IMAGE_DECODERS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace twite::cli {

// An image as rows of interleaved 8-bit channels, in the orientation of the file.
struct DecodedImage {
  int height = 0;
  int width = 0;
  std::vector<uint8_t> pixels;
};

inline bool IsJpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8\xFF"); }
inline bool IsPng(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

// `channels` is 1 for grayscale, 3 for RGB or 4 for RGBA.
absl::StatusOr<DecodedImage> DecodeJpeg(std::string_view bytes, int channels, int64_t max_pixels);
absl::StatusOr<DecodedImage> DecodePng(std::string_view bytes, int channels, int64_t max_pixels);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_IMAGE_DECODERS_H_
