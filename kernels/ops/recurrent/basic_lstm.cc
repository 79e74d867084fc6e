#include "kernels/ops/recurrent/basic_lstm.h"

#include <cstdint>

#include "kernels/common/float_view.h"
#include "kernels/ops/recurrent/activation.h"
#include "kernels/ops/recurrent/cell_primitives.h"

namespace twite {
namespace {

void StoreState(absl::Span<const float> values, int64_t start, Tensor& output, Tensor& state) {
  QuantizeFromFloat(values, output, start);
  if (state.role() == Tensor::Role::kVariable) QuantizeFromFloat(values, state, start);
}

}  // namespace

absl::Status BasicLstm::Check(Node& node) {
  TWITE_REQUIRE(node.num_inputs() == kInputCount && node.num_outputs() == kOutputCount,
                "the node has ", node.num_inputs(), " inputs and ", node.num_outputs(),
                " outputs, but kernel_type BASIC requires 5 and 4");
  TWITE_TRY(RequireOperand(node, kInput, 2, "the input"));
  TWITE_TRY(RequireOperand(node, kPreviousHidden, 2, "the state"));
  batch_size_ = node.input(kInput).dim(0);
  depth_ = node.input(kInput).dim(1);
  unit_count_ = node.input(kPreviousHidden).dim(1);
  TWITE_TRY(RequireState(node, kPreviousHidden, batch_size_, unit_count_, "the state"));
  TWITE_TRY(RequireState(node, kPreviousCell, batch_size_, unit_count_, "the cell state"));
  TWITE_TRY(RequireWeights(node, kWeights, {kGateCount * unit_count_, depth_ + unit_count_},
                           "the weights"));
  const float product_scale =
      GetPerTensorScale(node.input(kInput)) * GetPerTensorScale(node.input(kWeights));
  TWITE_TRY(bias_.Check(node, kBias, kGateCount * unit_count_, product_scale, "the bias"));
  TWITE_TRY(SetOutputs(node));
  weights_ = WeightMatrix(node, {kWeights});
  row_ = node.Reserve<float>(depth_ + unit_count_);
  sums_ = node.Reserve<float>(node.output(kGateSums).size());
  return absl::OkStatus();
}

absl::Status BasicLstm::SetOutputs(Node& node) const {
  const DataType type = node.input(kInput).type();
  const DataType cell_type = node.input(kPreviousCell).type();
  TWITE_TRY(node.SetOutput(kHidden, type, {batch_size_, unit_count_}));
  TWITE_TRY(node.SetOutput(kCell, cell_type, {batch_size_, unit_count_}));
  TWITE_TRY(node.SetOutput(kConcatenation, type, {batch_size_, depth_ + unit_count_}));
  TWITE_TRY(node.SetOutput(kGateSums, cell_type, {batch_size_, kGateCount * unit_count_}));
  for (const Tensor* output : node.outputs)
    TWITE_TRY(RequireFloatOrQuantized(*output, "an output"));
  return absl::OkStatus();
}

absl::Status BasicLstm::Run(Node& node) {
  if (node.output(kConcatenation).size() == 0) return absl::OkStatus();
  ConcatenateInputs(node);
  const absl::Span<float> sums = node.scratch(sums_);
  bias_.Load(node, sums);
  weights_.Accumulate(node, CellPrimitives(), node.output(kConcatenation), sums);
  QuantizeFromFloat(sums, node.output(kGateSums), 0);
  // Reading the sums back applies the rounding and saturation of a quantized output.
  DequantizeToFloat(node.output(kGateSums), 0, 1, sums);
  for (int64_t batch_index = 0; batch_index < batch_size_; ++batch_index)
    UpdateStates(node, batch_index);
  return absl::OkStatus();
}

void BasicLstm::ConcatenateInputs(Node& node) const {
  const absl::Span<float> row = node.scratch(row_);
  for (int64_t batch_index = 0; batch_index < batch_size_; ++batch_index) {
    DequantizeToFloat(node.input(kInput), batch_index * depth_, 1, row.first(depth_));
    DequantizeToFloat(node.input(kPreviousHidden), batch_index * unit_count_, 1,
                      row.last(unit_count_));
    QuantizeFromFloat(row, node.output(kConcatenation), batch_index * (depth_ + unit_count_));
  }
}

void BasicLstm::UpdateStates(Node& node, int64_t batch_index) const {
  const auto activate_gate = [&](Gate index, void (*apply)(absl::Span<float>)) {
    const auto values = node.scratch(sums_).subspan(
        ((batch_index * kGateCount) + index) * unit_count_, unit_count_);
    apply(values);
    return values;
  };
  const absl::Span<const float> input_gate = activate_gate(kInputGate, ApplySigmoid);
  const absl::Span<const float> cell_gate = activate_gate(kCellGate, ApplyTanh);
  const absl::Span<const float> forget_gate = activate_gate(kForgetGate, ApplySigmoid);
  const absl::Span<const float> output_gate = activate_gate(kOutputGate, ApplySigmoid);

  const int64_t start = batch_index * unit_count_;
  const absl::Span<float> values = node.scratch(row_).first(unit_count_);
  DequantizeToFloat(node.input(kPreviousCell), start, 1, values);
  for (int64_t i = 0; i < unit_count_; ++i) {
    values[i] = (forget_gate[i] * values[i]) + (input_gate[i] * cell_gate[i]);
  }
  StoreState(values, start, node.output(kCell), node.state(kPreviousCell));
  ApplyTanh(values);
  for (int64_t i = 0; i < unit_count_; ++i) values[i] *= output_gate[i];
  StoreState(values, start, node.output(kHidden), node.state(kPreviousHidden));
}

}  // namespace twite
