// Packs the per-column arrays of a convolution's Epilogue: biases, scales and zero-point terms.
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/cpu/convolution/packed_weights.h"
#include "kernels/microkernels/rounding.h"

namespace twite::cpu {

class EpilogueParamsPacker {
 public:
  EpilogueParamsPacker(const PackingContext& context, PackedWeights& packed)
      : packed_(packed),
        weights_(*context.GetConstant(PackedWeights::kWeights)),
        bias_(context.GetConstant(PackedWeights::kBias)),
        prelu_alpha_(context.GetConstant(PackedWeights::kPreluAlpha)) {}

  absl::Status Pack() {
    const bool is_float = packed_.config().is_float();
    const int64_t array_bytes = packed_.packed_column_count() * kLaneBytes;
    TWITE_ASSIGN(packed_.epilogue_arrays_,
                 Memory::Allocate((is_float ? kColumnTerms : kArrayCount) * array_bytes));
    for (int64_t group = 0; group < packed_.group_count_; ++group) {
      for (int64_t pixel = 0; pixel < plan_.pixel_count; ++pixel) {
        FillChannels(group * channel_count_,
                     packed_.GetPackedColumn(group, 0) + (pixel * channel_count_));
      }
    }
    Epilogue& epilogue = packed_.epilogue_;
    if (plan_.compute_type != ComputeType::kDynamicRange) {
      epilogue.accumulator_init = GetArray<float>(kAccumulatorInit);
    }
    if (prelu_alpha_ != nullptr) epilogue.prelu_alpha = GetArray<float>(kPreluAlpha);
    if (is_float) return absl::OkStatus();
    epilogue.column_terms = GetArray<int32_t>(kColumnTerms);
    epilogue.scales = GetArray<float>(kScales);
    epilogue.biases = GetArray<float>(kBiases);
    return absl::OkStatus();
  }

 private:
  // Float32 accumulators need only the first two arrays.
  enum Array : uint8_t {
    kAccumulatorInit,
    kPreluAlpha,
    kColumnTerms,
    kScales,
    kBiases,
    kArrayCount
  };

  template <typename T>
  T* GetArray(Array array) const {
    return packed_.epilogue_arrays_.data<T>() + (array * packed_.packed_column_count());
  }

  int32_t GetColumnSum(int64_t column) const {
    return packed_.panel_data_->column_sums.data<int32_t>()[column];
  }

  // Fills the packed columns from `column` on for the channels of one group.
  void FillChannels(int64_t first_channel, int64_t column) const {
    if (plan_.compute_type == ComputeType::kInt8) {
      FillInt8Channels(first_channel, column);
    } else {
      FillFloatChannels(first_channel, column);
    }
    if (prelu_alpha_ == nullptr) return;
    const int64_t stride = prelu_alpha_->size() == 1 ? 0 : 1;
    DequantizeToFloat(*prelu_alpha_, first_channel * stride, stride,
                      absl::MakeSpan(GetArray<float>(kPreluAlpha) + column, channel_count_));
  }

  void FillFloatChannels(int64_t first_channel, int64_t column) const {
    const bool is_dynamic_range = plan_.compute_type == ComputeType::kDynamicRange;
    for (int64_t c = 0; is_dynamic_range && c < channel_count_; ++c) {
      GetArray<float>(kScales)[column + c] = weights_.quantization()->scale(first_channel + c);
      GetArray<int32_t>(kColumnTerms)[column + c] = GetColumnSum(column + c);
    }
    if (bias_ == nullptr) return;
    const absl::Span<float> biases(
        GetArray<float>(is_dynamic_range ? kBiases : kAccumulatorInit) + column, channel_count_);
    if (!activations_.is_quantized) {
      DequantizeToFloat(*bias_, first_channel, 1, biases);
      return;
    }
    for (int64_t c = 0; c < channel_count_; ++c) {
      const double scale =
          activations_.GetAccumulatorScale(weights_.quantization()->scale(first_channel + c));
      biases[c] =
          static_cast<float>(static_cast<double>(GetIntegerAt(*bias_, first_channel + c)) * scale);
    }
  }

  void FillInt8Channels(int64_t first_channel, int64_t column) const {
    const int64_t depth =
        plan_.rows.count * plan_.columns.count * packed_.params_.group_input_count;
    const int64_t zero_point = packed_.config().GetPackedZeroPoint(
        activations_.input_type == DataType::kInt8, activations_.input_zero_point);
    for (int64_t channel = first_channel; channel < first_channel + channel_count_;
         ++channel, ++column) {
      const int64_t offset = GetWeightOffset(weights_, channel);
      const int64_t bias = bias_ == nullptr ? 0 : GetIntegerAt(*bias_, channel);
      // Depthwise weights are packed with their offset already added.
      const int64_t weight_sum = GetColumnSum(column) + (plan_.is_depthwise ? 0 : offset * depth);
      GetArray<int32_t>(kAccumulatorInit)[column] =
          static_cast<int32_t>(bias - (zero_point * weight_sum));
      GetArray<int32_t>(kColumnTerms)[column] = static_cast<int32_t>(offset);
      GetArray<float>(kScales)[column] =
          activations_.GetRequantizationScale(weights_.quantization()->scale(channel));
      GetArray<float>(kBiases)[column] =
          kMagicBias + static_cast<float>(activations_.output_zero_point);
    }
  }

  PackedWeights& packed_;
  const Tensor& weights_;
  const Tensor* bias_;
  const Tensor* prelu_alpha_;
  const PackedWeights::Plan& plan_ = packed_.plan();
  const ActivationQuantization& activations_ = packed_.params_.activations;
  const int64_t channel_count_ = packed_.channel_count_;
};

absl::Status PackedWeights::PackEpilogue(const PackingContext& context) {
  return EpilogueParamsPacker(context, *this).Pack();
}

}  // namespace twite::cpu
