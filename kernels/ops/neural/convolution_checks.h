// The preconditions that all the optimized convolution kernels share.
#ifndef TWITE_KERNELS_OPS_NEURAL_CONVOLUTION_CHECKS_H_
#define TWITE_KERNELS_OPS_NEURAL_CONVOLUTION_CHECKS_H_

#include "kernels/ops/neural/convolution.h"

namespace twite {

// Returns whether the weights are symmetric int8 with at most one scale for each output channel.
bool HasPerChannelInt8Weights(const Convolution& convolution);

// Rejects a convolution node unless its weights, bias and PReLU alpha can be packed in advance.
absl::Status CheckPackable(const Node& node);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_NEURAL_CONVOLUTION_CHECKS_H_
