#include "kernels/cpu/convolution/packed_weights.h"

#include "interpreter/base/division.h"
#include "interpreter/platform/tuning.h"

namespace twite::cpu {

PanelLayout::PanelLayout(int64_t column_count, const GemmConfig& config)
    : column_count_(column_count), padded_column_count_(RoundUp(column_count, config.lane_count)) {
  count_ = CeilDiv(padded_column_count_, config.nr);
  width_ = RoundUp(CeilDiv(padded_column_count_, count_), config.lane_count);
}

void PackedWeights::ComputeLayout(const Params& params, const Tensor& weights) {
  const Plan& plan = params.plan;
  const int kr = plan.config->kr;
  params_ = params;
  channel_count_ = plan.is_depthwise ? params.group_count : params.group_output_count;
  panels_ = PanelLayout(channel_count_ * plan.pixel_count, config());
  group_bytes_ = config().weight_group_bytes();
  if (plan.is_depthwise) {
    tap_row_count_ = CeilDiv(plan.rows.count, kr);
    run_count_ = plan.columns.count;
    part_count_ = !config().is_float() && HasWeightOffsets(weights) ? 2 : 1;
    return;
  }
  const int64_t tap_count = plan.columns.count + ((plan.pixel_count - 1) * params.window_stride);
  group_count_ = params.group_count;
  tap_row_count_ = plan.rows.count;
  run_count_ = plan.joins_taps ? 1 : tap_count;
  run_length_ = CeilDiv(params.group_input_count * (tap_count / run_count_), kr);
}

absl::StatusOr<std::shared_ptr<const PackedWeights>> PackedWeights::Pack(const Node& node,
                                                                         const Plan& plan) {
  const auto& convolution = node.op<Convolution>();
  const Convolution::Geometry& geometry = convolution.geometry();
  const Params params = {.plan = plan,
                         .group_count = geometry.groups,
                         .group_input_count = geometry.group_input_channels,
                         .group_output_count = geometry.group_output_channels,
                         .output_stride = geometry.output_stride,
                         .tap_stride = geometry.tap_stride,
                         .input_stride = geometry.input_stride,
                         .window_width = static_cast<int32_t>(geometry.window.width.size),
                         .activations = ActivationQuantization::FromNode(node),
                         .window_stride = geometry.window.width.stride};
  const int inputs[] = {Convolution::kWeightsInput, convolution.bias_input(),
                        convolution.fusion.prelu_alpha_input};
  return PackingContext(node, inputs).PackOnce<PackedWeights>(params, PackAll);
}

absl::Status PackedWeights::PackAll(const Params& params, const PackingContext& context,
                                    PackedWeights& packed) {
  packed.ComputeLayout(params, *context.GetConstant(kWeights));
  // Only float weights absorb the activations' scales. Integer weights are packed without them, so
  // that nodes with different scales share one copy.
  Params panel_params = params;
  if (!packed.config().is_float()) panel_params.activations = {};
  TWITE_ASSIGN(packed.panel_data_,
               context.GetPrefix(kWeights + 1).PackOnce<PanelData>(panel_params, PackPanels));
  return packed.PackEpilogue(context);
}

int8_t PackedWeights::GetWeight(int64_t group, int64_t panel, int64_t column, int64_t tap_row,
                                int64_t tap_column, int64_t input) const {
  const int64_t run = (tap_row * run_count_) + (plan().joins_taps ? 0 : tap_column);
  const int64_t k = (plan().joins_taps ? tap_column * params_.group_input_count : 0) + input;
  const int64_t k_group = (run * run_length_) + (k / group_bytes_);
  const std::byte* weights =
      panel_data_->weights.data() + GetByteOffset(GetPackedColumn(group, panel));
  return static_cast<int8_t>(
      weights[(((k_group * panels_.GetWidth(panel)) + column) * group_bytes_) +
              (k % group_bytes_)]);
}

void PackedWeights::SetKLoops(int64_t width, GemmParams& params) const {
  const int64_t stride = width * group_bytes_;
  const auto set = [](GemmParams::KLoop& loop, int64_t count, int64_t b_stride) {
    loop.count = count;
    loop.b_stride = b_stride;
  };
  if (plan().is_depthwise) {
    set(params.k_outer, part_count_, tap_row_count_ * run_count_ * stride);
    set(params.k_middle, tap_row_count_, run_count_ * stride);
    set(params.k_inner, run_count_, stride);
  } else {
    set(params.k_outer, tap_row_count_, run_count_ * run_length_ * stride);
    set(params.k_middle, run_count_, run_length_ * stride);
    set(params.k_inner, run_length_, stride);
  }
}

void PackedWeights::BindPanel(int64_t group, int64_t panel, GemmParams& params) const {
  const int64_t packed_column = GetPackedColumn(group, panel);
  const std::byte* weights = panel_data_->weights.data();
  params.n = panels_.GetColumnCount(panel);
  params.b = weights + GetByteOffset(packed_column);
  SetKLoops(panels_.GetWidth(panel), params);
  const int64_t panel_bytes = GetByteOffset(panels_.GetWidth(panel));
  params.prefetch_address = params.b + panel_bytes;
  params.prefetch_bytes =
      byte_size() < tuning::kMinPrefetchedWeightBytes
          ? 0
          : std::min<int64_t>(panel_bytes, weights + byte_size() - params.prefetch_address);
  Epilogue& epilogue = params.epilogue;
  epilogue.accumulator_init = epilogue_.accumulator_init;
  epilogue.column_terms = epilogue_.column_terms;
  epilogue.scales = epilogue_.scales;
  epilogue.biases = epilogue_.biases;
  epilogue.prelu_alpha = epilogue_.prelu_alpha;
  epilogue.SkipColumns(packed_column);
}

void PackedWeights::BindOnes(GemmParams& params) const {
  params.n = 1;
  params.b = panel_data_->ones.data();
  // Only the first column is stored in the output, so the others may overlap the following groups.
  SetKLoops(/*width=*/1, params);
  params.prefetch_bytes = 0;
  params.epilogue = {.output = Epilogue::Output::kAccumulator};
}

}  // namespace twite::cpu
