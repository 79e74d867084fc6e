// Tolerances for comparing two tensors.
#ifndef TWITE_TESTS_HARNESS_TOLERANCE_H_
#define TWITE_TESTS_HARNESS_TOLERANCE_H_

#include "twite/model.h"
#include "twite/tensor.h"

namespace twite::test {

// Elements may differ by absolute + relative * |expected|, before dequantization.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

// Returns the tolerance for literal expected values, which covers only their rounding to `type`.
Tolerance GetLiteralTolerance(DataType type);

// Returns the tolerance for an optimized kernel's result. `reference` is the reference kernel's
// result, a tensor of the main subgraph of `model`.
Tolerance ComputeKernelTolerance(const Model& model, const Tensor& reference,
                                 double tolerance_scale);

// Returns an error that describes the first mismatch, or OK. NaN equals NaN, and an infinity equals
// only itself. With an infinite tolerance, only the types and shapes are compared.
absl::Status CompareTensors(const Tensor& actual, const Tensor& expected, Tolerance tolerance);

}  // namespace twite::test

#endif  // TWITE_TESTS_HARNESS_TOLERANCE_H_
