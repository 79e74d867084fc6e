#include <gtest/gtest.h>

#include "twite/op_case.h"

namespace twite::test {
namespace {

TEST(NumericVerifyTest, ReturnsDifferenceAndFailsOnlyIfEnabled) {
  const TestTensor input = I8({2}, {3, 5}).Quantized(0.5, 1);
  const TestTensor reference = F32({2}, {1.25, 4});
  for (const char* options : {"{tolerance: 1.0}", "{tolerance: 4.0, log_if_failed: true}",
                              "{tolerance: 0.05, log_if_failed: true}"}) {
    ExpectOp({.op = "NumericVerify",
              .options = options,
              .inputs = {input, reference},
              .outputs = {F32({2}, {-0.25, -2})}});
  }
  ModelBuilder model;
  const int quantized = model.Add(input);
  model.Op("NumericVerify", {quantized, model.Add(reference)}, F32(),
           "{tolerance: 3.0, log_if_failed: true}");
  model.SetOutputs({quantized});
  ExpectModel(model,
              {{.error = "element 1 is 2, which differs from the reference 4 by more than 1.5"}});
}

TEST(NumericVerifyTest, SupportsFloat16AndRejectsSizeMismatch) {
  ExpectOp({.op = "NumericVerify",
            .inputs = {F16({1}, {1.5}), F32({1}, {1})},
            .outputs = {F32({1}, {0.5})}});
  ExpectOp({.op = "NumericVerify",
            .inputs = {F16({2}), F32({1})},
            .error = "the reference has 1 elements, but should have 2"});
}

}  // namespace
}  // namespace twite::test
