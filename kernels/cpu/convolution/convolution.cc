// The optimized kernel for two-dimensional convolutions of all kinds and for fully connected
// layers. It selects the compute type and the algorithm, and divides the output among threads.
#include "kernels/ops/neural/convolution.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "interpreter/graph/tiled_kernel.h"
#include "interpreter/memory/memory_budget.h"
#include "interpreter/platform/tuning.h"
#include "kernels/common/eight_bit_types.h"
#include "kernels/cpu/backend.h"
#include "kernels/cpu/compute_type.h"
#include "kernels/cpu/conversion.h"
#include "kernels/cpu/convolution/direct_convolution.h"
#include "kernels/cpu/convolution/winograd.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/per_thread_scratch.h"
#include "kernels/microkernels/winograd/winograd.h"
#include "kernels/ops/neural/accumulator_overflow.h"
#include "kernels/ops/neural/convolution_checks.h"

namespace twite::cpu {
namespace {

// The outputs of a transposed convolution whose position modulo the stride is `phase` form an
// ordinary convolution of its input, with every stride-th tap in reverse order.
std::pair<WindowAxis, PackedWeights::TapRange> GetPhaseAxis(const WindowAxis& axis, int64_t phase) {
  const int64_t first_tap = (phase + axis.padding_before) % axis.stride;
  const int64_t size = CeilDiv(axis.size - first_tap, axis.stride);
  return {{.input = axis.output,
           .size = size,
           .padding_before = size - 1 - ((phase + axis.padding_before) / axis.stride),
           .output = CeilDiv(axis.input - phase, axis.stride)},
          {first_tap + ((size - 1) * axis.stride), -axis.stride, size}};
}

absl::Status CheckWindowAxis(const WindowAxis& axis, bool is_transposed) {
  if (is_transposed) {
    // Each phase has packed weights of its own, and must have a tap and an output.
    constexpr int64_t kMaxStride = 16;
    TWITE_REJECT_UNLESS(axis.stride <= std::min({axis.size, axis.input, kMaxStride}), "stride ",
                        axis.stride, " exceeds the filter size ", axis.size, ", the output size ",
                        axis.input, " or the maximum of ", kMaxStride);
    return absl::OkStatus();
  }
  // The packed input holds the padding, so that must not dominate its size.
  const int64_t padding = axis.padding_before + axis.padding_after();
  TWITE_REJECT_UNLESS(padding <= (4 * axis.input) + 64, "total padding ", padding,
                      " exceeds 4 * input_size + 64 (input_size = ", axis.input, ")");
  return absl::OkStatus();
}

class ConvolutionKernel final : public TiledKernel {
 public:
  absl::Status Prepare(Node& node, const CpuBackend& backend) {
    convolution_ = &node.op<Convolution>();
    TWITE_TRY(CheckPackable(node));
    TWITE_TRY(CheckWindowAxis(geometry().window.height, geometry().transposed));
    TWITE_TRY(CheckWindowAxis(geometry().window.width, geometry().transposed));
    PackedWeights::Plan plan = {.is_depthwise = IsDepthwise(geometry())};
    TWITE_ASSIGN(plan.compute_type, ChooseComputeType(node));
    const bool is_float = plan.compute_type == ComputeType::kFloat32;
    plan.config = &backend.GetGemmConfig(
        plan.is_depthwise ? (is_float ? GemmType::kDepthwiseF32 : GemmType::kDepthwiseInt8)
                          : (is_float ? GemmType::kF32 : GemmType::kInt8));
    TWITE_TRY(AddPhases(node, plan));
    for (const Phase& phase : phases_)
      TWITE_TRY(reservation_.Add(sizeof(phase) + phase.direct.heap_bytes()));
    if (plan.compute_type == ComputeType::kInt8) {
      epilogue_ = MakeRequantizationEpilogue(convolution_->clamp(), node.output());
    }
    if (input().type() == DataType::kFloat32) epilogue_.clamp = convolution_->clamp();
    epilogue_.has_hard_swish = convolution_->fusion.has_hard_swish;
    winograd_ = Winograd::Create(*convolution_, direct());
    chunk_row_count_ = ChooseChunkRowCount(plan.is_depthwise, backend.cpu());
    const int64_t workspace_bytes = ReserveScratch(node, plan.compute_type);
    set_tiling(ChooseTiling(workspace_bytes));
    splits_panels_ = ShouldSplitPanels(node);
    if (EstimateCycles(node) < tuning::kMaxCachedGemmCycles && phases_.size() == 1 &&
        !winograd_.has_value() && !quantizer_.needs_buffer() && image_quantization_.size == 0 &&
        node.output().size() == chunk_row_count_ * row_size_) {
      cache_.calls.reserve(direct().CountCacheableCalls());
    }
    return absl::OkStatus();
  }

  bool ReadsInput(int input) const override {
    return input == convolution_->data_input() || input == convolution_->fusion.residual_input;
  }
  bool CanOverwriteInput(int input) const override {
    // Winograd and dynamic range may have to compute an output again, which reads the residual
    // again.
    return input == convolution_->fusion.residual_input && !winograd_.has_value() &&
           !UsesDynamicRange(*convolution_);
  }
  bool CanStream(int input) const override {
    return input == convolution_->data_input() && image_quantization_.size == 0;
  }

  Range GetRequiredInputRange(Range output) const override {
    // The phases of a transposed convolution need different input rows, so this takes their union.
    const auto get_input_rows = [&](int64_t output_row) {
      Range rows = {input_height_, 0};
      const int64_t y = output_row % height_ / row_phase_count_;
      for (const Phase& phase : phases_) {
        const Range phase_rows = GetInputRows(phase, {y, y + 1});
        rows = {std::min(rows.begin, phase_rows.begin), std::max(rows.end, phase_rows.end)};
      }
      const int64_t image_start = output_row / height_ * input_height_;
      return Range{image_start + rows.begin, image_start + rows.end};
    };
    return {get_input_rows(output.begin / row_size_).begin * input_row_size_,
            get_input_rows((output.end / row_size_) - 1).end * input_row_size_};
  }

  void BeginRun(Node& node) override {
    const int64_t image_size = input_height_ * input_row_size_;
    const auto* image = input().data<float>();
    for (DynamicQuantizationParams& params : node.scratch(image_quantization_)) {
      params = ComputeDynamicQuantizationParams(image, image_size);
      image += image_size;
    }
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    RunPanels(node, tile, {});
  }

  absl::Status Run(Node& node) override {
    if (cache_.calls.capacity() > 0) return RunCached(node);
    if (!splits_panels_) return TiledKernel::Run(node);
    BeginRun(node);
    Tensor& output = node.output();
    const int64_t panel_count = direct().weights().panels().count();
    GetThreadPool(node).ParallelFor(
        panel_count, EstimateCycles(node) / panel_count,
        [&](int64_t begin, int64_t end, int thread) {
          RunPanels(node, {{0, output.size()}, output.data(), thread}, {begin, end});
        });
    return absl::OkStatus();
  }

 private:
  using Addresses = std::array<const std::byte*, 4>;
  // An ordinary convolution has one phase.
  struct Phase {
    DirectConvolution direct;
    // The position of the phase's first output.
    int64_t row = 0;
    int64_t column = 0;
  };

  const Convolution::Geometry& geometry() const { return convolution_->geometry(); }
  const Tensor& input() const { return convolution_->operands().input(); }
  const Tensor& weights() const { return convolution_->operands().weights(); }
  const DirectConvolution& direct() const { return phases_[0].direct; }
  int64_t packed_bytes() const { return direct().weights().byte_size() * std::ssize(phases_); }
  int64_t pixel_count() const {
    return geometry().transposed ? geometry().window.input_pixels()
                                 : geometry().window.output_pixels();
  }
  Range GetInputRows(const Phase& phase, Range output_rows) const {
    return winograd_.has_value() ? Winograd::GetInputRows(phase.direct, output_rows)
                                 : phase.direct.GetInputRows(output_rows);
  }
  int64_t EstimateCycles(const Node& node) const {
    return static_cast<int64_t>(tiling().cycles_per_element *
                                static_cast<float>(node.output().size()));
  }

  absl::StatusOr<ComputeType> ChooseComputeType(const Node& node) {
    if (k8BitTypes.contains(input().type()) && k8BitTypes.contains(node.output().type()) &&
        weights().element_size() == 1) {
      absl::Status overflow = CheckAccumulatorOverflow(node);
      if (overflow.ok()) return ComputeType::kInt8;
      if (absl::IsResourceExhausted(overflow)) return overflow;
    }
    if (input().type() == DataType::kFloat32) {
      return UsesDynamicRange(*convolution_) ? ComputeType::kDynamicRange : ComputeType::kFloat32;
    }
    // The other layers, such as those with int16 inputs, could overflow int32 accumulators.
    TWITE_TRY(Dequantizer::Create(input()).status());
    TWITE_ASSIGN(quantizer_, Quantizer::Create(node.output(), convolution_->clamp()));
    TWITE_REJECT_UNLESS(
        !geometry().transposed, "the input is ", input(),
        "; a transposed convolution requires float32, or 8 bits with sums that fit int32");
    TWITE_TRY(CheckFloatAccumulation(
        convolution_->operands(), geometry().window.tap_count() * geometry().group_input_channels,
        node.output()));
    return ComputeType::kFloat32;
  }

  absl::Status AddPhases(const Node& node, PackedWeights::Plan plan) {
    Window window = geometry().window;
    if (window.is_identity())
      window = {.height = {.input = pixel_count(), .output = pixel_count()}};
    const bool is_transposed = geometry().transposed;
    const int64_t channel_count = geometry().output_channels();
    height_ = is_transposed ? window.height.input : window.height.output;
    row_size_ = (is_transposed ? window.width.input : window.width.output) * channel_count;
    input_height_ = is_transposed ? window.height.output : window.height.input;
    input_row_size_ = input().size() / window.batch / input_height_;
    if (!is_transposed) {
      plan.rows.count = window.height.size;
      plan.columns.count = window.width.size;
      return phases_.emplace_back().direct.Prepare(
          node, {window.height, window.width, row_size_, channel_count}, plan);
    }
    row_phase_count_ = window.height.stride;
    DirectConvolution::Layout layout = {.row_stride = row_phase_count_ * row_size_,
                                        .pixel_stride = window.width.stride * channel_count};
    for (int64_t row = 0; row < row_phase_count_; ++row) {
      for (int64_t column = 0; column < window.width.stride; ++column) {
        std::tie(layout.height, plan.rows) = GetPhaseAxis(window.height, row);
        std::tie(layout.width, plan.columns) = GetPhaseAxis(window.width, column);
        phases_.push_back({.row = row, .column = column});
        TWITE_TRY(phases_.back().direct.Prepare(node, layout, plan));
      }
    }
    return absl::OkStatus();
  }

  // Returns the output rows that are computed for all panels before the next rows are.
  int64_t ChooseChunkRowCount(bool is_depthwise, const CpuInfo& cpu) const {
    if (winograd_.has_value()) return height_;  // Winograd divides its tiles into batches itself.
    const int64_t packed_row_bytes = direct().GetWorkspaceBytes(2) - direct().GetWorkspaceBytes(1);
    const int64_t input_row_bytes =
        input_row_size_ * input().element_size() * direct().layout().height.stride;
    // Each chunk reads all the weights, so large weights need large chunks.
    const int64_t chunk_bytes =
        is_depthwise
            ? std::min(tuning::kMaxDepthwiseChunkBytes, cpu.l1_cache_bytes * 3 / 4)
            : std::max(
                  tuning::kMinGemmChunkBytes,
                  std::min({packed_bytes(), tuning::kMaxGemmChunkBytes, cpu.l2_cache_bytes / 2}));
    int64_t row_count =
        std::max({chunk_bytes / std::max(input_row_bytes, packed_row_bytes),
                  CeilDiv(tuning::kGemmEfficientRowCount, row_size_ / geometry().output_channels()),
                  is_depthwise && packed_row_bytes == 0 ? tuning::kMinDepthwiseChunkRows : 1});
    if (row_count > tuning::kGemmRowMultiple) row_count -= row_count % tuning::kGemmRowMultiple;
    row_count *= row_phase_count_;
    // A short last chunk would read all the weights for few rows, so it joins the first.
    return height_ < row_count * 3 / 2 ? height_ : row_count;
  }

  // Returns the size of one thread's workspace.
  int64_t ReserveScratch(Node& node, ComputeType compute_type) {
    int64_t workspace_bytes = winograd_.has_value() ? winograd_->GetWorkspaceBytes() : 0;
    for (const Phase& phase : phases_) {
      workspace_bytes =
          std::max(workspace_bytes,
                   phase.direct.GetWorkspaceBytes(CeilDiv(chunk_row_count_, row_phase_count_)));
    }
    workspace_ = PerThreadScratch(node, workspace_bytes);
    if (quantizer_.needs_buffer())
      float_output_ = PerThreadScratch<float>(node, chunk_row_count_ * row_size_);
    if (compute_type == ComputeType::kDynamicRange && !geometry().window.is_identity()) {
      image_quantization_ = node.Reserve<DynamicQuantizationParams>(geometry().window.batch);
    }
    return workspace_bytes;
  }

  Tiling ChooseTiling(int64_t workspace_bytes) const {
    const GemmConfig& config = direct().config();
    const int64_t depth =
        geometry().window.tap_count() * geometry().group_input_channels / std::ssize(phases_);
    // With one or two pixels the kernel is bound by loading the weights.
    const float products_per_cycle =
        static_cast<float>(config.lane_count * (config.is_float() ? 1 : 3)) *
        (pixel_count() > 2 ? 1.5F : 0.5F);
    Tiling tiling = {
        .tile_granularity = row_size_,
        .cycles_per_element = (static_cast<float>(depth) / products_per_cycle) + 0.2F,
        .shared_bytes = packed_bytes(),
        .min_efficient_tile_size = tuning::kGemmEfficientRowCount * geometry().output_channels()};
    if (!winograd_.has_value()) return tiling;
    tiling.shared_bytes += workspace_bytes / 2;
    tiling.min_efficient_tile_size = winograd_->batch_pixel_count() * geometry().output_channels();
    if (height_ % kTileSide == 0) {
      tiling.tile_granularity *= kTileSide;
    } else {
      // A range of rows may then end within a Winograd tile, which only a long range makes up for.
      tiling.min_efficient_tile_size =
          std::max(tiling.min_efficient_tile_size, 8 * kTileSide * row_size_);
    }
    return tiling;
  }

  // Whether threads divide the panels instead of the rows. A thread that takes rows mostly reads
  // inputs that it wrote itself, but it has to read all the weights.
  bool ShouldSplitPanels(const Node& node) const {
    const int thread_count = GetThreadPool(node).size();
    const PackedWeights& packed = direct().weights();
    if (thread_count == 1 || quantizer_.needs_buffer() || !direct().can_split_panels() ||
        packed.plan().is_depthwise || packed.panels().count() < thread_count) {
      return false;
    }
    const int64_t max_shared_bytes = winograd_.has_value() ? 0 : tuning::kMaxSharedWeightBytes;
    return pixel_count() < thread_count * tuning::kGemmEfficientRowCount / 2 ||
           node.output().size() / row_size_ < thread_count ||
           packed_bytes() > std::max(static_cast<int64_t>(input().byte_size()), max_shared_bytes);
  }

  // Reuses the GEMM parameters of the previous run, unless a tensor has moved.
  absl::Status RunCached(Node& node) {
    const int residual = convolution_->fusion.residual_input;
    const Addresses addresses = {input().data(), node.output().data(), workspace_.Get(node, 0),
                                 residual < 0 ? nullptr : node.input(residual).data()};
    if (addresses == cached_addresses_) {
      direct().RunCachedGemmCalls(cache_);
    } else {
      cached_addresses_ = addresses;
      cache_.calls.clear();
      RunPanels(node, {{0, node.output().size()}, node.output().data()}, {}, &cache_);
    }
    return absl::OkStatus();
  }

  void RunPanels(const Node& node, const OutputTile& tile, Range panels,
                 DirectConvolution::CachedGemmCalls* cache = nullptr) const {
    const int residual = convolution_->fusion.residual_input;
    const auto element_size = static_cast<int64_t>(node.output().element_size());
    const int64_t end = tile.range.end / row_size_;
    for (int64_t row = tile.range.begin / row_size_; row < end;) {
      const int64_t image = row / height_;
      const int64_t y = row - (image * height_);
      const int64_t count = std::min({chunk_row_count_, height_ - y, end - row});
      std::byte* output = tile.output + (((row * row_size_) - tile.range.begin) * element_size);
      float* floats = quantizer_.needs_buffer() ? float_output_.Get(node, tile.thread) : nullptr;
      for (const Phase& phase : phases_) {
        DirectConvolution::Task task = {.rows = {y, y + count},
                                        .panels = panels,
                                        .epilogue = epilogue_,
                                        .workspace = workspace_.Get(node, tile.thread),
                                        .cache = cache};
        if (row_phase_count_ > 1) {
          task.rows = {CeilDiv(y - phase.row, row_phase_count_),
                       CeilDiv(y + count - phase.row, row_phase_count_)};
        }
        if (task.rows.size() == 0) continue;
        const Range rows = GetInputRows(phase, task.rows);
        task.input = {
            tile.GetInput(input(), ((image * input_height_) + rows.begin) * input_row_size_),
            rows.begin, rows.end};
        if (image_quantization_.size > 0)
          task.input.quantization = node.scratch(image_quantization_)[image];
        const int64_t offset =
            (((task.rows.begin * row_phase_count_) + phase.row - y) * row_size_) +
            (phase.column * geometry().output_channels());
        task.output = floats != nullptr ? reinterpret_cast<std::byte*>(floats)
                                        : output + (offset * element_size);
        if (residual >= 0) {
          task.epilogue.residual =
              tile.GetInput<float>(node.input(residual), (row * row_size_) + offset);
        }
        if (winograd_.has_value()) {
          winograd_->Run(phase.direct, task);
        } else {
          phase.direct.Run(task);
        }
      }
      quantizer_.Quantize(floats, count * row_size_, output);
      row += count;
    }
  }

  const Convolution* convolution_ = nullptr;
  std::vector<Phase> phases_;
  MemoryReservation reservation_;
  std::optional<Winograd> winograd_;
  int64_t row_phase_count_ = 1;
  // For a 1x1 window, the pixels of the whole batch are the rows of one image.
  int64_t height_ = 0;
  int64_t row_size_ = 0;
  int64_t input_height_ = 0;
  int64_t input_row_size_ = 0;
  int64_t chunk_row_count_ = 0;
  bool splits_panels_ = false;
  Epilogue epilogue_;
  DirectConvolution::CachedGemmCalls cache_;
  Addresses cached_addresses_ = {};
  // These convert float results to an output type that the epilogue cannot write.
  Quantizer quantizer_;
  PerThreadScratch<float> float_output_;
  PerThreadScratch<> workspace_;
  // For dynamic range with a window larger than a pixel: the parameters of each image.
  Scratch<DynamicQuantizationParams> image_quantization_;
};

}  // namespace

StatusOrKernel CreateConvolution(Node& node, const CpuBackend& backend) {
  return Create<ConvolutionKernel>(node, backend);
}

}  // namespace twite::cpu
