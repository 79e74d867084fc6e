#include "kernels/ops/recurrent/cell.h"

#include <algorithm>
#include <cstdint>

namespace twite {

absl::Status Cell::CheckWeights(Node& node, const SequenceLayout& layout,
                                const InputIndices& indices, int64_t unit_count,
                                int64_t state_size) {
  layout_ = layout;
  sequences_ = indices.sequences;
  state_input_ = indices.state;
  unit_count_ = unit_count;
  state_size_ = state_size;

  const int64_t depth = node.input(sequences_.input).dim(-1);
  for (const int index : indices.input_weights) {
    TWITE_TRY(RequireWeights(node, index, {unit_count, depth}, "input weights"));
  }
  input_weights_ = WeightMatrix(node, indices.input_weights);

  if (HasInput(node, sequences_.aux_input)) {
    const int64_t aux_depth = node.input(sequences_.aux_input).dim(-1);
    for (const int index : indices.aux_weights) {
      TWITE_TRY(RequireWeights(node, index, {unit_count, aux_depth}, "auxiliary weights"));
    }
    aux_weights_ = WeightMatrix(node, indices.aux_weights);
  }

  for (const int index : indices.recurrent_weights) {
    const bool is_diagonal =
        unit_count == state_size && HasInput(node, index) && node.input(index).rank() == 1;
    const Shape shape = is_diagonal ? Shape{unit_count} : Shape{unit_count, state_size};
    TWITE_TRY(RequireWeights(node, index, shape, "recurrent weights"));
  }
  recurrent_weights_ = WeightMatrix(node, indices.recurrent_weights);
  TWITE_TRY(RequireState(node, state_input_, layout.batch_size, state_size, "the state"));

  const int64_t row_size = input_weights_.unit_count();
  input_products_ =
      node.Reserve<float>(Shape{layout.step_count, layout.batch_size, row_size}.NumElements());
  recurrent_products_ = node.Reserve<float>(Shape{layout.batch_size, row_size}.NumElements());
  hidden_ = node.Reserve<float>(layout.batch_size * unit_count);
  return absl::OkStatus();
}

void Cell::RunSequence(Node& node, const CellPrimitives& primitives, bool is_backward,
                       Tensor& output, int64_t first_column) {
  if (layout_.batch_size == 0 || state_size_ == 0) return;
  // The input products do not depend on the state, so one matrix product covers all time steps.
  const absl::Span<float> input_products = node.scratch(input_products_);
  std::fill(input_products.begin(), input_products.end(), 0.0F);
  input_weights_.Accumulate(node, primitives, node.input(sequences_.input), input_products);
  if (HasInput(node, sequences_.aux_input)) {
    aux_weights_.Accumulate(node, primitives, node.input(sequences_.aux_input), input_products);
  }
  LoadParameters(node);
  for (int64_t i = 0; i < layout_.step_count; ++i) {
    const int64_t step = is_backward ? layout_.step_count - 1 - i : i;
    const absl::Span<const float> state = RunStep(node, primitives, step);
    primitives.StoreFloats(state, node.state(state_input_), 0);
    for (int64_t batch_index = 0; batch_index < layout_.batch_size; ++batch_index) {
      const int64_t row = layout_.GetRowIndex(step, batch_index);
      primitives.StoreFloats(state.subspan(batch_index * state_size_, state_size_), output,
                             (row * output.dim(-1)) + first_column);
    }
  }
}

absl::Span<const float> Cell::RunStep(Node& node, const CellPrimitives& primitives, int64_t step) {
  const absl::Span<float> recurrent_products = node.scratch(recurrent_products_);
  std::fill(recurrent_products.begin(), recurrent_products.end(), 0.0F);
  recurrent_weights_.Accumulate(node, primitives, node.input(state_input_), recurrent_products);

  const int64_t row_size = recurrent_weights_.unit_count();
  const absl::Span<float> hidden = node.scratch(hidden_);
  for (int64_t batch_index = 0; batch_index < layout_.batch_size; ++batch_index) {
    const int64_t row = layout_.GetRowIndex(step, batch_index);
    const Products products = {node.scratch(input_products_).subspan(row * row_size, row_size),
                               recurrent_products.subspan(batch_index * row_size, row_size)};
    ComputeHidden(node, primitives, batch_index, products,
                  hidden.subspan(batch_index * unit_count_, unit_count_));
  }
  return ComputeState(node, primitives, hidden);
}

}  // namespace twite
