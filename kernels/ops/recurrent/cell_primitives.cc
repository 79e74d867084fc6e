#include "kernels/ops/recurrent/cell_primitives.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/float_view.h"

namespace twite {
namespace {

// Normalizes `values` to a mean of 0 and a variance of 1, then applies `weights` and `biases`.
void ApplyLayerNorm(absl::Span<float> values, const float* weights, const float* biases) {
  constexpr float kEpsilon = 1e-8F;
  const auto count = static_cast<float>(values.size());
  float sum = 0;
  for (const float value : values) sum += value;
  const float mean = sum / count;
  float sum_of_squares = 0;
  for (const float value : values) sum_of_squares += (value - mean) * (value - mean);
  const float scale = 1 / std::sqrt((sum_of_squares / count) + kEpsilon);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = ((values[i] - mean) * scale * weights[i]) + biases[i];
  }
}

// Returns the input of the activation of gate `index`, which overwrites its recurrent products.
absl::Span<float> ComputeGateSums(const LstmStep& step, LstmGate index) {
  const LstmStep::Gate& gate = step.gates[index];
  const LstmPrecision::Gate precision = step.precision->gates[index];
  const absl::Span<float> sums(gate.recurrent_products, step.unit_count);
  for (size_t i = 0; i < sums.size(); ++i) {
    const float input_product = gate.input_products[i] + (step.has_layer_norm ? 0 : gate.biases[i]);
    sums[i] = precision.sum(precision.input_product(input_product) +
                            precision.recurrent_product(sums[i]));
  }
  if (gate.peephole_weights != nullptr) {
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] = precision.sum(sums[i] + (gate.peephole_weights[i] * step.cell_state[i]));
    }
  }
  if (step.has_layer_norm) ApplyLayerNorm(sums, gate.layer_norm_weights, gate.biases);
  return sums;
}

const float* ComputeSigmoidGate(const LstmStep& step, LstmGate index) {
  const absl::Span<float> values = ComputeGateSums(step, index);
  ApplySigmoid(values);
  return values.data();
}

}  // namespace

void CellPrimitives::MultiplyFloatBlock(const Node& node, const WeightMatrix& matrix,
                                        const RowBlock<float>& block) const {
  matrix.MultiplyScalar(node, block);
}

void CellPrimitives::MultiplyInt8Block(const Node& node, const WeightMatrix& matrix,
                                       const RowBlock<int8_t>& block) const {
  matrix.MultiplyScalar(node, block);
}

void CellPrimitives::ApplyActivation(const RecurrentActivation& activation,
                                     absl::Span<float> values) const {
  activation.Apply(values);
}

void CellPrimitives::RunLstmStep(const LstmStep& step,
                                 const RecurrentActivation& activation) const {
  const float* forget_gate = ComputeSigmoidGate(step, kForgetGate);
  const float* input_gate = step.has_input_gate ? ComputeSigmoidGate(step, kInputGate) : nullptr;
  const absl::Span<float> cell_gate = ComputeGateSums(step, kCellGate);
  ApplyActivation(activation, cell_gate);

  const FakeQuantizer quantize_cell = step.precision->cell_state;
  for (int64_t i = 0; i < step.unit_count; ++i) {
    const float update =
        (input_gate == nullptr ? 1 - forget_gate[i] : input_gate[i]) * cell_gate[i];
    const float cell = quantize_cell(forget_gate[i] * step.cell_state[i]) + quantize_cell(update);
    step.cell_state[i] = quantize_cell(step.cell_clip(cell));
  }

  // The peephole connections of the output gate read the new cell state.
  const float* output_gate = ComputeSigmoidGate(step, kOutputGate);
  const absl::Span<float> hidden(step.hidden, step.unit_count);
  std::copy_n(step.cell_state, step.unit_count, hidden.begin());
  ApplyActivation(activation, hidden);
  const FakeQuantizer quantize_hidden = step.precision->hidden;
  for (size_t i = 0; i < hidden.size(); ++i)
    hidden[i] = quantize_hidden(hidden[i] * output_gate[i]);
}

void CellPrimitives::StoreFloats(absl::Span<const float> values, Tensor& tensor,
                                 int64_t start) const {
  QuantizeFromFloat(values, tensor, start);
}

}  // namespace twite
