// LSTM and its sequence variants, which differ only in their input indices and option tables.
#include <cstdint>
#include <memory>

#include "kernels/common/float_view.h"
#include "kernels/common/options.h"
#include "kernels/ops/recurrent/basic_lstm.h"
#include "kernels/ops/recurrent/lstm_cell.h"
#include "kernels/ops/recurrent/recurrent_operator.h"
#include "kernels/ops/recurrent/register.h"

namespace twite {
namespace {

template <typename Options>
std::unique_ptr<Cell> MakeCell(const Options& options, const LstmCell::InputGroups& groups) {
  const LstmCell::Options cell_options = {options.fused_activation_function(), options.cell_clip(),
                                          options.proj_clip()};
  return std::make_unique<LstmCell>(cell_options, groups);
}

constexpr LstmCell::InputGroups kUnidirectionalGroups = {
    .weights = 1, .states = 18, .layer_norm_weights = 20};

class SequenceLstm final : public RecurrentOperator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = {20, 24},
      .types = kFloatComputeTypes,
      .optional_inputs = {1, 5, 9, 10, 11, 12, 16, 17, 20, 21, 22, 23},
      .state_inputs = {18, 19},
      .stateful = true};

 private:
  Config MakeConfig(const Node& node) const override {
    const auto& options = GetBuiltinOptions<schema::UnidirectionalSequenceLSTMOptions>(node);
    return {.input_format = GetSequenceFormat(options.time_major()),
            .forward = MakeCell(options, kUnidirectionalGroups)};
  }
};

class Lstm final : public RecurrentOperator {
 public:
  static constexpr OperatorSpec kSpec = [] {
    OperatorSpec spec = SequenceLstm::kSpec;
    // These counts allow for kernel_type BASIC.
    spec.inputs.min = 5;
    spec.outputs.max = 4;
    return spec;
  }();

  absl::Status Check(Node& node) override {
    const schema::LSTMKernelType type = GetBuiltinOptions<schema::LSTMOptions>(node).kernel_type();
    is_basic_ = type == schema::LSTMKernelType_BASIC;
    TWITE_REQUIRE(is_basic_ || type == schema::LSTMKernelType_FULL, "kernel_type is ",
                  static_cast<int>(type), ", but should be FULL (0) or BASIC (1)");
    return is_basic_ ? basic_.Check(node) : RecurrentOperator::Check(node);
  }

  absl::Status Run(Node& node) override {
    return is_basic_ ? basic_.Run(node) : RecurrentOperator::Run(node);
  }

  uint64_t MultiplyAccumulates(const Node& node) const override {
    return is_basic_ ? basic_.MultiplyAccumulates(node)
                     : RecurrentOperator::MultiplyAccumulates(node);
  }

 private:
  Config MakeConfig(const Node& node) const override {
    return {.forward =
                MakeCell(GetBuiltinOptions<schema::LSTMOptions>(node), kUnidirectionalGroups)};
  }

  bool is_basic_ = false;
  BasicLstm basic_;
};

class BidirectionalLstm final : public RecurrentOperator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = {39, 48},
      .outputs = {1, 2},
      .types = kFloatComputeTypes,
      .optional_inputs = {1,  5,  9,  10, 11, 12, 16, 17, 18, 22, 26, 27, 28,
                          29, 33, 34, 39, 40, 41, 42, 43, 44, 45, 46, 47},
      .state_inputs = {35, 36, 37, 38},
      .stateful = true};

 private:
  static constexpr int kAuxInput = 39;

  Config MakeConfig(const Node& node) const override {
    const auto& options = GetBuiltinOptions<schema::BidirectionalSequenceLSTMOptions>(node);
    return {.input_format = GetSequenceFormat(options.time_major()),
            .forward = MakeCell(options, {.weights = 1, .states = 35, .aux_weights = 40}),
            .backward = MakeCell(options, {.weights = 18, .states = 37, .aux_weights = 44}),
            .merge_outputs = options.merge_outputs(),
            .aux_input = kAuxInput,
            // The graph drops absent inputs from the end of the list.
            .has_aux_weights = node.num_inputs() > kAuxInput + 1};
  }
};

}  // namespace

void RegisterLstm(Registry& registry) {
  registry.Add<Lstm>(schema::BuiltinOperator_LSTM);
  registry.Add<SequenceLstm>(schema::BuiltinOperator_UNIDIRECTIONAL_SEQUENCE_LSTM);
  registry.Add<BidirectionalLstm>(schema::BuiltinOperator_BIDIRECTIONAL_SEQUENCE_LSTM);
}

}  // namespace twite
