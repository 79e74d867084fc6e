// A user's operator runs on every call, unless its spec says that it is pure.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

// The first element of the input of each run, or -1 for an empty input.
std::vector<int32_t>& GetRunLog() {
  static std::vector<int32_t> log;
  return log;
}

class LoggingCopy : public Operator {
 public:
  absl::Status Check(Node& node) override {
    return node.SetOutput(0, DataType::kInt32, node.input(0).shape());
  }

  absl::Status Run(Node& node) override {
    const absl::Span<const int32_t> input = node.input(0).values<int32_t>();
    GetRunLog().push_back(input.empty() ? -1 : input[0]);
    std::copy(input.begin(), input.end(), node.output().data<int32_t>());
    return absl::OkStatus();
  }

  std::optional<View> OutputAsView(const Node& /*node*/, int /*output*/) const override {
    return View{0, 0};
  }
};

Interpreter CreateLoggingInterpreter(const ModelBuilder& model, const OperatorSpec& spec) {
  auto registry = std::make_shared<Registry>(*BuiltinRegistry());
  registry->AddCustom("Log", spec, Registry::Make<LoggingCopy>);
  // The first replaces a builtin operator, and the second is one that Twite lacks.
  registry->Add<LoggingCopy>(BuiltinOperator_NEG, spec);
  registry->Add<LoggingCopy>(BuiltinOperator_STABLEHLO_CUSTOM_CALL, spec);
  return OrDie(Interpreter::Create(OrDie(model.Build()), registry));
}

// Returns the log of the second call, which excludes the runs of constant folding.
std::vector<int32_t> LogSecondInvoke(const ModelBuilder& model, const OperatorSpec& spec) {
  Interpreter interpreter = CreateLoggingInterpreter(model, spec);
  ExpectOk(interpreter.Invoke());
  GetRunLog().clear();
  ExpectOk(interpreter.Invoke());
  return GetRunLog();
}

TEST(PurityTest, RunsConstantUnusedAndEmptyNodesInOrderUnlessPure) {
  for (const OpCode& op : {OpCode("Log"), OpCode(BuiltinOperator_NEG),
                           OpCode(BuiltinOperator_STABLEHLO_CUSTOM_CALL)}) {
    ModelBuilder model;
    const int constant = model.Op(op, {model.Add(I32({1}, {7}).Const())}, I32());
    model.Op(op, {model.Add(I32({1}))}, I32());
    model.SetOutputs({constant, model.Op(op, {model.Add(I32({0}))}, I32())});
    const std::vector<int32_t> expected = {7, 0, -1};
    EXPECT_EQ(LogSecondInvoke(model, {}), expected);
    EXPECT_EQ(LogSecondInvoke(model, {.stateful = true}), expected);
    EXPECT_EQ(LogSecondInvoke(model, {.stateful = true, .pure = true}), expected);
    EXPECT_TRUE(LogSecondInvoke(model, {.pure = true}).empty());
  }
}

TEST(PurityTest, RunsALoopInvariantNodeInEveryIteration) {
  ModelBuilder model;
  SubgraphBuilder& condition = model.AddSubgraph();
  condition.SetOutputs({condition.Op(
      BuiltinOperator_LESS, {condition.Add(I32()), condition.Add(I32({}, {3}).Const())}, Bool())});
  SubgraphBuilder& body = model.AddSubgraph();
  const int counter = body.Add(I32());
  const int increment = body.Op("Log", {body.Add(I32({}, {1}).Const())}, I32());
  body.SetOutputs({body.Op(BuiltinOperator_ADD, {counter, increment}, I32())});
  const int start = model.Add(I32());
  model.Op(BuiltinOperator_WHILE, {start}, I32(),
           "WhileOptions {cond_subgraph_index: 1, body_subgraph_index: 2}");
  model.SetOutputs({start});
  EXPECT_EQ(LogSecondInvoke(model, {}), std::vector<int32_t>(3, 1));
}

TEST(PurityTest, KeepsVariableShapesStaticBesideADynamicCustomNode) {
  ModelBuilder model;
  const int input = model.Add(I32({2}));
  const int handle = model.Op(BuiltinOperator_VAR_HANDLE, {}, TestTensor(DataType::kResource),
                              "VarHandleOptions {shared_name: \"state\"}");
  model.AddNode({.op = BuiltinOperator_ASSIGN_VARIABLE, .inputs = {handle, input}});
  const int logged = model.Op("Log", {input}, I32());
  model.SetOutputs({logged, model.Op(BuiltinOperator_READ_VARIABLE, {handle}, I32({2}))});
  Interpreter interpreter = CreateLoggingInterpreter(model, {.shape_inputs = {0}});
  ExpectOk(interpreter.AllocateTensors());
  EXPECT_TRUE(interpreter.outputs()[0]->is_dynamic());
  EXPECT_FALSE(interpreter.outputs()[1]->is_dynamic());
}

}  // namespace
}  // namespace twite::test
