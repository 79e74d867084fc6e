#include "kernels/ops/recurrent/weight_matrix.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/common/float_view.h"
#include "kernels/common/quantization.h"
#include "kernels/ops/recurrent/cell_primitives.h"
#include "kernels/ops/recurrent/operands.h"

namespace twite {
namespace {

// Float addition is not associative, so the compiler vectorizes only explicit partial sums.
template <typename Weight>
float ComputeDot(const float* values, const Weight* weights, int64_t depth) {
  constexpr int kLaneCount = 8;
  std::array<float, kLaneCount> partial_sums = {};
  int64_t i = 0;
  for (; i + kLaneCount <= depth; i += kLaneCount) {
#pragma GCC unroll 8
    for (int lane = 0; lane < kLaneCount; ++lane) {
      partial_sums[lane] += values[i + lane] * static_cast<float>(weights[i + lane]);
    }
  }
  float sum = ((partial_sums[0] + partial_sums[4]) + (partial_sums[1] + partial_sums[5])) +
              ((partial_sums[2] + partial_sums[6]) + (partial_sums[3] + partial_sums[7]));
  for (; i < depth; ++i) sum += values[i] * static_cast<float>(weights[i]);
  return sum;
}

// At -O2, GCC vectorizes a loop only if its trip count is a known multiple of the vector length.
float ComputeDot(const int16_t* values, const int8_t* weights, int64_t depth) {
  const int64_t aligned_depth = depth & ~int64_t{15};
  int32_t sum = 0;
  for (int64_t i = 0; i < aligned_depth; ++i) sum += values[i] * weights[i];
  for (int64_t i = aligned_depth; i < depth; ++i) sum += values[i] * weights[i];
  return static_cast<float>(sum);
}

// Returns whether each row of `weights` consists of int8 values times one scale.
bool IsInt8Matrix(const Node& node, const Tensor& weights) {
  return weights.rank() == 2 && (IsSymmetricPerChannelInt8(weights, /*channel_axis=*/0) ||
                                 (!node.input(0).is_quantized() && IsMislabelledInt8(weights)));
}

}  // namespace

float ComputeFloatDot(const float* a, const float* b, int64_t size) {
  return ComputeDot(a, b, size);
}

WeightMatrix::WeightMatrix(Node& node, const InputIndices& input_indices)
    : input_indices_(input_indices),
      depth_(node.input(input_indices[0]).dim(-1)),
      float_weight_row_(node.Reserve<float>(depth_)),
      float_rows_(node.Reserve<float>(kMaxBlockRowCount * depth_)),
      int16_rows_(node.Reserve<int16_t>(kMaxBlockRowCount * depth_)) {
  bool is_float32 = true;
  bool is_int8 = depth_ <= kMaxInt8Depth;
  for (const int input_index : input_indices) {
    const Tensor& weights = node.input(input_index);
    unit_count_ += weights.dim(0);
    is_float32 &= weights.rank() == 2 && weights.type() == DataType::kFloat32;
    is_int8 &= IsInt8Matrix(node, weights);
  }
  if (is_float32) format_ = Format::kFloat32;
  if (is_int8) format_ = Format::kInt8;
}

int64_t WeightMatrix::CountWeights(const Node& node) const {
  int64_t count = 0;
  for (const int input_index : input_indices_) count += node.input(input_index).size();
  return count;
}

// Calls `visit(start, row_count, block_sums)` for each block of rows. `start` is the index of the
// block's first input element.
template <typename Visit>
void WeightMatrix::ForEachBlock(absl::Span<float> sums, Visit visit) const {
  const int64_t row_count = unit_count_ == 0 ? 0 : std::ssize(sums) / unit_count_;
  for (int64_t row = 0; row < row_count; row += kMaxBlockRowCount) {
    visit(row * depth_, std::min(kMaxBlockRowCount, row_count - row), &sums[row * unit_count_]);
  }
}

void WeightMatrix::Accumulate(const Node& node, const CellPrimitives& primitives,
                              absl::Span<const float> rows, absl::Span<float> sums) const {
  ForEachBlock(sums, [&](int64_t start, int64_t row_count, float* block_sums) {
    primitives.MultiplyFloatBlock(node, *this, {rows.data() + start, row_count, block_sums});
  });
}

void WeightMatrix::Accumulate(const Node& node, const CellPrimitives& primitives,
                              const Tensor& rows, absl::Span<float> sums) const {
  if (rows.type() == DataType::kFloat32) {
    Accumulate(node, primitives, rows.values<float>(), sums);
    return;
  }
  const bool uses_integers =
      format_ == Format::kInt8 && rows.type() == DataType::kInt8 && GetPerTensorScale(rows) != 0;
  ForEachBlock(sums, [&](int64_t start, int64_t row_count, float* block_sums) {
    if (uses_integers) {
      primitives.MultiplyInt8Block(
          node, *this,
          {rows.data<int8_t>() + start, row_count, block_sums, rows.scale(), rows.zero_point()});
    } else {
      const absl::Span<float> values = node.scratch(float_rows_).first(row_count * depth_);
      DequantizeToFloat(rows, start, 1, values);
      primitives.MultiplyFloatBlock(node, *this, {values.data(), row_count, block_sums});
    }
  });
}

void WeightMatrix::MultiplyScalar(const Node& node, const RowBlock<int8_t>& block) const {
  const absl::Span<int16_t> values = node.scratch(int16_rows_).first(block.row_count * depth_);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<int16_t>(block.values[i] - block.zero_point);
  }
  RowBlock<int16_t> int16_block = {values.data(), block.row_count, block.sums, block.scale};
  for (const int input_index : input_indices_) {
    MultiplyInt8Weights(node.input(input_index), int16_block);
    int16_block.sums += node.input(input_index).dim(0);
  }
}

void WeightMatrix::MultiplyScalar(const Node& node, RowBlock<float> block) const {
  const absl::Span<float> float_row = node.scratch(float_weight_row_);
  for (const int input_index : input_indices_) {
    const Tensor& weights = node.input(input_index);
    if (weights.rank() == 1) {
      MultiplyDiagonal(node, input_index, block);
    } else if (IsInt8Matrix(node, weights)) {
      MultiplyInt8Weights(weights, block);
    } else {
      const bool is_float32 = weights.type() == DataType::kFloat32;
      for (int64_t unit = 0; unit < weights.dim(0); ++unit) {
        if (!is_float32) LoadWeights(node, input_index, unit * depth_, float_row);
        const float* row = is_float32 ? weights.data<float>() + (unit * depth_) : float_row.data();
        MultiplyWeightRow(unit, row, 1.0F, block);
      }
    }
    block.sums += weights.dim(0);
  }
}

void WeightMatrix::MultiplyDiagonal(const Node& node, int input_index,
                                    const RowBlock<float>& block) const {
  const absl::Span<float> diagonal = node.scratch(float_weight_row_);
  LoadWeights(node, input_index, 0, diagonal);
  for (int64_t row = 0; row < block.row_count; ++row) {
    for (int64_t i = 0; i < depth_; ++i) {
      block.sums[(row * unit_count_) + i] += block.values[(row * depth_) + i] * diagonal[i];
    }
  }
}

template <typename T>
void WeightMatrix::MultiplyInt8Weights(const Tensor& weights, const RowBlock<T>& block) const {
  for (int64_t unit = 0; unit < weights.dim(0); ++unit) {
    const float scale = block.scale * weights.quantization()->scale(unit);
    MultiplyWeightRow(unit, weights.data<int8_t>() + (unit * depth_), scale, block);
  }
}

template <typename T, typename Weight>
void WeightMatrix::MultiplyWeightRow(int64_t unit, const Weight* weights, float scale,
                                     const RowBlock<T>& block) const {
  for (int64_t row = 0; row < block.row_count; ++row) {
    block.sums[(row * unit_count_) + unit] +=
        scale * ComputeDot(block.values + (row * depth_), weights, depth_);
  }
}

}  // namespace twite
