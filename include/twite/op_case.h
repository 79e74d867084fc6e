// Declarative tests for a single operator or a whole graph.
//
//   ExpectOp({.op = BuiltinOperator_ADD,
//             .options = "AddOptions {fused_activation_function: RELU}",
//             .inputs = {F32({2}, {1, -5}), F32({}, {2}).Const()},
//             .outputs = {F32({2}, {3, 0})}});
//
// Every run also uses a KernelComparison, which fails the test if a kernel disagrees.
#ifndef TWITE_OP_CASE_H_
#define TWITE_OP_CASE_H_

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "twite/kernel_comparison.h"
#include "twite/model_builder.h"
#include "twite/test_tensor.h"

namespace twite::test {

// One run of a model and its expected result.
struct Invocation {
  // One tensor for each graph input, which is resized to match. If this is empty, the run uses the
  // input tensors that the model was built with.
  std::vector<TestTensor> inputs;
  // The expected outputs. If this is empty, the kernels are only compared with each other.
  std::vector<TestTensor> outputs;
  // If not empty, loading, allocating or running must fail with a message that contains this text.
  std::string error;
  // The maximum absolute difference between elements, before dequantization. By default integers
  // must be equal, and floating-point values may differ by a few units in the last place.
  std::optional<double> tolerance;
};

// A single-node model and its first run.
struct OpCase {
  OpCode op;
  OpOptions options;
  // The node's inputs, which may be constant, variable or Null().
  std::vector<TestTensor> inputs;
  // The expected outputs. If this is empty and `error` is set, the node gets one output with the
  // type of its first input.
  std::vector<TestTensor> outputs;
  std::string error;
  std::optional<double> tolerance;
  std::vector<TestTensor> intermediates;
  // Later runs of the same interpreter. Their inputs omit the constant, variable and null ones.
  std::vector<Invocation> then;
  ComparisonOptions comparison;
};

// These return an error that describes the first unmet expectation, or OK.
absl::Status CheckOp(const OpCase& op_case);
absl::Status CheckModel(const ModelBuilder& model, const std::vector<Invocation>& runs,
                        const ComparisonOptions& options = {});

// Returns the reference kernel's outputs, for a test that checks them itself. Only the types and
// quantization of `op_case.outputs` are used.
absl::StatusOr<std::vector<Tensor>> RunOp(const OpCase& op_case);

// The functions below are inline so that the library links with any version of GoogleTest.

// Fails the running test, at the caller's line, unless `status` is OK.
inline void ExpectOk(const absl::Status& status, const char* file = __builtin_FILE(),
                     int line = __builtin_LINE()) {
  if (!status.ok()) ADD_FAILURE_AT(file, line) << status.message();
}

inline void ExpectOp(const OpCase& op_case, const char* file = __builtin_FILE(),
                     int line = __builtin_LINE()) {
  ExpectOk(CheckOp(op_case), file, line);
}

inline void ExpectModel(const ModelBuilder& model, const std::vector<Invocation>& runs,
                        const ComparisonOptions& options = {}, const char* file = __builtin_FILE(),
                        int line = __builtin_LINE()) {
  ExpectOk(CheckModel(model, runs, options), file, line);
}

// Runs `model` twice, with new random values for the inputs that have no explicit values.
inline void ExpectKernelsAgree(const ModelBuilder& model, const ComparisonOptions& options = {},
                               const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  ExpectModel(model, std::vector<Invocation>(2), options, file, line);
}

}  // namespace twite::test

#endif  // TWITE_OP_CASE_H_
