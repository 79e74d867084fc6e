// The kernel of AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D.
#include "kernels/ops/neural/pool.h"

#include <cstddef>
#include <cstdint>

#include "interpreter/platform/tuning.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/reduce/reduction_kernel.h"

namespace twite::cpu {
namespace {

class PoolKernel final : public ReductionKernel {
 public:
  absl::Status Prepare(Node& node) {
    window_ = node.op<Pool>().window();
    channel_count_ = node.input(0).dim(3);
    output_row_size_ = window_.width.output * channel_count_;
    set_tiling({.tile_granularity = output_row_size_,
                .cycles_per_element =
                    tuning::kReduceCyclesPerElement * static_cast<float>(window_.tap_count())});
    const ReduceOp op = node.code() == schema::BuiltinOperator_MAX_POOL_2D ? ReduceOp::kMaximum
                        : node.code() == schema::BuiltinOperator_L2_POOL_2D
                            ? ReduceOp::kSumOfSquares
                            : ReduceOp::kSum;
    if (op != ReduceOp::kMaximum && node.input(0).is_quantized()) {
      TWITE_TRY(CheckFloatRounding(GetMaxAbsValue(node.input(0)), node.output()));
    }
    return PrepareReduction(node, op, /*reduces_innermost_axis=*/false, node.op<Pool>().clamp(),
                            output_row_size_);
  }

  Range GetRequiredInputRange(Range output) const override {
    const int64_t input_row_size = window_.width.input * channel_count_;
    return {GetInputRows(output.begin / output_row_size_).begin * input_row_size,
            GetInputRows((output.end / output_row_size_) - 1).end * input_row_size};
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    const WindowAxis& width = window_.width;
    std::byte* output = tile.output;
    for (int64_t row = tile.range.begin / output_row_size_; row < tile.range.end / output_row_size_;
         ++row) {
      const Range input_rows = GetInputRows(row);
      for (int64_t x = 0; x < width.output;) {
        // One call covers all pixels whose windows do not overlap the left or right padding.
        const auto [tap_begin, tap_end] = width.GetValidTaps(x);
        const int64_t tap_count = tap_end - tap_begin;
        const int64_t pixel_count = tap_count == width.size ? width.GetInteriorEnd() - x : 1;
        const int64_t input_pixel =
            (input_rows.begin * width.input) + width.GetInputOrigin(x) + tap_begin;
        const ReduceParams params = {
            .input = tile.GetInput(node.input(0), input_pixel * channel_count_),
            .positions = {pixel_count, width.stride * channel_count_},
            .channel_count = channel_count_,
            .rows = {input_rows.size(), width.input * channel_count_},
            .columns = {tap_count, channel_count_}};
        RunReduction(node, tile.thread, params, input_rows.size() * tap_count, output);
        output += pixel_count * channel_count_ * node.output().element_size();
        x += pixel_count;
      }
    }
  }

 private:
  // Returns the input rows that `output_row` reads. Row indices run across the whole batch.
  Range GetInputRows(int64_t output_row) const {
    const WindowAxis& height = window_.height;
    const auto [tap_begin, tap_end] = height.GetValidTaps(output_row % height.output);
    const int64_t origin = (output_row / height.output * height.input) +
                           height.GetInputOrigin(output_row % height.output);
    return {origin + tap_begin, origin + tap_end};
  }

  Window window_;
  int64_t channel_count_ = 0;
  int64_t output_row_size_ = 0;
};

}  // namespace

StatusOrKernel CreatePool(Node& node) { return Create<PoolKernel>(node); }

}  // namespace twite::cpu
