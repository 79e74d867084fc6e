#ifndef TWITE_KERNELS_OPS_RECURRENT_CELL_PRIMITIVES_H_
#define TWITE_KERNELS_OPS_RECURRENT_CELL_PRIMITIVES_H_

#include <cstdint>

#include "absl/types/span.h"
#include "kernels/common/lstm_step.h"
#include "kernels/ops/recurrent/activation.h"
#include "kernels/ops/recurrent/weight_matrix.h"
#include "twite/operator.h"

namespace twite {

// The inner loops of the recurrent operators. This class implements them in scalar code for the
// reference kernels. An optimized kernel overrides them, and passes itself to
// RecurrentOperator::RunCells.
class CellPrimitives {
 public:
  virtual ~CellPrimitives() = default;

  // Adds the product of `block.values` and the transpose of `matrix` to `block.sums`.
  virtual void MultiplyFloatBlock(const Node& node, const WeightMatrix& matrix,
                                  const RowBlock<float>& block) const;
  // Adds the dequantized product of `block.values` and the transpose of `matrix`, whose format is
  // kInt8, to `block.sums`. The dot products are exact integers.
  virtual void MultiplyInt8Block(const Node& node, const WeightMatrix& matrix,
                                 const RowBlock<int8_t>& block) const;

  virtual void ApplyActivation(const RecurrentActivation& activation,
                               absl::Span<float> values) const;

  // Computes the gates, the cell state and the hidden values of `step`. `activation` applies to the
  // cell gate and to the new cell state.
  virtual void RunLstmStep(const LstmStep& step, const RecurrentActivation& activation) const;

  // Converts `values` to the type of `tensor`, and writes them to its elements from index `start`.
  virtual void StoreFloats(absl::Span<const float> values, Tensor& tensor, int64_t start) const;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_CELL_PRIMITIVES_H_
