#ifndef TWITE_KERNELS_OPS_RECURRENT_LSTM_CELL_H_
#define TWITE_KERNELS_OPS_RECURRENT_LSTM_CELL_H_

#include <array>
#include <cstdint>

#include "kernels/common/lstm_step.h"
#include "kernels/ops/recurrent/activation.h"
#include "kernels/ops/recurrent/cell.h"

namespace twite {

// The cell of every LSTM operator. Its optional parts are the input gate (which is otherwise
// 1 - forget gate), peephole connections, layer normalization and a projection.
class LstmCell final : public Cell {
 public:
  struct Options {
    schema::ActivationFunctionType activation;
    // A clip of 0 disables clipping.
    float cell_clip;
    float projection_clip;
  };

  // The index of the first of the node's inputs in each group.
  struct InputGroups {
    // The group has 4 input weights, 4 recurrent weights, 3 peephole weights, 4 biases, the
    // projection weights and the projection bias.
    int weights;
    // The group has the output state and then the cell state.
    int states;
    int layer_norm_weights = kAbsentInput;
    int aux_weights = kAbsentInput;
  };

  LstmCell(const Options& options, const InputGroups& groups)
      : options_(options), groups_(groups) {}

  absl::Status Check(Node& node, const SequenceLayout& layout,
                     const SequenceInputs& inputs) override;
  int64_t CountWeights(const Node& node) const override {
    return Cell::CountWeights(node) + projection_weights_.CountWeights(node);
  }

 private:
  // These are offsets from InputGroups::weights.
  enum Offset : uint8_t {
    kRecurrentWeights = 4,
    kPeepholeWeights = 8,
    kBiases = 11,
    kProjectionWeights = 15,
    kProjectionBias = 16,
  };

  struct Gate {
    int peephole_input = kAbsentInput;
    int layer_norm_input = kAbsentInput;
    Bias bias;
    // These hold the dequantized values of the three inputs, and are empty for an absent input.
    Scratch<float> peephole_weights;
    Scratch<float> layer_norm_weights;
    Scratch<float> biases;
  };

  int cell_state_input() const { return groups_.states + 1; }
  int GetPeepholeInput(LstmGate index) const;

  absl::Status ReadOptions(const Node& node);
  absl::Status CheckGate(Node& node, LstmGate index, const Tensor& input);
  absl::Status CheckProjection(Node& node, int64_t batch_size);
  absl::Status RequireNoInputGate(const Node& node) const;

  void LoadParameters(const Node& node) override;
  void ComputeHidden(Node& node, const CellPrimitives& primitives, int64_t batch_index,
                     const Products& products, absl::Span<float> hidden) override;
  absl::Span<const float> ComputeState(const Node& node, const CellPrimitives& primitives,
                                       absl::Span<const float> hidden) override;

  Options options_;
  InputGroups groups_;
  int64_t unit_count_ = 0;
  // This is kForgetGate for a cell without an input gate.
  LstmGate first_gate_ = kInputGate;
  bool has_peepholes_ = false;
  bool has_layer_norm_ = false;
  bool has_projection_ = false;
  std::array<Gate, kLstmGateCount> gates_;
  RecurrentActivation activation_;
  Clamp cell_clip_;
  Clamp projection_clip_;
  LstmPrecision precision_;
  WeightMatrix projection_weights_;
  Bias projection_bias_;
  Scratch<float> projected_state_;
  // This holds the cell state of one batch entry, if its tensor is not float32.
  Scratch<float> float_cell_state_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_LSTM_CELL_H_
