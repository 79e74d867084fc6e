#include "tools/twite/formats/image.h"

#include <stb_image_resize2.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/twite/formats/conversions.h"
#include "tools/twite/formats/exif.h"
#include "tools/twite/formats/files.h"
#include "tools/twite/formats/image_decoders.h"
#include "twite/float_conversion.h"

namespace twite::cli {
namespace {

std::vector<uint8_t> ApplyOrientation(const uint8_t* stored, size_t height, size_t width,
                                      size_t channels, Orientation orientation) {
  std::vector<uint8_t> upright(height * width * channels);
  for (size_t y = 0; y < height; ++y) {
    for (size_t x = 0; x < width; ++x) {
      const size_t row = orientation.flips_rows ? height - 1 - y : y;
      const size_t column = orientation.flips_columns ? width - 1 - x : x;
      const size_t destination_index =
          orientation.transposes ? (column * height) + row : (row * width) + column;
      std::copy_n(stored + (((y * width) + x) * channels), channels,
                  &upright[destination_index * channels]);
    }
  }
  return upright;
}

absl::Status ValidateNormalization(const Normalization& normalization, size_t channels) {
  for (const std::vector<float>* values : {&normalization.mean, &normalization.deviation}) {
    TWITE_REQUIRE(values->size() == 1 || values->size() == channels, "there are ", values->size(),
                  " values of the mean or the std, but the input has ", channels, " channels");
  }
  for (const float deviation : normalization.deviation) {
    TWITE_REQUIRE(std::isnormal(deviation), "pixels cannot be divided by a std of ", deviation);
  }
  return absl::OkStatus();
}

}  // namespace

Normalization Normalization::FromRange(float black, float white) {
  const float deviation = 255 / (white - black);
  return {{-black * deviation}, {deviation}};
}

Normalization Normalization::GetDefault(const Tensor& input) {
  if (kAnyFloatTypes.contains(input.type())) return FromRange(0, 1);
  if (input.element_size() > 1 && !input.is_quantized()) return FromRange(0, 255);
  const auto [min, max] = GetIntegerRange(input.type());
  return FromRange(input.scale() * static_cast<float>(min - input.zero_point()),
                   input.scale() * static_cast<float>(max - input.zero_point()));
}

bool IsImage(std::string_view bytes) { return IsPng(bytes) || IsJpeg(bytes); }

// Accepts an `input` of shape [H,W], [H,W,C] or [C,H,W], the last two also with a batch size of 1.
absl::Status Image::FindAxes(const Tensor& input) {
  const auto is_channels = [&](int axis) {
    return input.dim(axis) == 1 || input.dim(axis) == 3 || input.dim(axis) == 4;
  };
  const bool is_grayscale = input.rank() == 2 && input.dim(0) > 1;
  const bool has_channels = (input.rank() == 3 || (input.rank() == 4 && input.dim(0) == 1)) &&
                            (is_channels(-1) || is_channels(-3));
  TWITE_REQUIRE((is_grayscale || has_channels) && input.size() > 0 && input.size() <= kMaxPixels,
                "the input is ", input, ", but an image needs a shape such as [1,height,width,3]");
  if (has_channels) {
    // A shape such as [1,3,1,1] is channels-first, with placeholders for the height and width.
    channels_first_ = !is_channels(-1) || (input.dim(-1) == 1 && input.dim(-2) == 1);
    channels_first_ &= is_channels(-3);
    channels_ = static_cast<int>(input.dim(channels_first_ ? -3 : -1));
    height_axis_ = input.rank() - (channels_first_ ? 2 : 3);
  }
  return absl::OkStatus();
}

absl::StatusOr<Image> Image::Decode(std::string_view bytes, const Tensor& input,
                                    int64_t max_pixels) {
  TWITE_REQUIRE((kAnyFloatTypes | kQuantizedTypes | DataType::kInt32).contains(input.type()),
                "the input is ", input, ", which cannot hold an image");
  Image image;
  TWITE_TRY(image.FindAxes(input));
  const auto decode = IsPng(bytes) ? DecodePng : DecodeJpeg;
  TWITE_ASSIGN(
      const DecodedImage stored,
      WithErrorContext("cannot decode the image", decode(bytes, image.channels_, max_pixels)));
  image.height_ = stored.height;
  image.width_ = stored.width;
  const Orientation orientation = ReadOrientation(bytes);
  image.pixels_ = ApplyOrientation(stored.pixels.data(), image.height_, image.width_,
                                   image.channels_, orientation);
  if (orientation.transposes) std::swap(image.height_, image.width_);
  return image;
}

Shape Image::GetPreferredShape(const Tensor& input, const Shape& shape_signature) const {
  Shape shape = input.shape();
  const auto is_placeholder = [&](int axis) {
    return shape[axis] == 1 && shape_signature[axis] == -1;
  };
  if (shape_signature.rank() == shape.rank() && is_placeholder(height_axis_) &&
      is_placeholder(height_axis_ + 1)) {
    shape[height_axis_] = height_;
    shape[height_axis_ + 1] = width_;
  }
  return shape;
}

absl::Status Image::Write(const Normalization& normalization, Tensor& input) const {
  TWITE_TRY(ValidateNormalization(normalization, channels_));
  // The triangle filter is the bilinear resampling that most models are trained with. The value of
  // each basic stbir_pixel_layout is its channel count.
  std::vector<uint8_t> resized(input.size());
  TWITE_REQUIRE(stbir_resize(pixels_.data(), width_, height_, 0, resized.data(),
                             static_cast<int>(input.dim(height_axis_ + 1)),
                             static_cast<int>(input.dim(height_axis_)), 0,
                             static_cast<stbir_pixel_layout>(channels_), STBIR_TYPE_UINT8,
                             STBIR_EDGE_CLAMP, STBIR_FILTER_TRIANGLE) != nullptr,
                "cannot resize the image from ", width_, "x", height_);

  const auto& [mean, deviation] = normalization;
  const size_t pixel_count = resized.size() / channels_;
  std::vector<float> floats(resized.size());
  for (size_t i = 0; i < resized.size(); ++i) {
    const size_t channel = i % channels_;
    floats[channels_first_ ? (channel * pixel_count) + (i / channels_) : i] =
        (static_cast<float>(resized[i]) - mean[channel % mean.size()]) /
        deviation[channel % deviation.size()];
  }
  return WriteFromFloats(floats, input);
}

}  // namespace twite::cli
