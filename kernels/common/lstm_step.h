// The parameters of an LSTM's gate arithmetic, for its reference kernel and its micro-kernel.
#ifndef TWITE_KERNELS_COMMON_LSTM_STEP_H_
#define TWITE_KERNELS_COMMON_LSTM_STEP_H_

#include <array>
#include <cstdint>

#include "kernels/common/clamp.h"
#include "kernels/common/fake_quantizer.h"

namespace twite {

// The gates are listed in the order of the operator's inputs.
enum LstmGate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate, kLstmGateCount };

// An integer LSTM defines its intermediate values in fixed point. Twite computes them in float, but
// rounds and saturates the same values, because a quantized model is tuned with that rounding.
// For a float LSTM every quantizer is the identity.
struct LstmPrecision {
  struct Gate {
    FakeQuantizer input_product;
    FakeQuantizer recurrent_product;
    FakeQuantizer sum;
  };

  std::array<Gate, kLstmGateCount> gates;
  FakeQuantizer cell_state;
  // This applies to the input of the projection, and is the identity without a projection.
  FakeQuantizer hidden;
};

// One time step of one batch entry, after the matrix products. Each array has `unit_count` floats.
struct LstmStep {
  struct Gate {
    const float* input_products = nullptr;
    // The step may overwrite these.
    float* recurrent_products = nullptr;
    const float* biases = nullptr;
    // This is null for a gate without peephole connections.
    const float* peephole_weights = nullptr;
    const float* layer_norm_weights = nullptr;
  };

  int64_t unit_count = 0;
  // Without an input gate (CIFG), gates[kInputGate] is unused and its value is 1 - forget gate.
  bool has_input_gate = true;
  bool has_layer_norm = false;
  std::array<Gate, kLstmGateCount> gates;
  const LstmPrecision* precision = nullptr;
  Clamp cell_clip;
  // The step updates `cell_state` in place and writes `hidden`.
  float* cell_state = nullptr;
  float* hidden = nullptr;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_LSTM_STEP_H_
