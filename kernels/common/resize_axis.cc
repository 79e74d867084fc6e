#include "kernels/common/resize_axis.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace twite {

ResizeAxis::ResizeAxis(int64_t input_size, int64_t output_size, bool align_corners,
                       bool half_pixel_centers)
    : max_index_(input_size - 1),
      pixel_offset_(half_pixel_centers ? 0.5F : 0.0F),
      align_corners_(align_corners) {
  const int64_t corner_offset = align_corners && output_size > 1 ? 1 : 0;
  scale_ = static_cast<float>(input_size - corner_offset) /
           static_cast<float>(output_size - corner_offset);
}

int64_t ResizeAxis::GetNearestIndex(int64_t output_index) const {
  const float source = (static_cast<float>(output_index) + pixel_offset_) * scale_;
  return std::min(static_cast<int64_t>(align_corners_ ? std::round(source) : source), max_index_);
}

ResizeAxis::Interpolation ResizeAxis::GetInterpolation(int64_t output_index) const {
  const float source =
      std::max(((static_cast<float>(output_index) + pixel_offset_) * scale_) - pixel_offset_, 0.0F);
  const auto low = static_cast<int64_t>(source);
  if (low >= max_index_) return {max_index_, max_index_, 0};
  const float weight = source - static_cast<float>(low);
  return {low, weight > 0 ? low + 1 : low, weight};
}

}  // namespace twite
