#include "kernels/ops/recurrent/lstm_cell.h"

#include <cstdint>
#include <string_view>

#include "kernels/common/float_view.h"
#include "kernels/ops/recurrent/lstm_precision.h"
#include "twite/schema/options_generated.h"

namespace twite {
namespace {

// The output of an integer layer normalization has 10 fractional bits.
constexpr float kLayerNormScale = 0x1p-10F;

absl::StatusOr<Clamp> MakeClip(float limit, std::string_view option_name) {
  TWITE_REQUIRE(limit >= 0, option_name, " is ", limit, ", but should be 0 or more");
  return limit == 0 ? Clamp() : Clamp{-limit, limit};
}

}  // namespace

absl::Status LstmCell::Check(Node& node, const SequenceLayout& layout,
                             const SequenceInputs& inputs) {
  TWITE_TRY(ReadOptions(node));
  const int projection_input = groups_.weights + kProjectionWeights;
  TWITE_TRY(RequireOperand(node, groups_.weights + kForgetGate, 2, "input weights"));
  if (has_projection_) TWITE_TRY(RequireOperand(node, projection_input, 2, "projection weights"));
  if (first_gate_ != kInputGate) TWITE_TRY(RequireNoInputGate(node));
  unit_count_ = node.input(groups_.weights + kForgetGate).dim(0);

  InputIndices indices = {.sequences = inputs, .state = groups_.states};
  for (int index = first_gate_; index < kLstmGateCount; ++index) {
    indices.input_weights.push_back(groups_.weights + index);
    indices.aux_weights.push_back(groups_.aux_weights + index);
    indices.recurrent_weights.push_back(groups_.weights + kRecurrentWeights + index);
  }
  TWITE_TRY(CheckWeights(node, layout, indices, unit_count_,
                         has_projection_ ? node.input(projection_input).dim(0) : unit_count_));
  TWITE_TRY(
      RequireState(node, cell_state_input(), layout.batch_size, unit_count_, "the cell state"));
  const Tensor& cell_state = node.input(cell_state_input());
  if (cell_state.type() != DataType::kFloat32) float_cell_state_ = node.Reserve<float>(unit_count_);
  TWITE_ASSIGN(precision_, ReadLstmPrecision(node, cell_state, has_layer_norm_, has_projection_));
  for (int index = first_gate_; index < kLstmGateCount; ++index) {
    TWITE_TRY(CheckGate(node, static_cast<LstmGate>(index), node.input(inputs.input)));
  }
  return CheckProjection(node, layout.batch_size);
}

absl::Status LstmCell::ReadOptions(const Node& node) {
  first_gate_ = HasInput(node, groups_.weights + kInputGate) ? kInputGate : kForgetGate;
  has_projection_ = HasInput(node, groups_.weights + kProjectionWeights);
  for (const LstmGate index : {kInputGate, kForgetGate, kCellGate, kOutputGate}) {
    has_peepholes_ |= index >= first_gate_ && HasInput(node, GetPeepholeInput(index));
    has_layer_norm_ |= HasInput(node, groups_.layer_norm_weights + index);
  }
  // An integer LSTM always uses tanh, and ignores fused_activation_function.
  TWITE_ASSIGN(activation_, RecurrentActivation::Create(node.input(0).is_quantized()
                                                            ? schema::ActivationFunctionType_TANH
                                                            : options_.activation));
  TWITE_ASSIGN(cell_clip_, MakeClip(options_.cell_clip, "cell_clip"));
  TWITE_ASSIGN(projection_clip_, MakeClip(options_.projection_clip, "proj_clip"));
  return absl::OkStatus();
}

int LstmCell::GetPeepholeInput(LstmGate index) const {
  if (index == kCellGate) return kAbsentInput;
  return groups_.weights + kPeepholeWeights + (index == kOutputGate ? index - 1 : index);
}

absl::Status LstmCell::RequireNoInputGate(const Node& node) const {
  for (const int input_index : {groups_.weights + kRecurrentWeights, groups_.weights + kBiases,
                                groups_.layer_norm_weights}) {
    TWITE_REQUIRE(!HasInput(node, input_index), "input ", input_index,
                  " belongs to the input gate, whose ", "weights (input ", groups_.weights,
                  ") are missing");
  }
  return absl::OkStatus();
}

absl::Status LstmCell::CheckGate(Node& node, LstmGate index, const Tensor& input) {
  Gate& gate = gates_[index];
  float product_scale =
      GetPerTensorScale(input) * GetPerTensorScale(node.input(groups_.weights + index));
  if (has_peepholes_ && index != kCellGate) {
    gate.peephole_input = GetPeepholeInput(index);
    TWITE_TRY(RequireWeights(node, gate.peephole_input, {unit_count_}, "peephole weights"));
    gate.peephole_weights = node.Reserve<float>(unit_count_);
  }
  if (has_layer_norm_) {
    gate.layer_norm_input = groups_.layer_norm_weights + index;
    TWITE_TRY(
        RequireWeights(node, gate.layer_norm_input, {unit_count_}, "layer normalization weights"));
    gate.layer_norm_weights = node.Reserve<float>(unit_count_);
    product_scale = kLayerNormScale * GetPerTensorScale(node.input(gate.layer_norm_input));
  }
  const int bias_input = groups_.weights + kBiases + index;
  TWITE_REQUIRE(HasInput(node, bias_input), "input ", bias_input, " (a gate's bias) is missing");
  gate.biases = node.Reserve<float>(unit_count_);
  return gate.bias.Check(node, bias_input, unit_count_, product_scale, "a gate's bias");
}

absl::Status LstmCell::CheckProjection(Node& node, int64_t batch_size) {
  const int weights_input = groups_.weights + kProjectionWeights;
  const int bias_input = groups_.weights + kProjectionBias;
  if (!has_projection_) {
    TWITE_REQUIRE(!HasInput(node, bias_input), "input ", bias_input,
                  " is the bias of a projection, whose ", "weights (input ", weights_input,
                  ") are missing");
    return absl::OkStatus();
  }
  TWITE_TRY(RequireWeights(node, weights_input, {state_size(), unit_count_}, "projection weights"));
  projection_weights_ = WeightMatrix(node, {weights_input});
  projected_state_ = node.Reserve<float>(batch_size * state_size());
  const float product_scale =
      precision_.hidden.scale() * GetPerTensorScale(node.input(weights_input));
  return projection_bias_.Check(node, bias_input, state_size(), product_scale,
                                "the projection's bias");
}

void LstmCell::LoadParameters(const Node& node) {
  for (const Gate& gate : gates_) {
    gate.bias.Load(node, node.scratch(gate.biases));
    if (gate.peephole_input != kAbsentInput) {
      LoadWeights(node, gate.peephole_input, 0, node.scratch(gate.peephole_weights));
    }
    if (gate.layer_norm_input != kAbsentInput) {
      LoadWeights(node, gate.layer_norm_input, 0, node.scratch(gate.layer_norm_weights));
    }
  }
}

void LstmCell::ComputeHidden(Node& node, const CellPrimitives& primitives, int64_t batch_index,
                             const Products& products, absl::Span<float> hidden) {
  Tensor& state = node.state(cell_state_input());
  const int64_t state_offset = batch_index * unit_count_;
  const bool is_in_place = state.type() == DataType::kFloat32;
  const absl::Span<float> cell_state =
      is_in_place ? state.values<float>().subspan(state_offset, unit_count_)
                  : node.scratch(float_cell_state_);
  if (!is_in_place) DequantizeToFloat(state, state_offset, 1, cell_state);

  LstmStep step = {.unit_count = unit_count_,
                   .has_input_gate = first_gate_ == kInputGate,
                   .has_layer_norm = has_layer_norm_,
                   .precision = &precision_,
                   .cell_clip = cell_clip_,
                   .cell_state = cell_state.data(),
                   .hidden = hidden.data()};
  for (int index = first_gate_; index < kLstmGateCount; ++index) {
    const Gate& gate = gates_[index];
    const int64_t gate_offset = (index - first_gate_) * unit_count_;
    step.gates[index] = {.input_products = products.input.data() + gate_offset,
                         .recurrent_products = products.recurrent.data() + gate_offset,
                         .biases = node.scratch(gate.biases).data(),
                         .peephole_weights = gate.peephole_input == kAbsentInput
                                                 ? nullptr
                                                 : node.scratch(gate.peephole_weights).data(),
                         .layer_norm_weights = node.scratch(gate.layer_norm_weights).data()};
  }
  primitives.RunLstmStep(step, activation_);
  if (!is_in_place) primitives.StoreFloats(cell_state, state, state_offset);
}

absl::Span<const float> LstmCell::ComputeState(const Node& node, const CellPrimitives& primitives,
                                               absl::Span<const float> hidden) {
  if (!has_projection_) return hidden;
  const absl::Span<float> state = node.scratch(projected_state_);
  projection_bias_.Load(node, state);
  projection_weights_.Accumulate(node, primitives, hidden, state);
  for (float& value : state) value = projection_clip_(value);
  return state;
}

}  // namespace twite
