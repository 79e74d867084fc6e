// Helpers for tests that call an interpreter directly.
#ifndef TWITE_TESTS_INTERPRETER_HELPERS_H_
#define TWITE_TESTS_INTERPRETER_HELPERS_H_

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "tests/harness/or_die.h"
#include "twite/op_case.h"
#include "twite/tensor_text.h"

namespace twite::test {

inline void ExpectError(const absl::Status& status, std::string_view text,
                        const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (status.ok() || !absl::StrContains(status.message(), text)) {
    ADD_FAILURE_AT(file, line) << "expected an error with \"" << text << "\", but got " << status;
  }
}

template <typename T>
void ExpectError(const absl::StatusOr<T>& result, std::string_view text,
                 const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  ExpectError(result.status(), text, file, line);
}

inline Interpreter CreateInterpreter(const ModelBuilder& model,
                                     const InterpreterOptions& options = {},
                                     KernelSet kernels = KernelSet::kAll) {
  return OrDie(Interpreter::Create(OrDie(model.Build()), BuiltinRegistry(kernels), options));
}

// Resizes and writes the first inputs of `runner`, and runs it. Returns the outputs as text such as
// "[2] 1,2; [] 3", or else the error message.
inline std::string RunAndFormatOutputs(Runner& runner, const std::vector<TestTensor>& inputs = {}) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    OrDie(runner.ResizeInput(i, inputs[i].shape()));
    OrDie(runner.inputs()[i]->CopyFrom(OrDie(inputs[i].ToTensor())));
  }
  if (const absl::Status status = runner.Invoke(); !status.ok()) {
    return std::string(status.message());
  }
  std::string text;
  for (const Tensor* output : runner.outputs()) {
    absl::StrAppend(&text, text.empty() ? "" : "; ", output->shape(), " ", PrintElements(*output));
  }
  return text;
}

}  // namespace twite::test

#endif  // TWITE_TESTS_INTERPRETER_HELPERS_H_
