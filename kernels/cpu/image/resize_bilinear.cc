#include "kernels/ops/neural/resize.h"

#include <algorithm>
#include <cstdint>

#include "interpreter/graph/tiled_kernel.h"
#include "interpreter/platform/tuning.h"
#include "kernels/cpu/conversion.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/per_thread_scratch.h"
#include "kernels/microkernels/image/interpolate.h"

namespace twite::cpu {
namespace {

// Resizes in two passes: a vertical one that interpolates between rows, and a horizontal one that
// interpolates between the pixels of a row. The horizontal pass is slow with few channels, so when
// the height grows it runs first, on the smaller number of rows.
class ResizeBilinearKernel final : public TiledKernel {
 public:
  absl::Status Prepare(Node& node) {
    const Tensor& input = node.input(0);
    const Tensor& output = node.output();
    TWITE_ASSIGN(dequantizer_, Dequantizer::Create(input));
    TWITE_ASSIGN(quantizer_, Quantizer::Create(output));
    resize_ = &node.op<ResizeBilinear>();
    input_height_ = input.dim(1);
    output_height_ = output.dim(1);
    input_row_size_ = input.dim(2) * input.dim(3);
    output_row_size_ = output.dim(2) * output.dim(3);
    columns_ = node.Reserve<ResizeAxis::Interpolation>(output.dim(2));
    is_horizontal_first_ =
        output_height_ > input_height_ && input.dim(3) < tuning::kMinResizeVerticalFirstChannels;
    intermediate_ = PerThreadScratch<float>(
        node, is_horizontal_first_ ? 2 * output_row_size_ : input_row_size_);
    if (dequantizer_.is_needed()) dequantized_ = PerThreadScratch<float>(node, 2 * input_row_size_);
    if (quantizer_.needs_buffer()) results_ = PerThreadScratch<float>(node, output_row_size_);
    set_tiling({.tile_granularity = output_row_size_,
                .cycles_per_element = tuning::kResizeCyclesPerOutput});
    return absl::OkStatus();
  }

  bool CanStream(int input) const override { return input == 0; }

  Range GetRequiredInputRange(Range output) const override {
    return {GetInputRows(output.begin / output_row_size_).low * input_row_size_,
            (GetInputRows((output.end / output_row_size_) - 1).high + 1) * input_row_size_};
  }

  void BeginRun(Node& node) override {
    int64_t x = 0;
    for (ResizeAxis::Interpolation& column : node.scratch(columns_))
      column = resize_->columns().GetInterpolation(x++);
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    float* intermediate = intermediate_.Get(node, tile.thread);
    const auto read_rows = [&](int64_t first_row, int64_t row_count) {
      return dequantizer_.Dequantize(tile.GetInput(node.input(0), first_row * input_row_size_),
                                     row_count * input_row_size_,
                                     dequantized_.Get(node, tile.thread));
    };
    const auto resize_horizontally = [&](const float* src, float* dst) {
      InterpolateRows(src, node.scratch(columns_), node.output().dim(3), dst);
    };
    std::byte* output = tile.output;
    int64_t next_input_row = 0;
    for (int64_t row = tile.range.begin / output_row_size_; row < tile.range.end / output_row_size_;
         ++row) {
      const auto [low, high, weight] = GetInputRows(row);
      float* results = quantizer_.GetFloatBuffer(output, results_.Get(node, tile.thread));
      if (is_horizontal_first_) {
        // `intermediate` caches the most recent even and odd input rows after the horizontal pass.
        for (next_input_row = std::max(next_input_row, low); next_input_row <= high;
             ++next_input_row) {
          resize_horizontally(read_rows(next_input_row, 1),
                              intermediate + (next_input_row % 2 * output_row_size_));
        }
        InterpolateRows(intermediate, {{low % 2, high % 2, weight}}, output_row_size_, results);
      } else {
        InterpolateRows(read_rows(low, high - low + 1), {{0, high - low, weight}}, input_row_size_,
                        intermediate);
        resize_horizontally(intermediate, results);
      }
      quantizer_.Quantize(results, output_row_size_, output);
      output += output_row_size_ * node.output().element_size();
    }
  }

 private:
  // Returns the two input rows of output row `row`, and their weight. Row indices run across the
  // whole batch.
  ResizeAxis::Interpolation GetInputRows(int64_t row) const {
    const auto [low, high, weight] = resize_->rows().GetInterpolation(row % output_height_);
    const int64_t batch_offset = row / output_height_ * input_height_;
    return {batch_offset + low, batch_offset + high, weight};
  }

  const ResizeBilinear* resize_ = nullptr;
  int64_t input_height_ = 0;
  int64_t output_height_ = 0;
  int64_t input_row_size_ = 0;
  int64_t output_row_size_ = 0;
  bool is_horizontal_first_ = false;
  Dequantizer dequantizer_;
  Quantizer quantizer_;
  Scratch<ResizeAxis::Interpolation> columns_;
  PerThreadScratch<float> dequantized_;
  PerThreadScratch<float> intermediate_;  // This holds the output of the first pass.
  PerThreadScratch<float> results_;
};

}  // namespace

StatusOrKernel CreateResizeBilinear(Node& node) { return Create<ResizeBilinearKernel>(node); }

}  // namespace twite::cpu
