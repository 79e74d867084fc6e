#ifndef TWITE_KERNELS_COMMON_QUANTIZATION_H_
#define TWITE_KERNELS_COMMON_QUANTIZATION_H_

#include "twite/tensor.h"

namespace twite {

// Returns whether `quantization` has either one scale or one for each index along `channel_axis`.
inline bool HasPerChannelScales(const Quantization& quantization, int channel_axis) {
  return quantization.per_tensor() ||
         (quantization.block_size == 0 && quantization.axis == channel_axis);
}

// Whether `weights` are int8, or narrower and stored as int8, with a zero point of 0 and with
// either one scale or one for each index along `channel_axis`.
inline bool IsSymmetricPerChannelInt8(const Tensor& weights, int channel_axis) {
  const Quantization* quantization = weights.quantization().get();
  return StorageType(weights.type()) == DataType::kInt8 && quantization != nullptr &&
         quantization->zero_points.size() == 1 && weights.zero_point() == 0 &&
         HasPerChannelScales(*quantization, channel_axis);
}

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_QUANTIZATION_H_
