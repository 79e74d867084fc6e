// Packs a convolution's weights into the panels that the GEMM micro-kernels read.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/common/checks.h"
#include "kernels/common/quantization.h"
#include "kernels/cpu/convolution/packed_weights.h"
#include "kernels/microkernels/copy/copy.h"
#include "kernels/microkernels/elementwise/elementwise.h"

namespace twite::cpu {

class WeightPacker {
 public:
  WeightPacker(const PackingContext& context, const PackedWeights& layout,
               PackedWeights::PanelData& result)
      : context_(context),
        weights_(*context.GetConstant(PackedWeights::kWeights)),
        layout_(layout),
        result_(result) {}

  absl::Status Pack() {
    const Shape shape = {layout_.packed_column_count(), layout_.k_group_count(),
                         layout_.group_bytes_};
    TWITE_ASSIGN(result_.weights, context_.AllocateWeights(shape.NumElements()));
    if (!is_float_) {
      TWITE_TRY(result_.column_sums.Reserve(layout_.packed_column_count() * sizeof(int32_t)));
    }
    return plan_.is_depthwise ? PackDepthwise() : PackGemm();
  }

 private:
  std::byte* GetPanel(int64_t packed_column) const {
    return result_.weights.data() + layout_.GetByteOffset(packed_column);
  }

  // Returns the index in the model's filter of a packed tap.
  int64_t GetTapIndex(int64_t row, int64_t column) const {
    return ((plan_.rows.first + (row * plan_.rows.stride)) * params_.window_width) +
           plan_.columns.first + (column * plan_.columns.stride);
  }

  // Converts `count` consecutive weights to float32 or int8, whichever the micro-kernel multiplies.
  void ReadWeights(int64_t index, int64_t count, std::byte* to) const {
    const absl::Span<float> floats(reinterpret_cast<float*>(to), count);
    if (!is_float_) {
      FlipSignBits(weights_.data<uint8_t>() + index, count,
                   weights_.type() == DataType::kUInt8 ? 0x80 : 0, reinterpret_cast<uint8_t*>(to));
    } else if (weights_.type() == DataType::kFloat32) {
      std::memcpy(to, weights_.data<float>() + index, count * sizeof(float));
    } else if (params_.activations.is_quantized) {
      DequantizeToFloat(weights_, index, 1, floats);
    } else {
      DequantizeWeightsToFloat(weights_, index, floats);
    }
  }

  // The reference kernel rounds a quantized layer's multiplier to fixed point. Returns the factor
  // that gives a channel's float weights the same rounding.
  double GetMultiplierCorrection(int64_t channel) const {
    const ActivationQuantization& activations = params_.activations;
    if (!activations.is_quantized) return 1;
    const float scale = weights_.quantization()->scale(channel);
    return activations.GetAccumulatorScale(scale) / activations.input_scale / scale;
  }

  void ApplyMultiplierCorrection(int64_t channel, std::byte* weights, int64_t count) const {
    if (!is_float_ || !params_.activations.is_quantized) return;
    const double correction = GetMultiplierCorrection(channel);
    for (float& weight : absl::MakeSpan(reinterpret_cast<float*>(weights), count)) {
      weight = static_cast<float>(weight * correction);
    }
  }

  // Writes the weights of one column in the order of k. `to` must be zeroed.
  void GatherColumn(int64_t group, int64_t column, std::byte* to) const {
    const int64_t run_bytes = layout_.run_length_ * layout_.group_bytes_;
    const int64_t tap_bytes =
        plan_.joins_taps ? params_.group_input_count * element_size_ : run_bytes;
    const int64_t channel = (group * channel_count_) + (column % channel_count_);
    // The filter of a row's later pixels is shifted along the input.
    const int64_t tap_shift = column / channel_count_ * params_.window_stride;
    const bool is_row_contiguous = plan_.joins_taps && plan_.columns.stride == 1 &&
                                   params_.tap_stride == params_.group_input_count;
    const int64_t taps_per_copy = is_row_contiguous ? plan_.columns.count : 1;
    const int64_t count = taps_per_copy * params_.group_input_count;
    ElementwiseParams dequantization;
    if (dequantize_ != nullptr) {
      dequantization.values[0] = static_cast<float>(weights_.quantization()->scale(channel) *
                                                    GetMultiplierCorrection(channel));
    }
    for (int64_t row = 0; row < plan_.rows.count; ++row, to += layout_.run_count_ * run_bytes) {
      for (int64_t tap = 0; tap < plan_.columns.count; tap += taps_per_copy) {
        const int64_t index =
            (channel * params_.output_stride) + (GetTapIndex(row, tap) * params_.tap_stride);
        std::byte* destination = to + ((tap + tap_shift) * tap_bytes);
        if (dequantize_ != nullptr) {
          RunUnaryMicrokernel(dequantize_, dequantization, weights_.data() + index, destination,
                              count);
          continue;
        }
        ReadWeights(index, count, destination);
        ApplyMultiplierCorrection(channel, destination, count);
      }
    }
  }

  // Whether the model stores each column as GatherColumn would write it.
  bool IsStoredInOrder() const {
    return StorageType(weights_.type()) == (is_float_ ? DataType::kFloat32 : DataType::kInt8) &&
           plan_.pixel_count == 1 && plan_.columns.stride == 1 && plan_.rows.stride == 1 &&
           params_.input_stride == 1 &&
           params_.output_stride == layout_.k_group_count() * config_.kr;
  }

  absl::Status PackGemm() {
    const PanelLayout& panels = layout_.panels_;
    const int64_t k_group_count = layout_.k_group_count();
    const int64_t column_bytes = k_group_count * layout_.group_bytes_;
    const ThreadPool& threads = context_.threads();
    const bool is_in_order = IsStoredInOrder();
    const int64_t buffer_bytes = is_in_order ? 0 : panels.GetWidth(0) * column_bytes;
    TWITE_ASSIGN(const Memory buffers, Memory::Allocate(buffer_bytes * threads.size()));
    // The product of a row of ones with a panel is the sum of each column.
    TWITE_ASSIGN(const Memory ones,
                 Memory::Allocate(is_float_ ? 0 : k_group_count * config_.input_group_bytes()));
    std::fill_n(ones.data<uint16_t>(), ones.size() / sizeof(uint16_t),
                config_.input_element_size() == 1 ? 0x0101 : 1);
    const auto pack_panel = [&](int64_t group, int64_t panel, std::byte* buffer) {
      const int64_t first = panels.GetFirstColumn(panel);
      const int column_count = panels.GetColumnCount(panel);
      for (int column = 0; !is_in_order && column < column_count; ++column) {
        if (plan_.pixel_count > 1) std::memset(buffer + (column * column_bytes), 0, column_bytes);
        GatherColumn(group, first + column, buffer + (column * column_bytes));
      }
      const int64_t packed_column = layout_.GetPackedColumn(group, panel);
      config_.pack_weights(
          is_in_order ? weights_.data() + (((group * channel_count_) + first) * column_bytes)
                      : buffer,
          column_count, k_group_count, panels.GetWidth(panel), GetPanel(packed_column));
      if (is_float_) return;
      config_.microkernel({.n = column_count,
                           .a = ones.data(),
                           .b = GetPanel(packed_column),
                           .output = result_.column_sums.data() + (packed_column * sizeof(int32_t)),
                           .k_inner = {k_group_count, config_.input_group_bytes(),
                                       panels.GetWidth(panel) * layout_.group_bytes_},
                           .epilogue = {.output = Epilogue::Output::kAccumulator}});
    };
    threads.ParallelFor(layout_.group_count_ * panels.count(), panels.GetWidth(0) * k_group_count,
                        [&](int64_t begin, int64_t end, int thread) {
                          for (int64_t i = begin; i < end; ++i) {
                            pack_panel(i / panels.count(), i % panels.count(),
                                       buffers.data() + (thread * buffer_bytes));
                          }
                        });
    return is_float_ || !HasWeightOffsets(weights_) ? absl::OkStatus() : PackOnes();
  }

  // Packs a column with a weight of 1 for each input, and 0 for the padding at the end of each run.
  absl::Status PackOnes() {
    const int64_t run_bytes = layout_.run_length_ * layout_.group_bytes_;
    TWITE_ASSIGN(result_.ones, Memory::Allocate(layout_.k_group_count() * layout_.group_bytes_));
    for (size_t offset = 0; offset < result_.ones.size(); offset += run_bytes) {
      std::memset(result_.ones.data() + offset, 1,
                  params_.group_input_count * plan_.columns.count / layout_.run_count_);
    }
    return absl::OkStatus();
  }

  absl::Status PackDepthwise() {
    const PanelLayout& panels = layout_.panels_;
    const int64_t column_count = channel_count_ * plan_.pixel_count;
    TWITE_ASSIGN(const Memory tap_weights, Memory::Allocate(column_count * element_size_));
    TWITE_ASSIGN(const Memory converted, Memory::Allocate(weights_.size() * element_size_));
    ReadWeights(0, weights_.size(), converted.data());
    for (int64_t tap = 0; tap < plan_.rows.count * plan_.columns.count; ++tap) {
      for (int64_t column = 0; column < column_count; column += channel_count_) {
        std::byte* pixel = tap_weights.data() + (column * element_size_);
        CopyStrided2D({}, {channel_count_, 1, params_.output_stride}, element_size_,
                      converted.data() + (tap * params_.tap_stride * element_size_), pixel);
        for (int64_t c = 0; is_float_ && params_.activations.is_quantized && c < channel_count_;
             ++c)
          ApplyMultiplierCorrection(c, pixel + (c * element_size_), 1);
      }
      const int64_t row = tap / plan_.columns.count;
      const int64_t k_group = (row / config_.kr * layout_.run_count_) + (tap % plan_.columns.count);
      for (int64_t panel = 0; panel < panels.count(); ++panel) {
        const int64_t first = panels.GetFirstColumn(panel);
        const int64_t k_stride = panels.GetWidth(panel) * layout_.group_bytes_;
        std::byte* to = GetPanel(first) + (k_group * k_stride);
        if (is_float_) {
          std::memcpy(to, tap_weights.data<float>() + first,
                      panels.GetColumnCount(panel) * element_size_);
        } else {
          TWITE_TRY(ScatterInt8Tap(tap_weights.data<int8_t>(), first, panels.GetColumnCount(panel),
                                   reinterpret_cast<int8_t*>(to) + (row % config_.kr),
                                   layout_.tap_row_count_ * layout_.run_count_ * k_stride));
        }
      }
    }
    return absl::OkStatus();
  }

  // Writes one tap of `count` depthwise columns, kr bytes apart, and adds it to the column sums.
  absl::Status ScatterInt8Tap(const int8_t* tap_weights, int64_t first, int64_t count, int8_t* to,
                              int64_t part_stride) const {
    auto* sums = result_.column_sums.data<int32_t>();
    const bool has_parts = layout_.part_count_ > 1;
    const int kr = config_.kr;
    for (int64_t column = first; column < first + count; ++column, to += kr) {
      const int32_t weight = tap_weights[column] +
                             (has_parts ? GetWeightOffset(weights_, column % channel_count_) : 0);
      sums[column] += weight;
      *to = static_cast<int8_t>(std::clamp(weight, INT8_MIN, INT8_MAX));
      if (!has_parts) continue;
      TWITE_REJECT_UNLESS(std::in_range<int8_t>(weight - *to), "a weight minus its zero point is ",
                          weight, "; the depthwise micro-kernel supports -256 to 254");
      to[part_stride] = static_cast<int8_t>(weight - *to);
    }
    return absl::OkStatus();
  }

  const PackingContext& context_;
  const Tensor& weights_;
  const PackedWeights& layout_;
  PackedWeights::PanelData& result_;
  const PackedWeights::Params& params_ = layout_.params_;
  const PackedWeights::Plan& plan_ = layout_.plan();
  const GemmConfig& config_ = layout_.config();
  const bool is_float_ = config_.is_float();
  const int64_t element_size_ = is_float_ ? sizeof(float) : 1;
  const int64_t channel_count_ = layout_.channel_count_;
  // A vectorized conversion for the usual int8 weights, where they are multiplied as floats.
  const ElementwiseMicrokernel dequantize_ =
      is_float_ && IsSymmetricPerChannelInt8(weights_,
                                             params_.input_stride == 1 ? 0 : weights_.rank() - 1)
          ? FindElementwiseMicrokernel(ElementwiseOpcode::kToFloat, DataType::kInt8)
          : nullptr;
};

absl::Status PackedWeights::PackPanels(const Params& params, const PackingContext& context,
                                       PanelData& panel_data) {
  PackedWeights layout;
  layout.ComputeLayout(params, *context.GetConstant(kWeights));
  return WeightPacker(context, layout, panel_data).Pack();
}

}  // namespace twite::cpu
