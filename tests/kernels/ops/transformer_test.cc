// Attention and mixture of experts. tests/differential compares more variants with LiteRT.
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "twite/op_case.h"

namespace twite::test {
namespace {

constexpr const char* kAttention = "odml.scaled_dot_product_attention";

TEST(AttentionTest, ScalesCapsAndMasksTheLogits) {
  const TestTensor query = F32({1, 1, 1, 1}, {2});
  const TestTensor key = F32({1, 2, 1, 1}, {0, 1});
  const TestTensor value = F32({1, 2, 1, 1}, {0, 1});
  const auto make_output = [](double logit) {
    return F32({1, 1, 1, 1}, {1 / (1 + std::exp(-logit))});
  };
  ExpectOp({.op = kAttention, .inputs = {query, key, value}, .outputs = {make_output(2)}});
  ExpectOp({.op = kAttention,
            .options = "{scale: 3.0, logit_cap: 4.0}",
            .inputs = {query, key, value, F32({2}, {0, -5})},
            .outputs = {make_output((4 * std::tanh(1.5)) - 5)},
            .tolerance = 1e-6});
}

TEST(AttentionTest, SharesAKeyAndValueHeadAmongConsecutiveQueryHeads) {
  ExpectOp({.op = kAttention,
            .inputs = {F32({1, 1, 4, 1}).Filled(0), F32({1, 2, 2, 1}).Filled(1),
                       F32({1, 2, 2, 1}, {1, 10, 3, 30}),
                       F32({4, 1, 2}, {0, -kInf, 0, 0, -kInf, 0, 0, 0})},
            .outputs = {F32({1, 1, 4, 1}, {1, 2, 30, 20})}});
}

TEST(AttentionTest, RejectsInconsistentShapesAndOptions) {
  const TestTensor base = F32({2, 3, 4, 5});
  const auto expect_error = [](const std::vector<TestTensor>& inputs, const char* error) {
    ExpectOp({.op = kAttention, .inputs = inputs, .error = error});
  };
  expect_error({F32({3, 4, 5}), base, base}, "the query has shape [3,4,5]");
  expect_error({base, F32({3, 3, 4, 5}), base}, "the key has batch size 3");
  expect_error({base, base, F32({2, 3, 3, 5})}, "the value has 3 heads");
  expect_error({base, F32({2, 3, 0, 5}), base}, "the key has 0 heads");
  expect_error({base, F32({2, 3, 4, 6}), base}, "the key's head size is 6");
  expect_error({base, base, F32({2, 2, 4, 5})}, "the value's sequence length is 2");
  expect_error({base, base, base, F32({3, 4})}, "does not broadcast to [2,4,3,3]");
  expect_error({base, base, base, Bool({3, 3})}, "the mask is bool");
  ExpectOp({.op = kAttention,
            .options = "{logit_cap: 0.0}",
            .inputs = {base, base, base},
            .error = "option 'logit_cap' is 0"});
}

// Two experts of size 1. The gate saturates GELU, so expert 0 multiplies by 10 * x * 2 * 1 and
// expert 1 by 20 * x * 3 * 0.5 * 4.
OpCase MakeExpertsCase(const std::string& extra_options = "") {
  return {.op = "moe",
          .options = absl::StrCat("{num_experts: 2, num_active_experts: 1, model_dim: 1, ",
                                  "hidden_dim: 1, weight_type: \"fp32\"", extra_options, "}"),
          .inputs = {F32({2, 1}, {1, 2}), F32({2}, {0.5, 1}), I32({2}, {-1, 0}),
                     F32({2}, {10, 20}).Const(), F32({2}, {2, 3}).Const(),
                     F32({2}, {1, 0.5}).Const(), F32({2}, {1, 4}).Const()},
          .outputs = {F32({2, 1}, {60, 80})}};
}

TEST(MixtureOfExpertsTest, RoutesTokensAndRecoversFromAnIndexOutOfRange) {
  OpCase op_case = MakeExpertsCase();
  const auto make_inputs = [](int expert) {
    return std::vector{F32({1, 1}, {1}), F32({1}, {1}), I32({1}, {expert})};
  };
  op_case.then = {{.inputs = make_inputs(2), .error = "expert index 2 of token 0 is out of range"},
                  {.inputs = make_inputs(-3), .error = "expert index -3 of token 0"},
                  {.inputs = make_inputs(0), .outputs = {F32({1, 1}, {20})}}};
  ExpectOp(op_case);
}

TEST(MixtureOfExpertsTest, RejectsInconsistentOptions) {
  const auto expect_error = [](const char* options, const char* error) {
    OpCase op_case = MakeExpertsCase(options);
    op_case.error = error;
    ExpectOp(op_case);
  };
  expect_error(", activation: \"relu\"", "option 'activation' is 'relu'");
  expect_error(", gate_softcap: 1.0", "option 'gate_softcap' requires the activation 'silu'");
  expect_error(", swiglu_limit: 1.0", "require the activation 'swiglu_oai'");
  expect_error(", hidden_rot_q1_input_index: 7", "requires 'hidden_rot_q2_input_index'");
  expect_error(", hidden_rot_q2_input_index: 7", "has 7 inputs, but its options require 8");
}

TEST(MixtureOfExpertsTest, RejectsAnInputOfTheWrongSizeOrType) {
  for (int input = 1; input < 7; ++input) {
    OpCase op_case = MakeExpertsCase();
    op_case.inputs[input] = TestTensor(op_case.inputs[input].type(), {3});
    op_case.error = "has 3 elements, but should have 2";
    ExpectOp(op_case);
    op_case.inputs[input] = I8({2});
    op_case.error = "is int8, but should be";
    ExpectOp(op_case);
  }
}

}  // namespace
}  // namespace twite::test
