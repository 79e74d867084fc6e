#ifndef TWITE_KERNELS_MICROKERNELS_RECURRENT_LSTM_H_
#define TWITE_KERNELS_MICROKERNELS_RECURRENT_LSTM_H_

#include "kernels/common/lstm_step.h"

namespace twite::cpu {

// Computes all the gates and the new states of `step` in one pass. The LSTM's activation must be
// tanh, and `step.has_layer_norm` must be false.
void RunFusedLstmStep(const LstmStep& step);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_RECURRENT_LSTM_H_
