// Resizing, signatures, state, errors and memory, through the public API.
#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

// The output is -x + [10,20].
ModelBuilder BuildNegateAndAdd() {
  ModelBuilder model;
  const int negated = model.Op(BuiltinOperator_NEG, {model.Add(F32({1, 2}).Named("x"))}, F32());
  const int bias = model.Add(F32({2}, {10, 20}).Const());
  model.SetOutputs({model.Op(BuiltinOperator_ADD, {negated, bias}, F32().Named("y"))});
  return model;
}

// Decrements its input until it is zero.
ModelBuilder BuildCountdown() {
  ModelBuilder model;
  SubgraphBuilder& condition = model.AddSubgraph();
  condition.SetOutputs(
      {condition.Op(BuiltinOperator_NOT_EQUAL,
                    {condition.Add(I64()), condition.Add(I64({}, {0}).Const())}, Bool())});
  SubgraphBuilder& body = model.AddSubgraph();
  body.SetOutputs(
      {body.Op(BuiltinOperator_SUB, {body.Add(I64()), body.Add(I64({}, {1}).Const())}, I64())});
  model.SetOutputs({model.Op(BuiltinOperator_WHILE, {model.Add(I64())}, I64(),
                             "WhileOptions {cond_subgraph_index: 1, body_subgraph_index: 2}")});
  return model;
}

TEST(InterpreterTest, SetsInputsInvokesAndReadsOutputs) {
  Interpreter interpreter = CreateInterpreter(BuildNegateAndAdd());
  ExpectError(interpreter.GetOutput<float>(0), "has no value");
  ExpectOk(interpreter.SetInput(*interpreter.InputPosition("x"), std::vector<float>{1, 2}));
  ExpectOk(interpreter.Invoke());
  EXPECT_EQ(OrDie(interpreter.GetOutput<float>(0))[1], 18);
  // A run does not modify its inputs.
  EXPECT_EQ(RunAndFormatOutputs(interpreter), "[1,2] 9,18");
}

TEST(InterpreterTest, ErrorsNameTheInvalidArgument) {
  Interpreter interpreter = CreateInterpreter(BuildNegateAndAdd());
  ExpectError(interpreter.SetInput(1, std::vector<float>(2)), "there is no input 1");
  ExpectError(interpreter.SetInput(0, std::vector<float>(3)), "float32[1,2]");
  ExpectError(interpreter.SetInput(0, std::vector<int32_t>(2)), "not int32");
  ExpectError(interpreter.ResizeInput(0, {2, -2}), "negative dimension");
  ExpectError(interpreter.OutputPosition("z"), "there is no output 'z'; the outputs are 'y'");
  ExpectError(interpreter.GetTensor(4), "there is no tensor 4; the subgraph has 4");
  ExpectError(interpreter.GetSubgraph(1), "there is no subgraph 1");
  ExpectError(interpreter.GetSignature(), "the model has no signatures");
  ExpectError(Interpreter::Create(interpreter.model(), BuiltinRegistry(), {.num_threads = 0}),
              "num_threads is 0");
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {F32({1, 2}, {1, 2})}), "[1,2] 9,18");
}

TEST(InterpreterTest, ResizesAndRecoversFromAnInvalidShape) {
  for (const KernelSet kernels : {KernelSet::kAll, KernelSet::kReference}) {
    Interpreter interpreter = CreateInterpreter(BuildNegateAndAdd(), {}, kernels);
    EXPECT_EQ(RunAndFormatOutputs(interpreter, {F32({2, 2}, {1, 2, 3, 4})}), "[2,2] 9,18,7,16");
    ExpectOk(interpreter.ResizeInput(0, {2, 2}));
    EXPECT_TRUE(interpreter.is_allocated());
    ExpectOk(interpreter.ResizeInput(0, {3}));
    ExpectError(interpreter.AllocateTensors(), "node 1 (ADD of float32[3], float32[2])");
    EXPECT_FALSE(interpreter.is_allocated());
    EXPECT_EQ(RunAndFormatOutputs(interpreter, {F32({0, 2})}), "[0,2] ");
    EXPECT_EQ(RunAndFormatOutputs(interpreter, {F32({}, {1})}), "[2] 9,19");
  }
}

TEST(InterpreterTest, ADataDependentShapeAffectsOnlyTheNodesAfterIt) {
  ModelBuilder model;
  const int inverted = model.Op(BuiltinOperator_LOGICAL_NOT, {model.Add(Bool({3}))}, Bool());
  const int indices = model.Op(BuiltinOperator_WHERE, {inverted}, I64());
  model.SetOutputs({inverted, model.Op(BuiltinOperator_NEG, {indices}, I64())});
  Interpreter interpreter = CreateInterpreter(model);
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {Bool({3}, {1, 0, 0})}),
            "[3] false,true,true; [2,1] -1,-2");
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {Bool({3}, {1, 1, 1})}),
            "[3] false,false,false; [0,1] ");
  EXPECT_FALSE(interpreter.outputs()[0]->is_dynamic());
  EXPECT_TRUE(interpreter.outputs()[1]->is_dynamic());
}

TEST(InterpreterTest, RunsAgainAfterAFailedRunAndOwnsItsStrings) {
  ModelBuilder model;
  model.SetOutputs(
      {model.Op(BuiltinOperator_GATHER, {model.Add(Str({2})), model.Add(I32({1}))}, Str())});
  Interpreter interpreter = CreateInterpreter(model);
  ExpectError(Invalid(RunAndFormatOutputs(interpreter, {Str({2}, {"a", "bc"}), I32({1}, {2})})),
              "node 0 (GATHER of string[2], int32[1]): ");
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {Str({2}, {"a", "bc"}), I32({1}, {1})}),
            R"([1] "bc")");
  ExpectOk(interpreter.SetInput(0, std::vector<std::string_view>{"other", "words"}));
  EXPECT_EQ(PrintElements(*interpreter.outputs()[0]), R"("bc")");
}

TEST(InterpreterTest, SignaturesHaveTheirOwnNamesAndShareVariables) {
  constexpr const char* kHandle = R"(VarHandleOptions {shared_name: "v"})";
  ModelBuilder model;
  const int value = model.Add(I32({1}));
  const int handle =
      model.Op(BuiltinOperator_VAR_HANDLE, {}, TestTensor(DataType::kResource), kHandle);
  model.MultiOp(BuiltinOperator_ASSIGN_VARIABLE, {handle, value}, {});
  SubgraphBuilder& reader = model.AddSubgraph();
  const int stored = reader.Op(
      BuiltinOperator_READ_VARIABLE,
      {reader.Op(BuiltinOperator_VAR_HANDLE, {}, TestTensor(DataType::kResource), kHandle)}, I32());
  reader.SetOutputs({stored});
  model.AddSignature({.key = "put", .inputs = {{"value", value}}});
  model.AddSignature({.key = "get", .outputs = {{"stored", stored}}, .subgraph = 1});

  Interpreter interpreter = CreateInterpreter(model);
  ExpectError(interpreter.GetSignature(), "a signature key is needed; the model has 'put', 'get'");
  ExpectError(interpreter.GetSignature("set"), "there is no signature 'set'");
  Runner put = OrDie(interpreter.GetSignature("put"));
  Runner get = OrDie(interpreter.GetSignature("get"));
  EXPECT_EQ(put.input_names()[0], "value");
  EXPECT_EQ(get.output_names()[0], "stored");
  // Runners outlive a move of their interpreter.
  const Interpreter moved = std::move(interpreter);
  EXPECT_EQ(RunAndFormatOutputs(put, {I32({1}, {7})}), "");
  EXPECT_EQ(RunAndFormatOutputs(get), "[1] 7");
  EXPECT_EQ(RunAndFormatOutputs(put, {I32({2}, {8, 9})}), "");
  EXPECT_EQ(RunAndFormatOutputs(get), "[2] 8,9");
}

TEST(InterpreterTest, StateIsPerInterpreterAndPersistsUntilReset) {
  ModelBuilder model;
  const TestTensor one = F32({1, 1}, {1}).Const();
  model.SetOutputs({model.Op(BuiltinOperator_RNN,
                             {model.Add(F32({1, 1})), model.Add(one), model.Add(one),
                              model.Add(F32({1}, {0}).Const()), model.Add(F32({1, 1}).Variable())},
                             F32())});
  Interpreter first = CreateInterpreter(model);
  Interpreter second = OrDie(Interpreter::Create(first.model(), BuiltinRegistry()));
  EXPECT_EQ(RunAndFormatOutputs(first, {F32({1, 1}, {2})}), "[1,1] 2");
  EXPECT_EQ(RunAndFormatOutputs(first), "[1,1] 4");
  EXPECT_EQ(RunAndFormatOutputs(second, {F32({1, 1}, {1})}), "[1,1] 1");
  ExpectOk(first.ResetVariableTensors());
  EXPECT_EQ(RunAndFormatOutputs(first), "[1,1] 2");
}

TEST(InterpreterTest, TimeLimitAndCancelStopAnInfiniteLoop) {
  Interpreter interpreter = CreateInterpreter(BuildCountdown());
  ExpectOk(interpreter.SetInput(0, std::vector<int64_t>{-1}));
  interpreter.SetTimeLimit(std::chrono::milliseconds(1));
  EXPECT_TRUE(absl::IsDeadlineExceeded(interpreter.Invoke()));
  interpreter.SetTimeLimit(kNoTimeLimit);
  interpreter.SetStopCheck([&, check_count = 0]() mutable {
    if (++check_count == 100) interpreter.Cancel();
    return absl::OkStatus();
  });
  EXPECT_TRUE(absl::IsCancelled(interpreter.Invoke()));
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {I64({}, {3})}), "[] 0");
}

TEST(InterpreterTest, AnotherThreadCancelsAnInfiniteLoop) {
  Interpreter interpreter = CreateInterpreter(BuildCountdown(), {.num_threads = 2});
  for (int iteration = 0; iteration < 20; ++iteration) {
    // Cancel has no effect between runs, so the other thread calls it repeatedly.
    const std::jthread canceller([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::yield()) interpreter.Cancel();
    });
    ExpectOk(interpreter.SetInput(0, std::vector<int64_t>{-1}));
    EXPECT_TRUE(absl::IsCancelled(interpreter.Invoke()));
  }
  EXPECT_EQ(RunAndFormatOutputs(interpreter, {I64({}, {3})}), "[] 0");
}

TEST(InterpreterTest, ReusesMemoryUnlessAllTensorsArePreserved) {
  constexpr size_t kTensorBytes = 4096;
  ModelBuilder model;
  int tensor = model.Add(F32({1024}));
  for (int i = 0; i < 8; ++i) tensor = model.Op(BuiltinOperator_NEG, {tensor}, F32());
  model.SetOutputs({tensor});

  Interpreter reusing = CreateInterpreter(model, {}, KernelSet::kReference);
  ExpectOk(reusing.AllocateTensors());
  EXPECT_EQ(reusing.Plan().size(), 8);
  EXPECT_LE(reusing.arena_size(), 2 * kTensorBytes);

  Interpreter preserving = CreateInterpreter(model, {.preserve_all_tensors = true});
  ExpectOk(preserving.SetInput(0, std::vector<float>(1024, 3)));
  ExpectOk(preserving.Invoke());
  for (int index = 0; index <= 8; ++index) {
    EXPECT_EQ(OrDie(preserving.GetTensor(index))->data<float>()[0], index % 2 == 0 ? 3 : -3);
  }
}

}  // namespace
}  // namespace twite::test
