#ifndef TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_FLOAT_MATH_H_
#define TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_FLOAT_MATH_H_

#include "kernels/microkernels/elementwise/elementwise.h"

namespace twite::cpu {

// Returns the micro-kernel of an opcode that supports only float32, or of kMagnitude. It returns
// null for other opcodes.
ElementwiseMicrokernel FindFloatMathMicrokernel(ElementwiseOpcode op);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_ELEMENTWISE_FLOAT_MATH_H_
