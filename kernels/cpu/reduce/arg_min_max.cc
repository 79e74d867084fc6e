// The kernels of ARG_MAX and ARG_MIN. They compare the elements as float32.
#include "kernels/ops/reduction/arg_min_max.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "interpreter/platform/tuning.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/row_kernel.h"
#include "kernels/microkernels/reduce/reduce.h"

namespace twite::cpu {
namespace {

// Reduces the innermost axis.
class RowArgMinMaxKernel final : public RowKernel {
 public:
  absl::Status Prepare(Node& node) {
    TWITE_TRY(PrepareRows(node, node.input(0).dim(node.op<ArgMinMax>().axis())));
    if (node.output().type() == DataType::kInt64) {
      int32_indices_ = PerThreadScratch<int32_t>(node, rows_per_block());
    }
    set_tiling({.cycles_per_element =
                    tuning::kArgMinMaxCyclesPerRow +
                    (tuning::kArgMinMaxCyclesPerElement * static_cast<float>(row_length()))});
    return absl::OkStatus();
  }

  Range GetRequiredInputRange(Range output) const override {
    return {output.begin * row_length(), output.end * row_length()};
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    const bool is_int64 = node.output().type() == DataType::kInt64;
    ForEachBlock(
        node, tile, tile.range,
        [&](const float* values, int64_t row_offset, int64_t row_count, float* /*buffer*/) {
          int32_t* indices = is_int64 ? int32_indices_.Get(node, tile.thread)
                                      : tile.GetOutput<int32_t>() + row_offset;
          ComputeArgMinMax(values, row_count, row_length(),
                           node.code() == schema::BuiltinOperator_ARG_MAX, indices);
          if (is_int64) std::copy_n(indices, row_count, tile.GetOutput<int64_t>() + row_offset);
        });
  }

 private:
  PerThreadScratch<int32_t> int32_indices_;
};

// Reduces any other axis, and views the input as [outer, reduced, inner].
class ColumnArgMinMaxKernel final : public TiledKernel {
 public:
  absl::Status Prepare(Node& node) {
    const Tensor& input = node.input(0);
    const int axis = node.op<ArgMinMax>().axis();
    reduced_size_ = input.dim(axis);
    inner_size_ = input.shape().Product(axis + 1, input.rank());
    TWITE_ASSIGN(dequantizer_, Dequantizer::Create(input));
    buffers_ = PerThreadScratch<Buffers>(node, 1);
    set_tiling({.cycles_per_element =
                    tuning::kArgMinMaxCyclesPerElement * static_cast<float>(reduced_size_)});
    return absl::OkStatus();
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    Buffers& buffers = *buffers_.Get(node, tile.thread);
    for (int64_t index = tile.range.begin; index < tile.range.end;) {
      const int64_t column = index % inner_size_;
      const int64_t count = std::min({kBlockSize, inner_size_ - column, tile.range.end - index});
      const int64_t input_offset = (index / inner_size_ * reduced_size_ * inner_size_) + column;
      for (int32_t row = 0; row < reduced_size_; ++row) {
        const float* values = dequantizer_.Dequantize(
            tile.GetInput(node.input(0), input_offset + (row * inner_size_)), count,
            buffers.row.data());
        UpdateColumnArgMinMax(values, count, row, node.code() == schema::BuiltinOperator_ARG_MAX,
                              buffers.best_values.data(), buffers.indices.data());
      }
      const int64_t output_offset = index - tile.range.begin;
      if (node.output().type() == DataType::kInt64) {
        std::copy_n(buffers.indices.begin(), count, tile.GetOutput<int64_t>() + output_offset);
      } else {
        std::copy_n(buffers.indices.begin(), count, tile.GetOutput<int32_t>() + output_offset);
      }
      index += count;
    }
  }

 private:
  static constexpr int64_t kBlockSize = tuning::kArgMinMaxColumnBlockSize;

  struct Buffers {
    std::array<float, kBlockSize> row;
    std::array<float, kBlockSize> best_values;
    std::array<int32_t, kBlockSize> indices;
  };

  int64_t reduced_size_ = 0;
  int64_t inner_size_ = 0;
  Dequantizer dequantizer_;
  PerThreadScratch<Buffers> buffers_;
};

}  // namespace

StatusOrKernel CreateArgMinMax(Node& node) {
  const Tensor& input = node.input(0);
  TWITE_REJECT_UNLESS(input.type() != DataType::kInt32, "input type is ", input.type(),
                      "; the SIMD kernel supports only types that float32 represents exactly");
  const int64_t inner_size = input.shape().Product(node.op<ArgMinMax>().axis() + 1, input.rank());
  TWITE_REJECT_UNLESS(inner_size == 1 || inner_size >= tuning::kMinArgMinMaxInnerSize,
                      "inner_size (the product of the dimensions after the axis) is ", inner_size,
                      "; the SIMD kernel requires 1 or at least ", tuning::kMinArgMinMaxInnerSize);
  return inner_size == 1 ? Create<RowArgMinMaxKernel>(node) : Create<ColumnArgMinMaxKernel>(node);
}

}  // namespace twite::cpu
