#include "kernels/ops/recurrent/recurrent_operator.h"

#include <cstdint>

#include "kernels/common/float_view.h"

namespace twite {
namespace {

// Returns the shape of input 0 with its last dimension replaced by `row_size`.
Shape MakeSequenceShape(const Node& node, int64_t row_size) {
  Shape shape = node.input(0).shape();
  shape.back() = row_size;
  return shape;
}

absl::Status SetOutput(Node& node, int output_index, int64_t row_size) {
  TWITE_TRY(node.SetOutput(output_index, node.input(0).type(), MakeSequenceShape(node, row_size)));
  return RequireFloatOrQuantized(node.output(output_index), "an output");
}

}  // namespace

absl::Status RecurrentOperator::Check(Node& node) {
  config_ = MakeConfig(node);
  TWITE_ASSIGN(const SequenceLayout layout, CheckInputs(node));
  TWITE_TRY(CheckCells(node, layout));
  return SetOutputs(node);
}

absl::StatusOr<SequenceLayout> RecurrentOperator::CheckInputs(const Node& node) const {
  const int rank = config_.input_format == InputFormat::kSingleStep ? 2 : 3;
  TWITE_TRY(RequireOperand(node, 0, rank, "the input"));
  if (const int aux_input = config_.aux_input;
      config_.has_aux_weights || HasInput(node, aux_input)) {
    TWITE_TRY(RequireOperand(node, aux_input, rank, "the auxiliary input"));
    TWITE_TRY(RequireWeights(node, aux_input,
                             MakeSequenceShape(node, node.input(aux_input).dim(-1)),
                             "the auxiliary input"));
  }
  const Shape& shape = node.input(0).shape();
  if (config_.input_format == InputFormat::kSingleStep)
    return SequenceLayout{.batch_size = shape[0]};
  if (config_.input_format == InputFormat::kTimeMajor) {
    return SequenceLayout{.step_count = shape[0], .batch_size = shape[1]};
  }
  return SequenceLayout{.step_count = shape[1], .batch_size = shape[0], .time_major = false};
}

absl::Status RecurrentOperator::CheckCells(Node& node, const SequenceLayout& layout) const {
  Cell::SequenceInputs inputs = {.aux_input =
                                     config_.has_aux_weights ? config_.aux_input : kAbsentInput};
  TWITE_TRY(config_.forward->Check(node, layout, inputs));
  if (config_.backward == nullptr) return absl::OkStatus();
  if (!config_.has_aux_weights && HasInput(node, config_.aux_input))
    inputs.input = config_.aux_input;
  return config_.backward->Check(node, layout, inputs);
}

absl::Status RecurrentOperator::SetOutputs(Node& node) const {
  const bool has_backward_output = config_.backward != nullptr && !config_.merge_outputs;
  const int output_count = has_backward_output ? 2 : 1;
  TWITE_REQUIRE(node.num_outputs() == output_count, "the node has ", node.num_outputs(),
                " outputs, but its options require ", output_count);
  if (has_backward_output) TWITE_TRY(SetOutput(node, 1, config_.backward->state_size()));
  const int64_t merged_size = config_.merge_outputs ? config_.backward->state_size() : 0;
  return SetOutput(node, 0, config_.forward->state_size() + merged_size);
}

absl::Status RecurrentOperator::Run(Node& node) {
  RunCells(node, CellPrimitives());
  return absl::OkStatus();
}

void RecurrentOperator::RunCells(Node& node, const CellPrimitives& primitives) const {
  config_.forward->RunSequence(node, primitives, /*is_backward=*/false, node.output(),
                               /*first_column=*/0);
  if (config_.backward == nullptr) return;
  const int64_t first_column = config_.merge_outputs ? config_.forward->state_size() : 0;
  config_.backward->RunSequence(node, primitives, /*is_backward=*/true, *node.outputs.back(),
                                first_column);
}

uint64_t RecurrentOperator::MultiplyAccumulates(const Node& node) const {
  uint64_t weight_count = config_.forward->CountWeights(node);
  if (config_.backward != nullptr) weight_count += config_.backward->CountWeights(node);
  const Tensor& input = node.input(0);
  return weight_count * input.shape().Product(0, input.rank() - 1);
}

}  // namespace twite
