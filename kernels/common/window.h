// The geometry of a sliding window, for convolutions and pooling.
#ifndef TWITE_KERNELS_COMMON_WINDOW_H_
#define TWITE_KERNELS_COMMON_WINDOW_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "twite/shape.h"

namespace twite {

namespace schema {
enum Padding : int8_t;
}  // namespace schema

// One spatial axis of a window. A tap is one position of the kernel: tap t of output index o reads
// input index o * stride + t * dilation - padding_before.
struct WindowAxis {
  // Computes `output` and `padding_before` from the other members. The initial `padding_before` and
  // `explicit_padding_after` are explicit padding, which applies before `padding` does.
  absl::Status ComputeOutputSize(schema::Padding padding, int64_t explicit_padding_after = 0);

  int64_t effective_kernel_size() const { return ((size - 1) * dilation) + 1; }
  // Returns the amount of padding that the window of the last output index covers.
  int64_t padding_after() const {
    return std::max<int64_t>(
        ((output - 1) * stride) + effective_kernel_size() - padding_before - input, 0);
  }
  // Returns the input index that tap 0 of `output_index` reads. It is negative within the padding.
  int64_t GetInputOrigin(int64_t output_index) const {
    return (output_index * stride) - padding_before;
  }
  // Returns whether each output index reads only the same input index.
  bool is_identity() const {
    return size == 1 && stride == 1 && padding_before == 0 && input == output;
  }

  // Returns one past the last output index whose window ends within the input, if there is one.
  int64_t GetInteriorEnd() const {
    return std::min(output, ((input + padding_before - effective_kernel_size()) / stride) + 1);
  }

  // Returns the range [begin, end) of the taps of `output_index` that read the input, not padding.
  std::pair<int64_t, int64_t> GetValidTaps(int64_t output_index) const {
    const int64_t origin = GetInputOrigin(output_index);
    if (origin >= 0 && origin + effective_kernel_size() <= input) return {0, size};
    const auto count_taps_below = [&](int64_t bound) {
      return std::clamp<int64_t>((bound - origin + dilation - 1) / dilation, 0, size);
    };
    return {count_taps_below(0), count_taps_below(input)};
  }

  // Returns a mask whose bit i, for i < `count`, is set if `origin` + i is an index of the input.
  uint32_t GetValidMask(int64_t origin, int count) const {
    const auto mask_below = [&](int64_t bound) {
      return (uint32_t{1} << std::clamp<int64_t>(bound - origin, 0, count)) - 1;
    };
    return mask_below(input) & ~mask_below(0);
  }

  // `input`, `size` and `output` are the lengths of the input, the kernel and the output.
  int64_t input = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding_before = 0;
  int64_t output = 1;
};

// A window over three spatial axes. A pixel index counts in row-major order over the batch, the
// depth, the height and the width.
struct Window {
  int64_t tap_count() const { return depth.size * height.size * width.size; }
  int64_t input_pixels() const { return batch * depth.input * height.input * width.input; }
  int64_t output_pixels() const { return batch * depth.output * height.output * width.output; }
  bool is_identity() const {
    return depth.is_identity() && height.is_identity() && width.is_identity();
  }

  // Calls `visit(tap, input_pixel)` for each tap of `output_pixel` that does not read padding.
  template <typename Visit>
  void ForEachTap(int64_t output_pixel, Visit visit) const {
    const int64_t x = output_pixel % width.output;
    const int64_t y = output_pixel / width.output % height.output;
    const int64_t z = output_pixel / width.output / height.output % depth.output;
    const int64_t image = output_pixel / width.output / height.output / depth.output;
    const auto [z_begin, z_end] = depth.GetValidTaps(z);
    const auto [y_begin, y_end] = height.GetValidTaps(y);
    const auto [x_begin, x_end] = width.GetValidTaps(x);
    for (int64_t tz = z_begin; tz < z_end; ++tz) {
      const int64_t plane = (image * depth.input) + depth.GetInputOrigin(z) + (tz * depth.dilation);
      for (int64_t ty = y_begin; ty < y_end; ++ty) {
        const int64_t row =
            (plane * height.input) + height.GetInputOrigin(y) + (ty * height.dilation);
        for (int64_t tx = x_begin; tx < x_end; ++tx) {
          visit((((tz * height.size) + ty) * width.size) + tx,
                (row * width.input) + width.GetInputOrigin(x) + (tx * width.dilation));
        }
      }
    }
  }

  int64_t batch = 1;
  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;
};

// MediaPipe's custom operators store a C struct of int32 fields as their options. Returns the first
// `count` fields of `options`. Field 0 is the padding, converted to a schema::Padding.
absl::StatusOr<Shape> ReadWindowStruct(absl::Span<const uint8_t> options, int count);

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_WINDOW_H_
