#include "kernels/cpu/convolution/winograd.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "interpreter/base/division.h"
#include "interpreter/platform/tuning.h"

namespace twite::cpu {
namespace {

constexpr int64_t kPointCount = kPatchSide * kPatchSide;

// Rounds a size in floats up to an odd number of cache lines, so that the parts of the workspace do
// not compete for the same cache sets.
int64_t PadStride(int64_t floats) { return (CeilDiv(floats, 16) | 1) * 16; }

// Computes one panel of the part of a tile that lies in `task.rows`, by direct convolution.
void ConvolveTileDirectly(const DirectConvolution& direct, DirectConvolution::Task task, Range rows,
                          Range columns, int64_t panel) {
  const int64_t offset = (rows.begin - task.rows.begin) * direct.layout().row_stride;
  task.output += offset * kLaneBytes;
  if (task.epilogue.residual != nullptr) task.epilogue.residual += offset;
  task.rows = rows;
  task.columns = columns;
  task.panels = {panel, panel + 1};
  direct.Run(task);
}

}  // namespace

std::optional<Winograd> Winograd::Create(const Convolution& convolution,
                                         const DirectConvolution& direct) {
  const Convolution::Geometry& geometry = convolution.geometry();
  const auto is_supported = [](const WindowAxis& axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  const Window& window = geometry.window;
  if (!is_supported(window.height) || !is_supported(window.width) || geometry.groups != 1 ||
      geometry.transposed || direct.weights().plan().compute_type != ComputeType::kFloat32 ||
      convolution.operands().input().is_quantized() ||
      convolution.fusion.has_discontinuous_consumer) {
    return std::nullopt;
  }
  const int64_t lane_count = direct.config().lane_count;
  const int64_t input_count = geometry.group_input_channels;
  const int64_t vector_count = CeilDiv(geometry.group_output_channels, lane_count);
  const int64_t tile_count =
      CeilDiv(window.height.output, kTileSide) * CeilDiv(window.width.output, kTileSide);
  const int64_t tile_cycles =
      (input_count * vector_count * tuning::kWinogradProductCycles) +
      ((CeilDiv(input_count, lane_count) + vector_count) * tuning::kWinogradTransformCycles);
  const int64_t weight_cycles = direct.weights().byte_size() < tuning::kMaxSharedWeightBytes
                                    ? tuning::kWinogradCachedWeightCycles
                                    : tuning::kWinogradUncachedWeightCycles;
  const int64_t cycles = (tile_count * tile_cycles) + (input_count * vector_count * weight_cycles) +
                         tuning::kWinogradSetupCycles;
  // Direct convolution has 9 taps, and does two vector multiplications in a cycle.
  const int64_t direct_cycles = window.height.output * window.width.output * input_count *
                                RoundUp(geometry.group_output_channels, lane_count / 2) * 9 / 2 /
                                lane_count;
  if (cycles * 5 > direct_cycles * 4) return std::nullopt;

  Winograd winograd;
  winograd.config_ = &direct.config();
  winograd.microkernels_ = GetWinogradMicrokernels(direct.config());
  winograd.channel_count_ = input_count;
  winograd.padded_channel_count_ = RoundUp(input_count, lane_count);
  winograd.batch_size_ = std::min(
      tile_count, std::clamp(tuning::kWinogradBatchFloats / kPointCount / input_count,
                             tuning::kMinWinogradBatchTiles, tuning::kMaxWinogradBatchTiles));
  const int64_t width = direct.weights().panels().GetWidth(0);
  winograd.input_stride_ = PadStride(winograd.batch_size_ * winograd.padded_channel_count_);
  winograd.product_stride_ = PadStride(winograd.batch_size_ * width);
  winograd.slice_size_ =
      CeilDiv(input_count, CeilDiv(input_count * width, tuning::kWinogradSliceFloats));
  winograd.weight_stride_ = PadStride(winograd.slice_size_ * width);
  return winograd;
}

int64_t Winograd::GetWorkspaceBytes() const {
  return ((kPointCount * (input_stride_ + product_stride_)) + (kPatchSide * weight_stride_)) *
         kLaneBytes;
}

void Winograd::MultiplyPanel(const GemmParams& panel, int64_t tile_count, float* workspace) const {
  float* products = workspace + (kPointCount * input_stride_);
  float* weights = products + (kPointCount * product_stride_);
  const int64_t width = panel.k_inner.b_stride / kLaneBytes;
  const int64_t tap_stride = channel_count_ * width;
  GemmParams params = {.n = static_cast<int>(width),
                       .m_inner = {tile_count, padded_channel_count_ * kLaneBytes, width},
                       .k_inner = {0, kLaneBytes, panel.k_inner.b_stride}};
  for (int64_t first = 0; first < channel_count_; first += slice_size_) {
    params.k_inner.count = std::min(slice_size_, channel_count_ - first);
    const float* taps = reinterpret_cast<const float*>(panel.b) + (first * width);
    // The next slice of each of the nine taps is prefetched, a quarter during each point's GEMM.
    const auto* prefetch_address = reinterpret_cast<const std::byte*>(taps + (slice_size_ * width));
    if (first + slice_size_ >= channel_count_) prefetch_address = panel.prefetch_address;
    constexpr int kPointsPerTap = kPointCount / 9;
    params.prefetch_bytes =
        panel.prefetch_bytes == 0 ? 0 : slice_size_ * panel.k_inner.b_stride / kPointsPerTap;
    for (int point = 0; point < kPointCount; ++point) {
      const int column = point % kPatchSide;
      if (column == 0) {
        microkernels_.transform_weights(taps, tap_stride, params.k_inner.count * width,
                                        point / kPatchSide, weights, weight_stride_);
      }
      float* sums = products + (point * product_stride_);
      params.a = reinterpret_cast<const std::byte*>(workspace + (point * input_stride_) + first);
      params.b = reinterpret_cast<const std::byte*>(weights + (column * weight_stride_));
      params.output = reinterpret_cast<std::byte*>(sums);
      params.epilogue.residual = first == 0 ? nullptr : sums;
      params.prefetch_address = prefetch_address +
                                (point / kPointsPerTap * tap_stride * kLaneBytes) +
                                (point % kPointsPerTap * params.prefetch_bytes);
      config_->microkernel(params);
    }
  }
}

Range Winograd::GetInputRows(const DirectConvolution& direct, Range output_rows) {
  return direct.GetInputRows(
      {output_rows.begin / kTileSide * kTileSide,
       std::min(RoundUp(output_rows.end, kTileSide), direct.layout().height.output)});
}

void Winograd::Run(const DirectConvolution& direct, const DirectConvolution::Task& task) const {
  const DirectConvolution::Layout& layout = direct.layout();
  const PackedWeights& weights = direct.weights();
  const Range panels = DirectConvolution::GetPanelRange(task, weights);
  const int64_t top = task.rows.begin / kTileSide * kTileSide;
  const int64_t tiles_per_row = CeilDiv(layout.width.output, kTileSide);
  const int64_t tile_count = CeilDiv(task.rows.end - top, kTileSide) * tiles_per_row;
  const int64_t batch =
      std::min(batch_size_, RoundUp(CeilDiv(tile_count, CeilDiv(tile_count, batch_size_)), 2));
  const auto* image = reinterpret_cast<const float*>(task.input.data);
  auto* workspace = reinterpret_cast<float*>(task.workspace);
  // Calls `visit(index in the batch, output rows, output columns)` for `count` tiles.
  const auto for_each_tile = [&](int64_t first, int64_t count, auto visit) {
    int64_t x = first % tiles_per_row * kTileSide;
    int64_t y = top + (first / tiles_per_row * kTileSide);
    for (int64_t i = 0; i < count; ++i) {
      visit(i, Range{y, std::min(y + kTileSide, layout.height.output)},
            Range{x, std::min(x + kTileSide, layout.width.output)});
      x += kTileSide;
      if (x < layout.width.output) continue;
      x = 0;
      y += kTileSide;
    }
  };
  std::array<bool, tuning::kMaxWinogradBatchTiles> is_safe = {};
  for (int64_t first = 0; first < tile_count; first += batch) {
    const int64_t count = std::min(batch, tile_count - first);
    for_each_tile(first, count, [&](int64_t i, Range rows, Range columns) {
      const WinogradPatch patch = {
          .row = layout.height.GetInputOrigin(rows.begin) - task.input.begin,
          .column = layout.width.GetInputOrigin(columns.begin),
          .height = task.input.end - task.input.begin,
          .width = layout.width.input,
          .channels = channel_count_,
          .output_rows = rows.size(),
          .output_columns = columns.size()};
      microkernels_.transform_input(image, patch, workspace + (i * padded_channel_count_),
                                    input_stride_);
      is_safe[i] = microkernels_.has_safe_dynamic_range(image, patch);
    });
    for (int64_t index = panels.begin; index < panels.end; ++index) {
      const int64_t channel = weights.panels().GetFirstColumn(index);
      GemmParams panel = {.epilogue = task.epilogue};
      weights.BindPanel(0, index, panel);
      if (panel.epilogue.residual != nullptr) panel.epilogue.residual += channel;
      MultiplyPanel(panel, count, workspace);
      for_each_tile(first, count, [&](int64_t i, Range rows, Range columns) {
        const Range stored = {std::max(rows.begin, task.rows.begin),
                              std::min(rows.end, task.rows.end)};
        const WinogradTile tile = {.offset = ((rows.begin - task.rows.begin) * layout.row_stride) +
                                             (columns.begin * layout.pixel_stride),
                                   .row_stride = layout.row_stride,
                                   .pixel_stride = layout.pixel_stride,
                                   .rows = rows.size(),
                                   .columns = columns.size(),
                                   .store_begin = stored.begin - rows.begin,
                                   .store_end = stored.end - rows.begin};
        const float* products =
            workspace + (kPointCount * input_stride_) + (i * weights.panels().GetWidth(index));
        if (!is_safe[i] || !microkernels_.transform_output(
                               products, product_stride_, panel.n, panel.epilogue, tile,
                               reinterpret_cast<float*>(task.output) + channel)) {
          ConvolveTileDirectly(direct, task, stored, columns, index);
        }
      });
    }
  }
}

}  // namespace twite::cpu
