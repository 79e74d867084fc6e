#include "kernels/cpu/convolution/direct_convolution.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "interpreter/base/division.h"
#include "interpreter/graph/graph.h"
#include "kernels/cpu/non_finite.h"
#include "kernels/microkernels/dwconv/depthwise_f32.h"
#include "kernels/microkernels/dwconv/depthwise_int8.h"

namespace twite::cpu {

absl::Status DirectConvolution::Prepare(const Node& node, const Layout& layout,
                                        PackedWeights::Plan plan) {
  const auto& convolution = node.op<Convolution>();
  const Convolution::Geometry& geometry = convolution.geometry();
  const Tensor& input = convolution.operands().input();
  layout_ = layout;
  input_channel_count_ = geometry.input_channels();
  group_output_count_ = geometry.group_output_channels;
  is_signed_ = input.type() == DataType::kInt8;
  zero_point_ = input.zero_point();
  skips_padding_ = plan.compute_type == ComputeType::kFloat32 && input.type() == DataType::kFloat32;
  may_reassociate_ = layout.height.output == 1 && layout.width.output == 1 &&
                     !input.is_quantized() && !node.graph().PrecedesQuantization(node);
  input_packer_ = InputPacker(input, input_channel_count_, layout.height, layout.width, plan);
  plan.joins_taps = !plan.is_depthwise && geometry.groups == 1 &&
                    (layout.width.dilation == 1 || layout.width.size == 1);
  TWITE_ASSIGN(single_pixel_.weights, PackedWeights::Pack(node, plan));
  for (int64_t x = 0; x < layout.width.output; x += single_pixel_.segments.back().count) {
    single_pixel_.segments.push_back(GetSegment(layout.width, x, layout.width.output));
  }
  // The specialized depthwise micro-kernels win if the channels fill more than 2/3 of their lanes.
  if (plan.is_depthwise &&
      3 * input_channel_count_ > 2 * RoundUp(input_channel_count_, config().lane_count)) {
    if (skips_padding_ && DepthwiseF32Params::Supports(layout.width)) {
      microkernel_ = Microkernel::kDepthwiseF32;
    } else if (DepthwiseInt8Params::Supports(config(), layout.height, layout.width,
                                             weights().part_count())) {
      microkernel_ = Microkernel::kDepthwiseInt8;
    }
    if (microkernel_ != Microkernel::kGemm) return absl::OkStatus();
  }
  plan.pixel_count = ChoosePixelCount(plan, geometry.output_channels());
  return plan.pixel_count == 1 ? absl::OkStatus() : PrepareMultiPixel(node, plan);
}

int32_t DirectConvolution::ChoosePixelCount(const PackedWeights::Plan& plan,
                                            int64_t channel_count) const {
  const WindowAxis& width = layout_.width;
  const int lane_count = config().lane_count;
  if (layout_.pixel_stride != channel_count || weights().needs_row_sums()) return 1;
  if (!plan.is_depthwise) {
    // Computing adjacent pixels together saves work only if their windows overlap.
    if (!plan.joins_taps || width.size <= width.stride) return 1;
    // With channel_count <= lane_count the int8 GEMM is load-bound. Compute two pixels in each row
    // if that grows k by at most 1/3.
    const auto count_k_groups = [&](int64_t tap_count) {
      return CeilDiv(tap_count * input_channel_count_, config().kr);
    };
    const bool pairs_pixels =
        plan.compute_type == ComputeType::kInt8 && config().has_int8_dot_product() &&
        channel_count <= lane_count &&
        3 * count_k_groups(width.size + width.stride) <= 4 * count_k_groups(width.size);
    return std::max(static_cast<int32_t>(lane_count / channel_count), pairs_pixels ? 2 : 1);
  }
  // Choose the smallest count that leaves less than 1/8 of the lanes idle.
  for (int32_t count = 1; count <= lane_count && width.stride == 1; count *= 2) {
    if (8 * channel_count * count > 7 * RoundUp(count * channel_count, lane_count)) return count;
  }
  return 1;
}

absl::Status DirectConvolution::PrepareMultiPixel(const Node& node,
                                                  const PackedWeights::Plan& plan) {
  remainder_.weights = single_pixel_.weights;
  for (OutputSegment segment : single_pixel_.segments) {
    if (const int64_t count = segment.count / plan.pixel_count;
        count > 0 && segment.taps.size() == layout_.width.size) {
      multi_pixel_.segments.push_back({segment.first, count, segment.taps});
      segment.first += count * plan.pixel_count;
      segment.count -= count * plan.pixel_count;
    }
    if (segment.count > 0) remainder_.segments.push_back(segment);
  }
  if (multi_pixel_.segments.empty()) return absl::OkStatus();
  TWITE_ASSIGN(multi_pixel_.weights, PackedWeights::Pack(node, plan));
  return absl::OkStatus();
}

DirectConvolution::OutputSegment DirectConvolution::GetSegment(const WindowAxis& axis,
                                                               int64_t position,
                                                               int64_t end) const {
  if (!skips_padding_ || axis.is_identity()) return {position, end - position, {0, axis.size}};
  const auto taps = axis.GetValidTaps(position);
  int64_t next = position + 1;
  if (taps.second - taps.first == axis.size) next = std::min(end, axis.GetInteriorEnd());
  while (next < end && axis.GetValidTaps(next) == taps) ++next;
  return {position, next - position, {taps.first, taps.second}};
}

bool DirectConvolution::ReadsInPlace(Range output_rows) const {
  const WindowAxis& height = layout_.height;
  return skips_padding_ || microkernel_ == Microkernel::kDepthwiseInt8 ||
         (input_packer_.has_native_format() && layout_.width.padding_before <= 0 &&
          layout_.width.padding_after() == 0 && height.GetInputOrigin(output_rows.begin) >= 0 &&
          height.GetInputOrigin(output_rows.end - 1) + height.effective_kernel_size() <=
              height.input);
}

int64_t DirectConvolution::CountCacheableCalls() const {
  if (microkernel_ != Microkernel::kGemm || multi_pixel_.weights != nullptr ||
      weights().needs_row_sums()) {
    return 0;
  }
  int64_t row_segment_count = 0;
  for (int64_t y = 0; y < layout_.height.output; ++row_segment_count) {
    y += GetSegment(layout_.height, y, layout_.height.output).count;
  }
  return row_segment_count * std::ssize(single_pixel_.segments) * weights().group_count() *
         weights().panels().count();
}

Range DirectConvolution::GetInputRows(Range output_rows) const {
  const WindowAxis& height = layout_.height;
  return {std::clamp<int64_t>(height.GetInputOrigin(output_rows.begin), 0, height.input),
          std::clamp<int64_t>(
              height.GetInputOrigin(output_rows.end - 1) + height.effective_kernel_size(), 0,
              height.input)};
}

int64_t DirectConvolution::GetWorkspaceBytes(int64_t output_row_count) const {
  if (skips_padding_ || microkernel_ == Microkernel::kDepthwiseInt8) return 0;
  // The workspace holds a row term and a row scale for each pixel, and then the packed input.
  const int64_t per_pixel_bytes =
      Memory::Align(2 * output_row_count * layout_.width.output * kLaneBytes);
  return per_pixel_bytes + (ReadsInPlace({0, layout_.height.output})
                                ? 0
                                : input_packer_.GetPackedBytes(output_row_count));
}

DirectConvolution::InputView DirectConvolution::PrepareInput(const Task& task,
                                                             GemmParams& params) const {
  const WindowAxis& height = layout_.height;
  const WindowAxis& width = layout_.width;
  const int64_t pixel_stride = input_packer_.pixel_stride();
  if (ReadsInPlace(task.rows)) {
    params.a_is_signed = is_signed_;
    const int64_t row_stride = width.input * pixel_stride;
    const int64_t top = height.GetInputOrigin(task.rows.begin) - task.input.begin;
    return {task.input.data, (top * row_stride) - (width.padding_before * pixel_stride),
            pixel_stride, height.stride * row_stride, height.dilation * row_stride};
  }
  const int64_t pixel_count = task.rows.size() * width.output;
  auto* terms = reinterpret_cast<int32_t*>(task.workspace);
  auto* scales = reinterpret_cast<float*>(terms + pixel_count);
  std::byte* packed = task.workspace + Memory::Align(2 * pixel_count * kLaneBytes);
  InputView view = {packed, 0, pixel_stride, input_packer_.output_row_stride(),
                    input_packer_.tap_row_stride()};
  if (weights().plan().compute_type != ComputeType::kDynamicRange) {
    input_packer_.Pack(task.input, task.rows.begin, task.rows.size(), packed);
    return view;
  }
  const auto set_quantization = [&](const DynamicQuantizationParams& quantization, int64_t first,
                                    int64_t count) {
    std::fill_n(terms + first, count, -config().GetPackedZeroPoint(false, quantization.zero_point));
    std::fill_n(scales + first, count, quantization.scale);
    view.has_non_finite |= quantization.has_non_finite;
  };
  if (height.is_identity() && width.is_identity()) {
    // No window spans two pixels, so each pixel has its own quantization parameters.
    const auto* values = reinterpret_cast<const float*>(task.input.data);
    for (int64_t i = 0; i < pixel_count; ++i, values += input_channel_count_) {
      const auto quantization = ComputeDynamicQuantizationParams(values, input_channel_count_);
      config().quantize_input(quantization, values, input_channel_count_,
                              packed + (i * pixel_stride));
      set_quantization(quantization, i, 1);
    }
  } else {
    input_packer_.Pack(task.input, task.rows.begin, task.rows.size(), packed);
    set_quantization(task.input.quantization, 0, pixel_count);
  }
  params.epilogue.row_scales = scales;
  if (config().input_format != InputFormat::kCenteredInt16) params.epilogue.row_terms = terms;
  return view;
}

void DirectConvolution::Run(const Task& task) const {
  if (task.cache != nullptr) task.cache->task = task;
  GemmParams params = {.may_reassociate = may_reassociate_, .epilogue = task.epilogue};
  const InputView input = PrepareInput(task, params);
  // Multi-pixel weights have zeros for the inputs of the other pixels, and 0 * infinity is NaN.
  const auto would_spread_nan = [&] {
    const int64_t count =
        (task.input.end - task.input.begin) * layout_.width.input * input_channel_count_;
    return skips_padding_ && !weights().plan().is_depthwise &&
           HasNonFinite(absl::MakeSpan(reinterpret_cast<const float*>(task.input.data), count));
  };
  if (multi_pixel_.weights == nullptr || task.columns.size() > 0 || would_spread_nan()) {
    RunVariant(single_pixel_, task, input, params);
  } else {
    RunVariant(multi_pixel_, task, input, params);
    RunVariant(remainder_, task, input, params);
  }
  if (input.has_non_finite) RecomputeNonFinite(task);
}

void DirectConvolution::RunCachedGemmCalls(const CachedGemmCalls& cache) const {
  GemmParams unused;
  const InputView input = PrepareInput(cache.task, unused);
  const auto microkernel = config().microkernel;
  for (const GemmParams& params : cache.calls) microkernel(params);
  if (input.has_non_finite) RecomputeNonFinite(cache.task);
}

void DirectConvolution::SetTileOffsets(const PackedWeights& weights, const OutputSegment& rows,
                                       const OutputSegment& columns, const InputView& input,
                                       GemmParams& params) const {
  const PackedWeights::Plan& plan = weights.plan();
  const int64_t pixel_stride = layout_.width.stride * input.pixel_stride;
  const GemmParams::MLoop row_loop = {rows.count, input.output_row_stride, layout_.row_stride};
  const bool is_one_column = columns.count == 1;
  params.m_outer = is_one_column ? GemmParams::MLoop() : row_loop;
  params.m_inner = is_one_column ? row_loop
                                 : GemmParams::MLoop{columns.count, plan.pixel_count * pixel_stride,
                                                     plan.pixel_count * layout_.pixel_stride};
  GemmParams::KLoop& y = plan.is_depthwise ? params.k_middle : params.k_outer;
  GemmParams::KLoop& x = plan.is_depthwise || plan.joins_taps ? params.k_inner : params.k_middle;
  const int64_t tap_stride = layout_.width.dilation * input.pixel_stride;
  y.a_stride = input.tap_row_stride;
  x.a_stride = tap_stride;
  int64_t a_offset =
      input.origin + (rows.first * input.output_row_stride) + (columns.first * pixel_stride);
  if (skips_padding_) {
    const int64_t k_per_tap = plan.joins_taps ? input_channel_count_ : 1;
    a_offset += (rows.taps.begin * y.a_stride) + (columns.taps.begin * tap_stride);
    params.b += (rows.taps.begin * y.b_stride) + (columns.taps.begin * k_per_tap * x.b_stride);
    y.count = rows.taps.size();
    x.count -= (layout_.width.size - columns.taps.size()) * k_per_tap;
    if (y.count <= 0 || x.count <= 0) params.k_outer.count = a_offset = 0;
  }
  params.a += a_offset;
  const int64_t output_offset =
      (rows.first * layout_.row_stride) + (columns.first * layout_.pixel_stride);
  params.output += output_offset * params.epilogue.output_element_size();
  if (params.epilogue.residual != nullptr) params.epilogue.residual += output_offset;
}

void DirectConvolution::RunVariant(const Variant& variant, const Task& task, const InputView& input,
                                   GemmParams& params) const {
  const PackedWeights& weights = *variant.weights;
  const Range panels = GetPanelRange(task, weights);
  // The size of one channel of A, where each column has its own.
  const int64_t column_bytes = !weights.plan().is_depthwise                  ? 0
                               : microkernel_ == Microkernel::kDepthwiseInt8 ? 1
                                                                             : kLaneBytes;
  for (int64_t group = 0; group < weights.group_count(); ++group) {
    const std::byte* a =
        input.data + (group == 0 ? 0 : group * input.pixel_stride / weights.group_count());
    if (weights.needs_row_sums()) {
      GemmParams sums = {.a_is_signed = params.a_is_signed, .a = a, .output = task.workspace};
      weights.BindOnes(sums);
      SetTileOffsets(weights, {0, task.rows.size()}, variant.segments[0], input, sums);
      sums.m_inner.output_stride = 1;
      sums.m_outer.output_stride = sums.m_inner.count;
      config().microkernel(sums);
      params.epilogue.row_terms = reinterpret_cast<const int32_t*>(task.workspace);
    }
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      const int64_t column = (group * group_output_count_) + weights.panels().GetFirstColumn(panel);
      weights.BindPanel(group, panel, params);
      params.a = a + (column * column_bytes);
      params.output = task.output + (column * task.epilogue.output_element_size());
      if (task.epilogue.residual != nullptr)
        params.epilogue.residual = task.epilogue.residual + column;
      switch (microkernel_) {
        case Microkernel::kGemm:
          RunGemmPanel(variant, task, input, params);
          break;
        case Microkernel::kDepthwiseF32:
          RunDepthwiseF32Panel(task, input, params);
          break;
        case Microkernel::kDepthwiseInt8:
          RunDepthwiseInt8(config(), {.height = &layout_.height,
                                      .width = &layout_.width,
                                      .channel_count = input_channel_count_,
                                      .is_signed = is_signed_,
                                      .zero_point = zero_point_,
                                      .input_rows = {task.input.begin, task.input.end},
                                      .output_rows = task.rows,
                                      .panel = &params});
          break;
      }
    }
  }
}

void DirectConvolution::RunGemmPanel(const Variant& variant, const Task& task,
                                     const InputView& input, GemmParams& params) const {
  // These are the members that SetTileOffsets advances. Copying all of `params` instead would show
  // in the time of small layers.
  const auto tie_offsets = [&] {
    return std::tie(params.a, params.b, params.output, params.epilogue.residual,
                    params.k_outer.count, params.k_middle.count, params.k_inner.count);
  };
  const auto initial =
      std::apply([](auto... values) { return std::tuple(values...); }, tie_offsets());
  const auto microkernel = config().microkernel;
  for (int64_t y = task.rows.begin; y < task.rows.end;) {
    OutputSegment rows = GetSegment(layout_.height, y, task.rows.end);
    y += rows.count;
    rows.first -= task.rows.begin;
    for (OutputSegment columns : variant.segments) {
      if (task.columns.size() > 0) {
        const int64_t end = std::min(columns.first + columns.count, task.columns.end);
        columns.first = std::max(columns.first, task.columns.begin);
        columns.count = end - columns.first;
        if (columns.count <= 0) continue;
      }
      SetTileOffsets(*variant.weights, rows, columns, input, params);
      microkernel(params);
      if (task.cache != nullptr) task.cache->calls.push_back(params);
      tie_offsets() = initial;
    }
  }
}

void DirectConvolution::RunDepthwiseF32Panel(const Task& task, const InputView& input,
                                             GemmParams& params) const {
  for (int64_t y = task.rows.begin; y < task.rows.end;) {
    const OutputSegment rows = GetSegment(layout_.height, y, task.rows.end);
    const int64_t input_row =
        rows.taps.size() == 0 ? 0
                              : layout_.height.GetInputOrigin(y) +
                                    (rows.taps.begin * layout_.height.dilation) - task.input.begin;
    RunDepthwiseF32(config(), {.input = reinterpret_cast<const float*>(params.a) +
                                        (input_row * layout_.width.input * input_channel_count_),
                               .tap_row_count = rows.taps.size(),
                               .tap_row_stride = input.tap_row_stride / kLaneBytes,
                               .output_row_count = rows.count,
                               .input_row_stride = input.output_row_stride / kLaneBytes,
                               .width = &layout_.width,
                               .channel_count = input_channel_count_,
                               .weights = reinterpret_cast<const float*>(
                                   params.b + (rows.taps.begin * params.k_middle.b_stride)),
                               .column_count = params.n,
                               .output = reinterpret_cast<float*>(params.output),
                               .epilogue = &params.epilogue});
    y += rows.count;
    params.output += rows.count * layout_.row_stride * kLaneBytes;
    if (params.epilogue.residual != nullptr)
      params.epilogue.residual += rows.count * layout_.row_stride;
  }
}

void DirectConvolution::RecomputeNonFinite(const Task& task) const {
  const Range panels = GetPanelRange(task, weights());
  for (int64_t y = task.rows.begin; y < task.rows.end; ++y) {
    for (int64_t x = 0; x < layout_.width.output; ++x) {
      for (int64_t group = 0; group < weights().group_count(); ++group) {
        for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
          RecomputeNonFinitePixel(task, y, x, group, panel);
        }
      }
    }
  }
}

void DirectConvolution::RecomputeNonFinitePixel(const Task& task, int64_t y, int64_t x,
                                                int64_t group, int64_t panel) const {
  GemmParams params = {.epilogue = task.epilogue};
  weights().BindPanel(group, panel, params);
  Epilogue& epilogue = params.epilogue;
  const int64_t offset = ((y - task.rows.begin) * layout_.row_stride) + (x * layout_.pixel_stride) +
                         (group * group_output_count_) + weights().panels().GetFirstColumn(panel);
  const absl::Span<float> sums(reinterpret_cast<float*>(task.output) + offset, params.n);
  const int64_t group_input_count = input_channel_count_ / weights().group_count();
  const Window window = {.height = layout_.height, .width = layout_.width};
  bool is_affected = false;
  window.ForEachTap((y * window.width.output) + x, [&](int64_t tap, int64_t input_pixel) {
    const int64_t pixel = input_pixel - (task.input.begin * window.width.input);
    const absl::Span<const float> values(reinterpret_cast<const float*>(task.input.data) +
                                             (pixel * input_channel_count_) +
                                             (group * group_input_count),
                                         group_input_count);
    if (!HasNonFinite(values)) return;
    if (!std::exchange(is_affected, true)) std::copy_n(epilogue.biases, sums.size(), sums.data());
    const auto get_weight = [&](int64_t column, int64_t input) {
      return epilogue.scales[column] *
             static_cast<float>(weights().GetWeight(group, panel, column, tap / window.width.size,
                                                    tap % window.width.size, input));
    };
    AddNonFiniteProducts(values, get_weight, sums);
  });
  if (!is_affected) return;
  if (epilogue.residual != nullptr) epilogue.residual += offset;
  ApplyFloatEpilogue(epilogue, sums);
}

}  // namespace twite::cpu
