// Tests of the random number operators.
#include <gtest/gtest.h>

#include <cmath>

#include "twite/op_case.h"

namespace twite::test {
namespace {

TestTensor U64(const Values& values) {
  return TestTensor(DataType::kUInt64, {std::ssize(values.scalars())}, values);
}

// The expected values are the published known-answer vectors for a key and a counter of 0.
TEST(BitGeneratorTest, MatchesTheKnownAnswerVectors) {
  ExpectOp(
      {.op = BuiltinOperator_STABLEHLO_RNG_BIT_GENERATOR,
       .options = "StablehloRngBitGeneratorOptions {algorithm: PHILOX}",
       .inputs = {U64({0, 0, 0})},
       .outputs = {U64({0, 1, 0}), TestTensor(DataType::kUInt32, {4},
                                              {0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8})}});
  ExpectOp({.op = BuiltinOperator_STABLEHLO_RNG_BIT_GENERATOR,
            .options = "StablehloRngBitGeneratorOptions {algorithm: THREEFRY}",
            .inputs = {U64({0, 0})},
            .outputs = {U64({0, 1}), TestTensor(DataType::kUInt32, {2}, {0x6B200159, 0x99BA4EFE})},
            .then = {{.inputs = {U64({0})}, .error = "the state has shape [1]"}}});
}

TEST(SamplerTest, HasTheMeanAndVarianceOfItsDistribution) {
  constexpr int kSampleCount = 10000;
  const auto expect_moments = [](BuiltinOperator op, double mean, double variance) {
    const auto outputs = RunOp({.op = op,
                                .options = "RandomOptions {seed: 1, seed2: 2}",
                                .inputs = {I32({1}, {kSampleCount}).Const()},
                                .outputs = {F32()}});
    ASSERT_TRUE(outputs.ok()) << outputs.status();
    double sum = 0;
    double sum_of_squares = 0;
    for (const float sample : outputs->front().values<float>()) {
      sum += sample;
      sum_of_squares += (sample - mean) * (sample - mean);
    }
    EXPECT_NEAR(sum / kSampleCount, mean, 4 * std::sqrt(variance / kSampleCount));
    EXPECT_NEAR(sum_of_squares / kSampleCount, variance, 0.06 * variance);
  };
  expect_moments(BuiltinOperator_RANDOM_UNIFORM, 0.5, 1.0 / 12);
  expect_moments(BuiltinOperator_RANDOM_STANDARD_NORMAL, 0, 1);
}

TEST(SamplerTest, NeverSamplesAClassOfZeroProbability) {
  ExpectOp({.op = BuiltinOperator_MULTINOMIAL,
            .inputs = {F32({2, 3}, {-kInf, 5, kNaN, 0, -1e30, 1e30}), I32({}, {3})},
            .outputs = {I64({2, 3}, {1, 1, 1, 2, 2, 2})},
            .then = {{.inputs = {F32({2, 0}), I32({}, {3})}, .error = "no classes"}}});
}

}  // namespace
}  // namespace twite::test
