// Lowers quantized elementwise nodes to single instructions that read and write quantized values,
// without separate conversions to and from float32.
#ifndef TWITE_KERNELS_CPU_ELEMENTWISE_QUANTIZED_LOWERING_H_
#define TWITE_KERNELS_CPU_ELEMENTWISE_QUANTIZED_LOWERING_H_

#include <optional>

#include "kernels/cpu/elementwise/program_builder.h"
#include "kernels/ops/elementwise/fixed_point_sigmoid.h"

namespace twite::cpu {

inline bool IsScalarConstant(const Tensor& tensor) {
  return tensor.is_constant() && tensor.size() == 1;
}

// Returns whether all inputs and the output of `node` are 8-bit with per-tensor quantization. The
// next three functions require this.
bool IsQuantized8Bit(const Node& node);

// Returns the one value that determines the output of `node`, or -1 if there are several or none.
int FindLookupSource(ElementwiseProgramBuilder& builder, const Node& node);

// Evaluates the reference kernel of `node` for each of the 256 values of its lookup source, and
// writes the results to `table`.
absl::Status BuildLookupTable(ElementwiseProgramBuilder& builder, const Node& node,
                              ElementwiseProgram::Table& table);

// Returns the parameters with which kQuantizedAddMul computes `node`. Returns nullopt unless `node`
// is an ADD, SUB or MUL of a single type whose scales that micro-kernel handles accurately.
std::optional<ElementwiseParams> ComputeAddMulParams(const Node& node);

// Lowers an int16 LOGISTIC or TANH `node` to an interpolation in the table of `sigmoid`.
absl::StatusOr<int> EmitFixedPointSigmoid(ElementwiseProgramBuilder& builder, const Node& node,
                                          const FixedPointSigmoid& sigmoid);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_ELEMENTWISE_QUANTIZED_LOWERING_H_
