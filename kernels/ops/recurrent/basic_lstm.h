#ifndef TWITE_KERNELS_OPS_RECURRENT_BASIC_LSTM_H_
#define TWITE_KERNELS_OPS_RECURRENT_BASIC_LSTM_H_

#include <cstdint>

#include "kernels/ops/recurrent/operands.h"
#include "kernels/ops/recurrent/weight_matrix.h"
#include "twite/operator.h"

namespace twite {

// LSTM with kernel_type BASIC. It runs one time step with a single weight matrix for all gates, and
// outputs the new states and its intermediate values. It also updates the state inputs that are
// variable tensors.
class BasicLstm final : public Operator {
 public:
  absl::Status Check(Node& node) override;
  absl::Status Run(Node& node) override;
  uint64_t MultiplyAccumulates(const Node& node) const override {
    return static_cast<uint64_t>(batch_size_) * weights_.CountWeights(node);
  }

 private:
  enum Input : uint8_t { kInput, kPreviousHidden, kWeights, kBias, kPreviousCell, kInputCount };
  enum Output : uint8_t { kHidden, kCell, kConcatenation, kGateSums, kOutputCount };
  // The gates are listed in the order of the weight matrix's rows.
  enum Gate : uint8_t { kInputGate, kCellGate, kForgetGate, kOutputGate, kGateCount };

  absl::Status SetOutputs(Node& node) const;
  void ConcatenateInputs(Node& node) const;
  void UpdateStates(Node& node, int64_t batch_index) const;

  int64_t batch_size_ = 0;
  int64_t depth_ = 0;
  int64_t unit_count_ = 0;
  WeightMatrix weights_;
  Bias bias_;
  Scratch<float> row_;
  Scratch<float> sums_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_BASIC_LSTM_H_
