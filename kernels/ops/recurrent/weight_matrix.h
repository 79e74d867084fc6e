#ifndef TWITE_KERNELS_OPS_RECURRENT_WEIGHT_MATRIX_H_
#define TWITE_KERNELS_OPS_RECURRENT_WEIGHT_MATRIX_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "interpreter/platform/tuning.h"
#include "twite/operator.h"

namespace twite {

class CellPrimitives;

float ComputeFloatDot(const float* a, const float* b, int64_t size);

// Consecutive input rows of a matrix product, and the sums to which the product is added.
template <typename T>
struct RowBlock {
  // The values are [row_count, depth].
  const T* values = nullptr;
  int64_t row_count = 0;
  // The sums are [row_count, unit_count].
  float* sums = nullptr;
  // For an integer T, a value represents scale * (value - zero_point).
  float scale = 1;
  int32_t zero_point = 0;
};

// A matrix of [unit_count, depth] weights, which is the vertical concatenation of some inputs of a
// node. Every matrix product of the recurrent operators uses this class. Construct it in Check.
class WeightMatrix {
 public:
  using InputIndices = absl::InlinedVector<int, 4>;

  enum class Format : uint8_t {
    // Every tensor is a float32 matrix.
    kFloat32,
    // Every tensor is a symmetric int8 matrix with one scale or one for each row, and the depth is
    // at most kMaxInt8Depth.
    kInt8,
    kOther,
  };

  // Up to this depth, a dot product of int8 weights with int8 values minus their zero point fits in
  // int32.
  static constexpr int64_t kMaxInt8Depth = 1 << 16;
  static constexpr int64_t kMaxBlockRowCount = tuning::kRecurrentBlockRowCount;

  WeightMatrix() = default;
  // Each of the inputs is float or quantized. Its shape is [rows, depth], or [depth] for the
  // diagonal of a square matrix.
  WeightMatrix(Node& node, const InputIndices& input_indices);

  const InputIndices& input_indices() const { return input_indices_; }
  Format format() const { return format_; }
  int64_t depth() const { return depth_; }
  int64_t unit_count() const { return unit_count_; }
  int64_t CountWeights(const Node& node) const;

  // Adds the product of `rows`, [row_count, depth], and the transposed matrix to `sums`,
  // [row_count, unit_count]. It passes up to kMaxBlockRowCount rows at a time to `primitives`.
  void Accumulate(const Node& node, const CellPrimitives& primitives, const Tensor& rows,
                  absl::Span<float> sums) const;
  void Accumulate(const Node& node, const CellPrimitives& primitives, absl::Span<const float> rows,
                  absl::Span<float> sums) const;

  // These are the reference implementations of the block products in CellPrimitives.
  void MultiplyScalar(const Node& node, RowBlock<float> block) const;
  void MultiplyScalar(const Node& node, const RowBlock<int8_t>& block) const;

 private:
  template <typename Visit>
  void ForEachBlock(absl::Span<float> sums, Visit visit) const;

  void MultiplyDiagonal(const Node& node, int input_index, const RowBlock<float>& block) const;
  template <typename T>
  void MultiplyInt8Weights(const Tensor& weights, const RowBlock<T>& block) const;
  template <typename T, typename Weight>
  void MultiplyWeightRow(int64_t unit, const Weight* weights, float scale,
                         const RowBlock<T>& block) const;

  InputIndices input_indices_;
  Format format_ = Format::kOther;
  int64_t depth_ = 0;
  int64_t unit_count_ = 0;
  Scratch<float> float_weight_row_;
  Scratch<float> float_rows_;
  Scratch<int16_t> int16_rows_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_WEIGHT_MATRIX_H_
