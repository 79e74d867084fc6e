// CONV_3D in float32. The last axis of its weights is the output channel, so the GEMM micro-kernel
// reads them in place.
#include <cstdint>

#include "interpreter/graph/tiled_kernel.h"
#include "kernels/cpu/backend.h"
#include "kernels/cpu/convolution/packed_weights.h"
#include "kernels/cpu/kernels.h"
#include "kernels/ops/neural/convolution.h"

namespace twite::cpu {
namespace {

class Convolution3DKernel final : public TiledKernel {
 public:
  absl::Status Prepare(Node& node, const CpuBackend& backend) {
    config_ = &backend.GetGemmConfig(GemmType::kF32);
    convolution_ = &node.op<Convolution>();
    TWITE_TRY(CheckFloatInputs(node.inputs));
    const Convolution::Geometry& geometry = convolution_->geometry();
    TWITE_REJECT_UNLESS(geometry.window.width.dilation == 1, "dilation_w_factor is ",
                        geometry.window.width.dilation, "; the SIMD CONV_3D kernel requires 1");

    panels_ = PanelLayout(geometry.group_output_channels, *config_);
    set_tiling(
        {.tile_granularity = geometry.window.width.output * geometry.group_output_channels,
         .cycles_per_element =
             static_cast<float>(geometry.window.tap_count() * geometry.group_input_channels) / 24,
         .shared_bytes = static_cast<int64_t>(node.input(1).byte_size())});
    return absl::OkStatus();
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    const Window& window = convolution_->geometry().window;
    const int64_t channels = convolution_->geometry().group_output_channels;
    for (int64_t pixel = tile.range.begin / channels; pixel < tile.range.end / channels;) {
      const int64_t x = pixel % window.width.output;
      const auto [first, last] = window.width.GetValidTaps(x);
      const int64_t count =
          last - first == window.width.size ? window.width.GetInteriorEnd() - x : 1;
      RunPixels(node, tile, pixel, count);
      pixel += count;
    }
  }

 private:
  // The `count` pixels lie in one row, and the same taps lie within the input for each of them.
  void RunPixels(const Node& node, const OutputTile& tile, int64_t pixel, int64_t count) const {
    const Convolution::Geometry& geometry = convolution_->geometry();
    const int64_t channels = geometry.group_output_channels;
    GemmParams params = {
        .m_inner = {count,
                    geometry.window.width.stride * geometry.group_input_channels * kLaneBytes,
                    channels}};
    const WindowAxis* axes[] = {&geometry.window.width, &geometry.window.height,
                                &geometry.window.depth};
    GemmParams::KLoop* loops[] = {&params.k_inner, &params.k_middle, &params.k_outer};
    int64_t input_stride = geometry.group_input_channels;
    int64_t weight_stride = geometry.tap_stride;
    int64_t input = 0;
    int64_t weight = 0;
    int64_t rest = pixel;
    bool has_taps = true;
    for (int i = 0; i < 3; ++i) {
      const WindowAxis& axis = *axes[i];
      const auto [first, last] = axis.GetValidTaps(rest % axis.output);
      has_taps = has_taps && last > first;
      input += (axis.GetInputOrigin(rest % axis.output) + (first * axis.dilation)) * input_stride;
      weight += first * weight_stride;
      *loops[i] = {last - first, axis.dilation * input_stride * kLaneBytes,
                   weight_stride * kLaneBytes};
      input_stride *= axis.input;
      weight_stride *= axis.size;
      rest /= axis.output;
    }
    params.k_inner = {params.k_inner.count * geometry.group_input_channels, kLaneBytes,
                      channels * kLaneBytes};
    if (!has_taps) params.k_outer.count = input = weight = 0;
    params.a = tile.GetInput(node.input(0), input + (rest * input_stride));
    params.epilogue.clamp = convolution_->clamp();
    const Tensor* bias = convolution_->operands().bias();

    for (int64_t panel = 0; panel < panels_.count(); ++panel) {
      const int64_t column = panels_.GetFirstColumn(panel);
      const int64_t output = (pixel * channels) + column;
      params.n = panels_.GetColumnCount(panel);
      params.b = tile.GetInput(node.input(1), weight + column);
      params.output = tile.output + ((output - tile.range.begin) * kLaneBytes);
      if (bias != nullptr) params.epilogue.accumulator_init = tile.GetInput(*bias, column);

      config_->microkernel(params);
    }
  }

  const Convolution* convolution_ = nullptr;
  const GemmConfig* config_ = nullptr;
  PanelLayout panels_;
};

}  // namespace

StatusOrKernel CreateConvolution3D(Node& node, const CpuBackend& backend) {
  return Create<Convolution3DKernel>(node, backend);
}

}  // namespace twite::cpu
