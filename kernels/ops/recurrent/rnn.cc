// RNN and its sequence variants. Each time step computes state = activation(input_weights * input +
// recurrent_weights * state + bias).
#include <cstdint>
#include <memory>

#include "kernels/common/float_view.h"
#include "kernels/common/options.h"
#include "kernels/ops/recurrent/activation.h"
#include "kernels/ops/recurrent/recurrent_operator.h"
#include "kernels/ops/recurrent/register.h"

namespace twite {
namespace {

class RnnCell final : public Cell {
 public:
  // The input weights, the recurrent weights, the bias and the state are the four inputs of the
  // node from index `first_input`.
  RnnCell(schema::ActivationFunctionType activation, int first_input,
          int aux_weights_input = kAbsentInput)
      : activation_type_(activation),
        first_input_(first_input),
        aux_weights_input_(aux_weights_input) {}

  absl::Status Check(Node& node, const SequenceLayout& layout,
                     const SequenceInputs& inputs) override {
    TWITE_ASSIGN(activation_, RecurrentActivation::Create(activation_type_));
    TWITE_TRY(RequireOperand(node, first_input_, 2, "input weights"));
    const Tensor& weights = node.input(first_input_);
    const int64_t unit_count = weights.dim(0);
    const InputIndices indices = {.sequences = inputs,
                                  .input_weights = {first_input_},
                                  .aux_weights = {aux_weights_input_},
                                  .recurrent_weights = {first_input_ + 1},
                                  .state = first_input_ + 3};
    TWITE_TRY(CheckWeights(node, layout, indices, unit_count, unit_count));
    biases_ = node.Reserve<float>(unit_count);
    const float product_scale =
        GetPerTensorScale(node.input(inputs.input)) * GetPerTensorScale(weights);
    return bias_.Check(node, first_input_ + 2, unit_count, product_scale, "the bias");
  }

 private:
  void LoadParameters(const Node& node) override { bias_.Load(node, node.scratch(biases_)); }

  void ComputeHidden(Node& node, const CellPrimitives& primitives, int64_t /*batch_index*/,
                     const Products& products, absl::Span<float> hidden) override {
    const absl::Span<const float> biases = node.scratch(biases_);
    for (size_t i = 0; i < hidden.size(); ++i) {
      hidden[i] = biases[i] + products.input[i] + products.recurrent[i];
    }
    primitives.ApplyActivation(activation_, hidden);
  }

  schema::ActivationFunctionType activation_type_;
  int first_input_;
  int aux_weights_input_;
  RecurrentActivation activation_;
  Bias bias_;
  Scratch<float> biases_;
};

class Rnn final : public RecurrentOperator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 5, .types = kFloatComputeTypes, .state_inputs = {4}, .stateful = true};

 private:
  Config MakeConfig(const Node& node) const override {
    const auto& options = GetBuiltinOptions<schema::RNNOptions>(node);
    return {.forward = std::make_unique<RnnCell>(options.fused_activation_function(), 1)};
  }
};

class SequenceRnn final : public RecurrentOperator {
 public:
  static constexpr OperatorSpec kSpec = Rnn::kSpec;

 private:
  Config MakeConfig(const Node& node) const override {
    const auto& options = GetBuiltinOptions<schema::SequenceRNNOptions>(node);
    return {.input_format = GetSequenceFormat(options.time_major()),
            .forward = std::make_unique<RnnCell>(options.fused_activation_function(), 1)};
  }
};

class BidirectionalRnn final : public RecurrentOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {9, 12},
                                         .outputs = {1, 2},
                                         .types = kFloatComputeTypes,
                                         .optional_inputs = {9, 10, 11},
                                         .state_inputs = {4, 8},
                                         .stateful = true};

 private:
  enum Input : uint8_t {
    kForwardWeights = 1,
    kBackwardWeights = 5,
    kAuxInput = 9,
    kForwardAuxWeights = 10,
    kBackwardAuxWeights = 11
  };

  Config MakeConfig(const Node& node) const override {
    const auto& options = GetBuiltinOptions<schema::BidirectionalSequenceRNNOptions>(node);
    const schema::ActivationFunctionType activation = options.fused_activation_function();
    return {
        .input_format = GetSequenceFormat(options.time_major()),
        .forward = std::make_unique<RnnCell>(activation, kForwardWeights, kForwardAuxWeights),
        .backward = std::make_unique<RnnCell>(activation, kBackwardWeights, kBackwardAuxWeights),
        .merge_outputs = options.merge_outputs(),
        .aux_input = kAuxInput,
        .has_aux_weights =
            HasInput(node, kForwardAuxWeights) || HasInput(node, kBackwardAuxWeights)};
  }
};

}  // namespace

void RegisterRnn(Registry& registry) {
  registry.Add<Rnn>(schema::BuiltinOperator_RNN);
  registry.Add<SequenceRnn>(schema::BuiltinOperator_UNIDIRECTIONAL_SEQUENCE_RNN);
  registry.Add<BidirectionalRnn>(schema::BuiltinOperator_BIDIRECTIONAL_SEQUENCE_RNN);
}

}  // namespace twite
