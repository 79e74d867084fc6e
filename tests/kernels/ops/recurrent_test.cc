// Tests of the recurrent operators, which keep state between time steps and between runs.
#include <gtest/gtest.h>

#include <vector>

#include "twite/op_case.h"

namespace twite::test {
namespace {

TestTensor MakeWeight(double value) { return F32({1, 1}, {value}).Const(); }
TestTensor MakeBias(double value) { return F32({1}, {value}).Const(); }
TestTensor MakeState(int batch_size) { return F32({batch_size, 1}).Variable(); }

// Returns the weights of a one-unit LSTM whose gates saturate at 1, so that its cell state is the
// cumulative sum of its inputs.
std::vector<TestTensor> MakeSummingLstm() {
  return {MakeWeight(0), MakeWeight(0), MakeWeight(1), MakeWeight(0), MakeWeight(0), MakeWeight(0),
          MakeWeight(0), MakeWeight(0), Null(),        Null(),        Null(),        MakeBias(50),
          MakeBias(50),  MakeBias(0),   MakeBias(50),  Null(),        Null()};
}

std::vector<TestTensor> Concatenate(const std::vector<std::vector<TestTensor>>& lists) {
  std::vector<TestTensor> result;
  for (const auto& list : lists) result.insert(result.end(), list.begin(), list.end());
  return result;
}

TEST(RnnTest, CarriesItsStateToTheNextRun) {
  ExpectOp(
      {.op = BuiltinOperator_UNIDIRECTIONAL_SEQUENCE_RNN,
       .inputs = {F32({1, 2, 1}, {1, 2}), MakeWeight(1), MakeWeight(10), MakeBias(0), MakeState(1)},
       .outputs = {F32({1, 2, 1}, {1, 12})},
       .then = {{.inputs = {F32({1, 2, 1}, {3, 4})}, .outputs = {F32({1, 2, 1}, {123, 1234})}},
                {.inputs = {F32({2, 2, 1})}, .error = "should have [2,1]"},
                {.inputs = {F32({1, 0, 1})}, .outputs = {F32({1, 0, 1})}},
                {.inputs = {F32({1, 2, 1}, {1, 2})}, .outputs = {F32({1, 2, 1}, {1, 12})}}}});
}

TEST(RnnTest, FeedsAnAuxInputWithoutWeightsToTheBackwardCell) {
  const std::vector<TestTensor> cell = {MakeWeight(1), MakeWeight(10), MakeBias(0), MakeState(1)};
  for (const bool time_major : {false, true}) {
    const Shape shape = time_major ? Shape{2, 1, 1} : Shape{1, 2, 1};
    ExpectOp({.op = BuiltinOperator_BIDIRECTIONAL_SEQUENCE_RNN,
              .options = time_major ? "BidirectionalSequenceRNNOptions {time_major: true}" : "",
              .inputs = Concatenate({{F32(shape, {1, 2})}, cell, cell, {F32(shape, {3, 4})}}),
              .outputs = {F32(shape, {1, 12}), F32(shape, {43, 4})}});
  }
}

TEST(LstmTest, ClipsTheCellState) {
  const TestTensor x = F32({1, 1}, {2});
  ExpectOp({.op = BuiltinOperator_LSTM,
            .options = "LSTMOptions {cell_clip: 5}",
            .inputs = Concatenate({{x}, MakeSummingLstm(), {MakeState(1), MakeState(1)}}),
            .outputs = {x},
            .then = {{.outputs = {x.Filled(4)}}, {.outputs = {x.Filled(5)}}}});
}

TEST(LstmTest, KeepsBatchEntriesSeparateWhenMergingOutputs) {
  ExpectOp({.op = BuiltinOperator_BIDIRECTIONAL_SEQUENCE_LSTM,
            .options = "BidirectionalSequenceLSTMOptions {merge_outputs: true, time_major: false}",
            .inputs = Concatenate({{F32({2, 2, 1}, {1, 2, 10, 20})},
                                   MakeSummingLstm(),
                                   MakeSummingLstm(),
                                   std::vector(4, MakeState(2))}),
            .outputs = {F32({2, 2, 2}, {1, 3, 3, 2, 10, 30, 30, 20})}});
}

TEST(LstmTest, RejectsInconsistentOperands) {
  const auto expect_error = [](int input, const TestTensor& operand, const char* error) {
    std::vector<TestTensor> inputs =
        Concatenate({{F32({1, 1})}, MakeSummingLstm(), {MakeState(1), MakeState(1)}});
    inputs[input] = operand;
    ExpectOp({.op = BuiltinOperator_LSTM, .inputs = inputs, .error = error});
  };
  expect_error(1, Null(), "input 5 belongs to the input gate");
  expect_error(6, F32({1, 2}).Const(), "input 6 (recurrent weights) has shape [1,2]");
  expect_error(9, MakeBias(0), "input 10 (peephole weights) is missing");
  expect_error(19, MakeState(2), "input 19 (the cell state) has shape [2,1]");
}

TEST(SvdfTest, FiltersItsLatestFeatures) {
  const std::vector<TestTensor> inputs = {F32({1, 1}, {1}), MakeWeight(2),
                                          F32({1, 2}, {10, 1}).Const(), Null(),
                                          F32({1, 2}).Variable()};
  ExpectOp({.op = BuiltinOperator_SVDF,
            .options = "SVDFOptions {rank: 1}",
            .inputs = inputs,
            .outputs = {F32({1, 1}, {2})},
            .then = {{.inputs = {F32({1, 1}, {3})}, .outputs = {F32({1, 1}, {26})}},
                     {.inputs = {F32({1, 1}, {0})}, .outputs = {F32({1, 1}, {60})}}}});
  ExpectOp({.op = BuiltinOperator_SVDF, .inputs = inputs, .error = "the rank is 0"});
}

}  // namespace
}  // namespace twite::test
