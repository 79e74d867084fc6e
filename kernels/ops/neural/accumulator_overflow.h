#ifndef TWITE_KERNELS_OPS_NEURAL_ACCUMULATOR_OVERFLOW_H_
#define TWITE_KERNELS_OPS_NEURAL_ACCUMULATOR_OVERFLOW_H_

#include "twite/operator.h"

namespace twite {

// Rejects `node` unless every accumulator fits in int32 for every possible input. The node is a 2-D
// convolution or FULLY_CONNECTED with 8-bit operands and a constant or absent bias. The reference
// kernel uses int64 accumulators.
absl::Status CheckAccumulatorOverflow(const Node& node);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_NEURAL_ACCUMULATOR_OVERFLOW_H_
