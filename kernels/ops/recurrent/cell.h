#ifndef TWITE_KERNELS_OPS_RECURRENT_CELL_H_
#define TWITE_KERNELS_OPS_RECURRENT_CELL_H_

#include <cstdint>

#include "absl/types/span.h"
#include "kernels/ops/recurrent/cell_primitives.h"
#include "kernels/ops/recurrent/operands.h"
#include "kernels/ops/recurrent/weight_matrix.h"
#include "twite/operator.h"

namespace twite {

// The order of the rows of an input or an output, by time step and batch index.
struct SequenceLayout {
  int64_t GetRowIndex(int64_t step, int64_t batch_index) const {
    return time_major ? (step * batch_size) + batch_index : (batch_index * step_count) + step;
  }

  int64_t step_count = 1;
  int64_t batch_size = 0;
  bool time_major = true;
};

// One direction of a recurrent operator. This class iterates over the sequence, and multiplies the
// inputs and the state by their weights. A subclass computes the next state from those products.
class Cell {
 public:
  // The indices of the node's inputs that hold the cell's input sequences.
  struct SequenceInputs {
    int input = 0;
    int aux_input = kAbsentInput;
  };

  virtual ~Cell() = default;

  virtual absl::Status Check(Node& node, const SequenceLayout& layout,
                             const SequenceInputs& inputs) = 0;

  // Returns the size of one batch entry's state, which is also the cell's output for a time step.
  int64_t state_size() const { return state_size_; }

  // Returns the number of matrix elements that one time step multiplies for one batch entry.
  virtual int64_t CountWeights(const Node& node) const {
    return input_weights_.CountWeights(node) + aux_weights_.CountWeights(node) +
           recurrent_weights_.CountWeights(node);
  }

  // Runs every time step, and writes the state after each to a row of `output`, starting at column
  // `first_column`.
  void RunSequence(Node& node, const CellPrimitives& primitives, bool is_backward, Tensor& output,
                   int64_t first_column);

 protected:
  // The indices of the node's inputs that the cell reads. Each list has one entry for each gate.
  struct InputIndices {
    SequenceInputs sequences;
    WeightMatrix::InputIndices input_weights;
    WeightMatrix::InputIndices aux_weights;
    WeightMatrix::InputIndices recurrent_weights;
    int state = kAbsentInput;
  };

  // The matrix products of one batch entry at one time step. Each span is [gates, unit_count].
  struct Products {
    absl::Span<const float> input;
    absl::Span<float> recurrent;
  };

  // Checks the weights and the state for gates of `unit_count` units and a state of `state_size`
  // elements, and reserves scratch space. A subclass calls this from Check.
  absl::Status CheckWeights(Node& node, const SequenceLayout& layout, const InputIndices& indices,
                            int64_t unit_count, int64_t state_size);

  // Dequantizes the subclass's vectors, such as biases, once before the first time step of a run.
  virtual void LoadParameters(const Node& node) = 0;
  // Writes the `unit_count` activations of batch entry `batch_index` to `hidden`. It may overwrite
  // `products.recurrent`.
  virtual void ComputeHidden(Node& node, const CellPrimitives& primitives, int64_t batch_index,
                             const Products& products, absl::Span<float> hidden) = 0;
  // Returns the next state of the whole batch, given its activations `hidden`.
  virtual absl::Span<const float> ComputeState(const Node& /*node*/,
                                               const CellPrimitives& /*primitives*/,
                                               absl::Span<const float> hidden) {
    return hidden;
  }

 private:
  // Returns the state of the whole batch after time step `step`.
  absl::Span<const float> RunStep(Node& node, const CellPrimitives& primitives, int64_t step);

  SequenceLayout layout_;
  SequenceInputs sequences_;
  int state_input_ = kAbsentInput;
  int64_t unit_count_ = 0;
  int64_t state_size_ = 0;
  WeightMatrix input_weights_;
  WeightMatrix aux_weights_;
  WeightMatrix recurrent_weights_;
  Scratch<float> input_products_;
  Scratch<float> recurrent_products_;
  Scratch<float> hidden_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_CELL_H_
