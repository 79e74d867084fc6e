// Tests that LOG(EXP(x) + 1) runs as a SOFTPLUS, which does not overflow.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/generators/trial.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

int AddSoftplus(ModelBuilder& model, int exponential, int addend, bool is_swapped) {
  const std::vector<int> operands =
      is_swapped ? std::vector{addend, exponential} : std::vector{exponential, addend};
  return model.Op(BuiltinOperator_LOG, {model.Op(BuiltinOperator_ADD, operands, F32())}, F32());
}

TEST(SoftplusTest, LargeArgumentsDoNotOverflow) {
  const TestTensor x = F32({4}, {100, -200, kInf, -kInf});
  for (const bool is_swapped : {false, true}) {
    for (const TestTensor& ones : {F32({}, {1}), F32({4}).Filled(1), F16({1}, {1})}) {
      ModelBuilder model;
      const int input = model.Add(x);
      const int exponential = model.Op(BuiltinOperator_EXP, {input}, F32());
      const int other_consumer = model.Op(BuiltinOperator_NEG, {exponential}, F32());
      int addend = model.Add(ones.Const());
      if (ones.type() == DataType::kFloat16) {
        addend = model.Op(BuiltinOperator_DEQUANTIZE, {addend}, F32());
      }
      model.SetOutputs({AddSoftplus(model, exponential, addend, is_swapped), other_consumer});
      Interpreter interpreter = CreateInterpreter(model);
      EXPECT_EQ(RunAndFormatOutputs(interpreter, {x}), "[4] 100,0,inf,0; [4] -inf,-0,-inf,-0");
    }
  }
}

TEST(SoftplusTest, AddendMayBroadcastTheArgument) {
  ModelBuilder model;
  const int exponential = model.Op(BuiltinOperator_EXP, {model.Add(F32({2}))}, F32());
  model.SetOutputs(
      {AddSoftplus(model, exponential, model.Add(F32({2, 1}).Filled(1).Const()), false)});
  Interpreter interpreter = CreateInterpreter(model);
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {F32({2}, {100, 200})}), "[2,2] 100,200,100,200");
}

// Generates a softplus or a Mish, or the same nodes with an addend other than 1.
void GenerateSoftplus(RandomGraph& graph) {
  const Shape shape = graph.GenerateShape(graph.UniformInt(1, 4));
  const int x = graph.AddInput(F32(shape).Between(-30, 30));
  const int exponential = graph.Op(BuiltinOperator_EXP, {x}, F32());
  if (graph.Bernoulli(1, 4)) graph.AddOutput(exponential);
  const TestTensor addend = F32(graph.GenerateBroadcastableShape(shape));
  const int constant =
      graph.Add((graph.Bernoulli(1, 4) ? addend.Between(1, 2) : addend.Filled(1)).Const());
  int y = AddSoftplus(graph, exponential, constant, graph.Bernoulli(1, 2));
  if (graph.Bernoulli(1, 2)) {
    y = graph.Op(BuiltinOperator_MUL, {x, graph.Op(BuiltinOperator_TANH, {y}, F32())}, F32());
  }
  graph.AddOutput(y);
}

TEST(SoftplusTest, AgreesWithTheReference) {
  for (const CoverageCounts& coverage :
       ExpectAgreement({"Softplus", GenerateSoftplus},
                       {{.count = 30}, {.count = 15, .special_values = true}})) {
    EXPECT_TRUE(coverage.contains("SOFTPLUS"));
  }
}

}  // namespace
}  // namespace twite::test
