#include "twite/tensor_data.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/common/float_view.h"

namespace twite::test {

TensorData::TensorData(TensorType type, std::vector<int> shape, float min, float max, float scale,
                       int32_t zero_point, bool per_channel_quantization,
                       std::vector<float> per_channel_quantization_scales,
                       std::vector<int64_t> per_channel_quantization_offsets, int32_t channel_index)
    : type(type),
      shape(std::move(shape)),
      min(min),
      max(max),
      scale(scale),
      zero_point(zero_point),
      per_channel_quantization(per_channel_quantization),
      per_channel_quantization_scales(std::move(per_channel_quantization_scales)),
      per_channel_quantization_offsets(std::move(per_channel_quantization_offsets)),
      channel_index(channel_index) {}

TestTensor TensorData::ToTestTensor(const Values& values) const {
  const auto data_type = static_cast<DataType>(type);
  TestTensor tensor = TestTensor(data_type, {shape.begin(), shape.end()}, values)
                          .WithSignature({shape_signature.begin(), shape_signature.end()});
  if (!(kIntegerTypes | kSubByteTypes).contains(data_type)) return tensor;
  if (per_channel_quantization) {
    Quantization quantization = {.scales = per_channel_quantization_scales, .axis = channel_index};
    const std::vector<int64_t>& offsets = per_channel_quantization_offsets;
    if (!offsets.empty()) quantization.zero_points.assign(offsets.begin(), offsets.end());
    return tensor.Quantized(quantization);
  }
  if (min == max) return scale == 0 ? tensor : tensor.Quantized(scale, zero_point);
  // [min, max] maps to the type's range, shifted by less than one step so that 0 is exact.
  const auto [type_min, type_max] = GetIntegerRange(data_type);
  const double range_scale =
      (double{max} - min) / (static_cast<double>(type_max) - static_cast<double>(type_min));
  const int64_t range_zero_point =
      RoundAndSaturate(static_cast<double>(type_min) - (min / range_scale), 0, type_min, type_max);
  return tensor.Quantized(static_cast<float>(range_scale), static_cast<int32_t>(range_zero_point));
}

}  // namespace twite::test
