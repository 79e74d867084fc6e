#ifndef TWITE_KERNELS_OPS_RECURRENT_RECURRENT_OPERATOR_H_
#define TWITE_KERNELS_OPS_RECURRENT_RECURRENT_OPERATOR_H_

#include <cstdint>
#include <memory>

#include "kernels/ops/recurrent/cell.h"
#include "twite/operator.h"

namespace twite {

// An operator that runs one cell, or one in each direction, over the sequence in input 0.
class RecurrentOperator : public Operator {
 public:
  absl::Status Check(Node& node) override;
  absl::Status Run(Node& node) override;
  uint64_t MultiplyAccumulates(const Node& node) const override;

  // Returns false for an LSTM with kernel_type BASIC, which does not support RunCells.
  bool has_cells() const { return config_.forward != nullptr; }
  // Computes the node with the inner loops of `primitives`.
  void RunCells(Node& node, const CellPrimitives& primitives) const;

 protected:
  enum class InputFormat : uint8_t {
    kSingleStep,  // The input is [batch, depth].
    kBatchMajor,  // The input is [batch, steps, depth].
    kTimeMajor,   // The input is [steps, batch, depth].
  };

  struct Config {
    InputFormat input_format = InputFormat::kSingleStep;
    std::unique_ptr<Cell> forward;
    // Only bidirectional operators set the remaining members.
    std::unique_ptr<Cell> backward;
    // If true, the outputs of the two directions are concatenated along the last axis.
    bool merge_outputs = false;
    // With auxiliary weights, both cells add the product of this input. Without them, it replaces
    // input 0 for the backward cell.
    int aux_input = kAbsentInput;
    bool has_aux_weights = false;
  };

  static InputFormat GetSequenceFormat(bool time_major) {
    return time_major ? InputFormat::kTimeMajor : InputFormat::kBatchMajor;
  }

  virtual Config MakeConfig(const Node& node) const = 0;

 private:
  absl::StatusOr<SequenceLayout> CheckInputs(const Node& node) const;
  absl::Status CheckCells(Node& node, const SequenceLayout& layout) const;
  absl::Status SetOutputs(Node& node) const;

  Config config_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_RECURRENT_OPERATOR_H_
