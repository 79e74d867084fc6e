#ifndef TWITE_TOOLS_TWITE_FORMATS_IMAGE_H_
#define TWITE_TOOLS_TWITE_FORMATS_IMAGE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "twite/tensor.h"

namespace twite::cli {

// Maps a pixel in [0, 255] to (pixel - mean) / deviation. Each vector has one value, or one for
// each channel.
struct Normalization {
  static Normalization FromRange(float black, float white);
  // Maps pixels to the full range of an 8-bit or quantized `input`, to [0, 255] for other integer
  // types, and to [0, 1] for float types.
  static Normalization GetDefault(const Tensor& input);

  std::vector<float> mean;
  std::vector<float> deviation;
};

// Returns whether `bytes` starts with a PNG or JPEG signature.
bool IsImage(std::string_view bytes);

// An upright image that has the channel count of a model input.
class Image {
 public:
  // This limits the pixels of a file and the elements of an input, because stb counts bytes in an
  // int.
  static constexpr int64_t kMaxPixels = int64_t{1} << 28;

  static absl::StatusOr<Image> Decode(std::string_view bytes, const Tensor& input,
                                      int64_t max_pixels = kMaxPixels);

  // Returns the shape of `input`. Its height and width are replaced with the image's if both are 1
  // in the input and -1 in `shape_signature`.
  Shape GetPreferredShape(const Tensor& input, const Shape& shape_signature) const;

  // Resizes the image to the height and width of `input`, normalizes it, and writes it to `input`.
  absl::Status Write(const Normalization& normalization, Tensor& input) const;

 private:
  // These describe the input's layout. Its width axis is `height_axis_ + 1`.
  int height_axis_ = 0;
  bool channels_first_ = false;
  int channels_ = 1;

  int height_ = 0;
  int width_ = 0;
  std::vector<uint8_t> pixels_;

  absl::Status FindAxes(const Tensor& input);
};

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_IMAGE_H_
