#ifndef TWITE_KERNELS_COMMON_RESIZE_AXIS_H_
#define TWITE_KERNELS_COMMON_RESIZE_AXIS_H_

#include <cstdint>

namespace twite {

// Maps coordinates along one axis of a resized image to the input image. Like LiteRT, it computes
// in float32, so that both round a coordinate on a pixel boundary the same way.
class ResizeAxis {
 public:
  // The interpolated value is (1 - weight) * input[low] + weight * input[high].
  struct Interpolation {
    int64_t low;
    int64_t high;
    float weight;
  };

  ResizeAxis() = default;
  ResizeAxis(int64_t input_size, int64_t output_size, bool align_corners, bool half_pixel_centers);

  int64_t GetNearestIndex(int64_t output_index) const;
  Interpolation GetInterpolation(int64_t output_index) const;

 private:
  int64_t max_index_ = 0;
  float scale_ = 1;
  float pixel_offset_ = 0;
  bool align_corners_ = false;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_RESIZE_AXIS_H_
