#include <gtest/gtest.h>

#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

// The two widths need differently packed weights, and the limit allows only one packed copy.
TEST(MemoryLimitTest, ShapesThatFitANewInterpreterFitAfterAResize) {
  ModelBuilder model;
  // The unused constant and the bias keep the weights away from the end of the file, where loading
  // them would need a copy.
  model.Add(F32({128}).Const());
  const std::vector<int> operands = {model.Add(F32({1, 1, 20, 128})),
                                     model.Add(F32({128, 1, 5, 128}).Const()),
                                     model.Add(F32({128}).Const())};
  model.SetOutputs({model.Op(BuiltinOperator_CONV_2D, operands, F32(),
                             "Conv2DOptions {padding: SAME, stride_h: 1, stride_w: 1}")});
  const Shape long_input = {1, 1, 130, 128};
  size_t required_bytes = 0;
  {
    Interpreter fresh = CreateInterpreter(model);
    OrDie(fresh.ResizeInput(0, long_input));
    OrDie(fresh.Invoke());
    required_bytes = Memory::InUse();
  }
  Interpreter resized = CreateInterpreter(model);
  OrDie(resized.Invoke());
  const size_t original_limit = Memory::Limit();
  Memory::SetLimit(required_bytes + (64 << 10));
  OrDie(resized.ResizeInput(0, long_input));
  const absl::Status status = resized.Invoke();
  Memory::SetLimit(original_limit);
  ExpectOk(status);
}

}  // namespace
}  // namespace twite::test
