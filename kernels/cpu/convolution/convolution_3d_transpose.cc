// CONV_3D_TRANSPOSE in float32. Each tap is a GEMM that adds a row of the input to every stride-th
// pixel of a row of the output.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "interpreter/base/division.h"
#include "interpreter/graph/tiled_kernel.h"
#include "kernels/cpu/backend.h"
#include "kernels/cpu/conversion.h"
#include "kernels/cpu/convolution/packed_weights.h"
#include "kernels/cpu/kernels.h"
#include "kernels/microkernels/copy/copy.h"
#include "kernels/ops/neural/convolution.h"

namespace twite::cpu {
namespace {

// Returns the input position that `tap` adds to the output at `position`, if there is one.
std::optional<int64_t> FindInputPosition(const WindowAxis& axis, int64_t position, int64_t tap) {
  const int64_t origin = position + axis.padding_before - (tap * axis.dilation);
  if (origin < 0 || origin % axis.stride != 0 || origin / axis.stride >= axis.output)
    return std::nullopt;
  return origin / axis.stride;
}

class Convolution3DTransposeKernel final : public TiledKernel {
 public:
  absl::Status Prepare(Node& node, const CpuBackend& backend) {
    config_ = &backend.GetGemmConfig(GemmType::kF32);
    convolution_ = &node.op<Convolution>();
    TWITE_TRY(CheckFloatInputs(absl::MakeSpan(node.inputs).subspan(1)));
    TWITE_ASSIGN(clamp_, Quantizer::Create(node.output(), convolution_->clamp()));
    panels_ = PanelLayout(geometry().group_output_channels, *config_);
    weights_ = node.Reserve<float>(node.input(1).size());
    set_tiling(
        {.tile_granularity = geometry().window.width.input * geometry().group_output_channels,
         .cycles_per_element = static_cast<float>(convolution_->MultiplyAccumulates(node)) / 24 /
                               static_cast<float>(node.output().size()),
         .shared_bytes = static_cast<int64_t>(node.input(1).byte_size())});
    return absl::OkStatus();
  }

  // Transposes each tap's weights to [inputs, outputs], as the GEMM micro-kernel reads them.
  void BeginRun(Node& node) override {
    const int64_t inputs = geometry().group_input_channels;
    const int64_t outputs = geometry().group_output_channels;
    for (int64_t offset = 0; offset < node.input(1).size(); offset += geometry().tap_stride) {
      CopyStrided2D({inputs, outputs, 1}, {outputs, 1, inputs}, sizeof(float),
                    node.input(1).data<float>() + offset, &node.scratch(weights_)[offset]);
    }
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    const Window& window = geometry().window;
    const int64_t channels = geometry().group_output_channels;
    const int64_t length = tiling().tile_granularity;
    const Tensor* bias = convolution_->operands().bias();
    auto* output = tile.GetOutput<float>();
    for (int64_t row = tile.range.begin / length; row < tile.range.end / length;
         ++row, output += length) {
      for (float* pixel = output; pixel < output + length; pixel += channels) {
        bias == nullptr ? std::fill_n(pixel, channels, 0.0F)
                        : std::copy_n(bias->data<float>(), channels, pixel);
      }
      const int64_t plane = row / window.height.input;
      for (int64_t tap = 0; tap < window.depth.size * window.height.size; ++tap) {
        const auto z =
            FindInputPosition(window.depth, plane % window.depth.input, tap / window.height.size);
        const auto y =
            FindInputPosition(window.height, row % window.height.input, tap % window.height.size);
        if (!z.has_value() || !y.has_value()) continue;
        const int64_t source =
            (((plane / window.depth.input * window.depth.output) + *z) * window.height.output) + *y;
        AddRow(convolution_->operands().input().data<float>() +
                   (source * window.width.output * geometry().group_input_channels),
               &node.scratch(weights_)[tap * window.width.size * geometry().tap_stride], output);
      }
      clamp_.Quantize(output, length, output);
    }
  }

 private:
  const Convolution::Geometry& geometry() const { return convolution_->geometry(); }

  void AddRow(const float* input, const float* weights, float* output) const {
    const WindowAxis& width = geometry().window.width;
    const int64_t depth = geometry().group_input_channels;
    const int64_t channels = geometry().group_output_channels;
    for (int64_t tap = 0; tap < width.size; ++tap, weights += geometry().tap_stride) {
      const int64_t shift = (tap * width.dilation) - width.padding_before;
      const int64_t first = CeilDiv(std::max<int64_t>(-shift, 0), width.stride);
      const int64_t end =
          std::min(width.output, CeilDiv(std::max<int64_t>(width.input - shift, 0), width.stride));
      for (int64_t panel = 0; panel < panels_.count() && first < end; ++panel) {
        float* sums =
            output + (((first * width.stride) + shift) * channels) + panels_.GetFirstColumn(panel);
        config_->microkernel(
            {.n = panels_.GetColumnCount(panel),
             .a = reinterpret_cast<const std::byte*>(input + (first * depth)),
             .b = reinterpret_cast<const std::byte*>(weights + panels_.GetFirstColumn(panel)),
             .output = reinterpret_cast<std::byte*>(sums),
             .m_inner = {end - first, depth * kLaneBytes, width.stride * channels},
             .k_inner = {depth, kLaneBytes, channels * kLaneBytes},
             .epilogue = {.residual = sums}});
      }
    }
  }

  const Convolution* convolution_ = nullptr;
  const GemmConfig* config_ = nullptr;
  PanelLayout panels_;
  Quantizer clamp_;
  Scratch<float> weights_;
};

}  // namespace

StatusOrKernel CreateConvolution3DTranspose(Node& node, const CpuBackend& backend) {
  return Create<Convolution3DTransposeKernel>(node, backend);
}

}  // namespace twite::cpu
