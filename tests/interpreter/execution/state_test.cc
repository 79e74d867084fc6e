// Saving and restoring state, independence from earlier shapes, and exclusive access.
#include <gtest/gtest.h>

#include <cstdint>
#include <thread>
#include <vector>

#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

// Outputs the negated value of a variable that starts as [10], and then assigns the input to it.
ModelBuilder BuildDelayLine() {
  const auto open_variable = [](SubgraphBuilder& graph) {
    return graph.Op(BuiltinOperator_VAR_HANDLE, {}, TestTensor(DataType::kResource),
                    R"(VarHandleOptions {shared_name: "previous"})");
  };
  ModelBuilder model;
  SubgraphBuilder& initializer = model.AddSubgraph();
  initializer.MultiOp(BuiltinOperator_ASSIGN_VARIABLE,
                      {open_variable(initializer), initializer.Add(I32({1}, {10}).Const())}, {});
  model.MultiOp(BuiltinOperator_CALL_ONCE, {}, {}, "CallOnceOptions {init_subgraph_index: 1}");
  const int handle = open_variable(model);
  const int previous = model.Op(BuiltinOperator_READ_VARIABLE, {handle}, I32({1}));
  model.MultiOp(BuiltinOperator_ASSIGN_VARIABLE, {handle, model.Add(I32({1}))}, {});
  model.SetOutputs({model.Op(BuiltinOperator_NEG, {previous}, I32())});
  return model;
}

TEST(StateTest, RestoreRewindsAnInterpreterAndMalformedDataChangesNothing) {
  Interpreter interpreter = CreateInterpreter(BuildDelayLine());
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {I32({2}, {1, 2})}), "[1] -10");
  const Memory state = OrDie(interpreter.SaveState());
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {I32({1}, {3})}), "[2] -1,-2");
  ExpectError(interpreter.RestoreState({state.data(), state.size() - 1}), "truncated");
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {I32({1}, {4})}), "[1] -3");
  ExpectOk(interpreter.RestoreState({state.data(), state.size()}));
  EXPECT_EQ(RunAndFormatOutputs(interpreter), "[2] -1,-2");
  EXPECT_EQ(RunAndFormatOutputs(interpreter), "[2] -1,-2");
}

TEST(StateTest, ThePlanDoesNotDependOnEarlierVariableShapes) {
  Interpreter interpreter = CreateInterpreter(BuildDelayLine());
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {I32({1}, {1})}), "[1] -10");
  EXPECT_FALSE(interpreter.outputs()[0]->is_dynamic());
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {I32({2}, {2, 3})}), "[1] -1");
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {I32({1}, {4})}), "[2] -2,-3");
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {I32({1}, {5})}), "[1] -4");
  EXPECT_FALSE(interpreter.outputs()[0]->is_dynamic());
}

TEST(StateTest, AnIntermediateTensorIsAnErrorThatNamesTheOption) {
  ModelBuilder model;
  const int negated = model.Op(BuiltinOperator_NEG, {model.Add(F32({1}))}, F32());
  model.SetOutputs({model.Op(BuiltinOperator_SQUARE, {negated}, F32())});
  Interpreter interpreter = CreateInterpreter(model);
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {F32({1}, {3})}), "[1] 9");
  ExpectError(interpreter.GetTensor(negated), "InterpreterOptions::preserve_all_tensors");
}

TEST(StateTest, ASecondThreadGetsAnError) {
  Interpreter interpreter = CreateInterpreter(BuildDelayLine());
  std::vector<absl::Status> results;
  ExpectOk(interpreter.Invoke([&](int /*step*/) {
    ExpectOk(interpreter.GetTensor(interpreter.inputs()[0]->index()).status());
    std::thread([&] {
      results = {interpreter.Invoke(),
                 interpreter.AllocateTensors(),
                 interpreter.ResizeInput(0, {2}),
                 interpreter.SetInput(0, std::vector<int32_t>{1}),
                 interpreter.GetOutput<int32_t>(0).status(),
                 interpreter.ResetVariableTensors(),
                 interpreter.SaveState().status()};
    }).join();
  }));
  ASSERT_FALSE(results.empty());
  for (const absl::Status& result : results) ExpectError(result, "another thread is using");
  std::thread([&] { EXPECT_EQ(RunAndFormatOutputs(interpreter), "[1] 0"); }).join();
}

}  // namespace
}  // namespace twite::test
