// Tensor descriptions that are compatible with TensorFlow Lite's test harness.
#ifndef TWITE_TENSOR_DATA_H_
#define TWITE_TENSOR_DATA_H_

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "twite/model_builder.h"
#include "twite/test_tensor.h"

namespace twite::test {

// An integer tensor is quantized by `min` and `max`, by `scale` and `zero_point`, or per channel.
struct TensorData {
  // NOLINTNEXTLINE(google-explicit-constructor): a type alone describes a tensor.
  TensorData(TensorType type = TensorType_FLOAT32, std::vector<int> shape = {}, float min = 0,
             float max = 0, float scale = 0, int32_t zero_point = 0,
             bool per_channel_quantization = false,
             std::vector<float> per_channel_quantization_scales = {},
             std::vector<int64_t> per_channel_quantization_offsets = {}, int32_t channel_index = 0);

  TestTensor ToTestTensor(const Values& values = {}) const;

  TensorType type;
  std::vector<int> shape;
  float min;
  float max;
  float scale;
  int32_t zero_point;
  bool per_channel_quantization;
  std::vector<float> per_channel_quantization_scales;
  std::vector<int64_t> per_channel_quantization_offsets;
  int32_t channel_index;
  std::vector<int> shape_signature;
};

template <typename T>
constexpr TensorType GetTensorType() {
  if constexpr (std::is_same_v<T, std::string>) {
    return TensorType_STRING;
  } else {
    return static_cast<TensorType>(kDataTypeOf<T>);
  }
}

template <typename T>
std::vector<T> Quantize(const std::vector<float>& float_values, float scale, int32_t zero_point) {
  const absl::StatusOr<Tensor> quantized = F32({std::ssize(float_values)}, float_values)
                                               .QuantizedTo(kDataTypeOf<T>, scale, zero_point)
                                               .ToTensor();
  return {quantized->data<T>(), quantized->data<T>() + quantized->size()};
}

template <typename T>
std::vector<float> Dequantize(const std::vector<T>& quantized, float scale, int32_t zero_point) {
  std::vector<float> float_values;
  float_values.reserve(quantized.size());
  for (const T value : quantized)
    float_values.push_back(scale * static_cast<float>(value - zero_point));
  return float_values;
}

}  // namespace twite::test

#endif  // TWITE_TENSOR_DATA_H_
