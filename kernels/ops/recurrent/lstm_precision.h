#ifndef TWITE_KERNELS_OPS_RECURRENT_LSTM_PRECISION_H_
#define TWITE_KERNELS_OPS_RECURRENT_LSTM_PRECISION_H_

#include "kernels/common/lstm_step.h"
#include "twite/operator.h"

namespace twite {

// Reads the quantization of an integer LSTM's intermediate values from the node's intermediate
// tensors and from `cell_state`. If input 0 is not quantized, every quantizer is the identity.
absl::StatusOr<LstmPrecision> ReadLstmPrecision(const Node& node, const Tensor& cell_state,
                                                bool has_layer_norm, bool has_projection);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_LSTM_PRECISION_H_
