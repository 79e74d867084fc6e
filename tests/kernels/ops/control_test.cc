// Tests for the operators that call subgraphs, and for the resources that subgraphs share.
#include <gtest/gtest.h>

#include <vector>

#include "tests/interpreter/helpers.h"
#include "twite/op_case.h"

namespace twite::test {
namespace {

// Builds a loop that runs while a counter is positive. `update` adds the nodes that compute the
// next values of two vectors.
ModelBuilder BuildLoopModel(std::vector<int> (*update)(SubgraphBuilder& body, int a, int b)) {
  ModelBuilder model;
  const auto add_inputs = [](SubgraphBuilder& graph) {
    return std::vector{graph.Add(I32()), graph.Add(F32({1})), graph.Add(F32({1}))};
  };
  SubgraphBuilder& condition = model.AddSubgraph();
  const int counter = add_inputs(condition)[0];
  condition.SetOutputs({condition.Op(BuiltinOperator_GREATER,
                                     {counter, condition.Add(I32({}, {0}).Const())}, Bool())});
  SubgraphBuilder& body = model.AddSubgraph();
  const std::vector<int> values = add_inputs(body);
  const std::vector<int> next = update(body, values[1], values[2]);
  body.SetOutputs({body.Op(BuiltinOperator_SUB, {values[0], body.Add(I32({}, {1}).Const())}, I32()),
                   next[0], next[1]});
  const std::vector<int> results =
      model.MultiOp(BuiltinOperator_WHILE, add_inputs(model), {I32(), F32(), F32()},
                    "WhileOptions {cond_subgraph_index: 1, body_subgraph_index: 2}");
  model.SetOutputs({results[1], results[2]});
  return model;
}

Invocation MakeLoopInvocation(int iteration_count, const TestTensor& a, const TestTensor& b) {
  return {.inputs = {I32({}, {iteration_count}), F32({1}, {1}), F32({1}, {2})}, .outputs = {a, b}};
}

TEST(WhileTest, SwapsLoopCarriedValues) {
  const TestTensor one = F32({1}, {1});
  const TestTensor two = F32({1}, {2});
  const std::vector<Invocation> runs = {MakeLoopInvocation(3, two, one),
                                        MakeLoopInvocation(0, one, two),
                                        MakeLoopInvocation(2, one, two)};
  ExpectModel(BuildLoopModel([](SubgraphBuilder& /*body*/, int a, int b) {
                return std::vector{b, a};
              }),
              runs);
  ExpectModel(BuildLoopModel([](SubgraphBuilder& body, int a, int b) {
                const int shape = body.Add(I32({1}, {1}).Const());
                return std::vector{body.Op(BuiltinOperator_RESHAPE, {b, shape}, F32()),
                                   body.Op(BuiltinOperator_RESHAPE, {a, shape}, F32())};
              }),
              runs);
}

TEST(WhileTest, ForwardsInputToDifferentOutput) {
  ExpectModel(BuildLoopModel([](SubgraphBuilder& body, int a, int b) {
                return std::vector{body.Op(BuiltinOperator_ADD, {a, b}, F32()), a};
              }),
              {MakeLoopInvocation(4, F32({1}, {11}), F32({1}, {7}))});
}

TEST(WhileTest, ResetsGrownValueOnEachRun) {
  const TestTensor two = F32({1}, {2});
  ExpectModel(BuildLoopModel([](SubgraphBuilder& body, int a, int b) {
                return std::vector{body.Op(BuiltinOperator_CONCATENATION, {a, b}, F32()), b};
              }),
              {MakeLoopInvocation(3, F32({4}, {1, 2, 2, 2}), two),
               MakeLoopInvocation(1, F32({2}, {1, 2}), two)});
}

// Builds a conditional whose subgraph 1 negates a vector and whose subgraph 2 concatenates it with
// itself.
ModelBuilder BuildConditionalModel(BuiltinOperator op, const TestTensor& selector,
                                   const char* options) {
  ModelBuilder model;
  SubgraphBuilder& negate = model.AddSubgraph();
  negate.SetOutputs({negate.Op(BuiltinOperator_NEG, {negate.Add(F32({1}))}, F32())});
  SubgraphBuilder& repeat = model.AddSubgraph();
  const int x = repeat.Add(F32({1}));
  repeat.SetOutputs({repeat.Op(BuiltinOperator_CONCATENATION, {x, x}, F32())});
  model.SetOutputs(
      {model.Op(op, {model.Add(selector), model.Add(F32({1}, {3}).Const())}, F32(), options)});
  return model;
}

TEST(ConditionalTest, ReturnsShapeOfSelectedBranch) {
  const TestTensor negated = F32({1}, {-3});
  const TestTensor repeated = F32({2}, {3, 3});
  ExpectModel(BuildConditionalModel(BuiltinOperator_IF, Bool(),
                                    "IfOptions {then_subgraph_index: 1, else_subgraph_index: 2}"),
              {{.inputs = {Bool({}, {0})}, .outputs = {repeated}},
               {.inputs = {Bool({}, {1})}, .outputs = {negated}}});
  ExpectModel(BuildConditionalModel(BuiltinOperator_STABLEHLO_CASE, I32(),
                                    "StablehloCaseOptions {branch_subgraph_indices: [1, 2]}"),
              {{.inputs = {I32({}, {0})}, .outputs = {negated}},
               {.inputs = {I32({}, {-5})}, .outputs = {repeated}}});
}

TEST(ConditionalTest, RejectsMissingOrRecursiveSubgraphs) {
  ExpectModel(
      BuildConditionalModel(BuiltinOperator_IF, Bool(), "IfOptions {then_subgraph_index: 3}"),
      {{.error = "there are 3 subgraphs"}});
  ExpectModel(
      BuildConditionalModel(BuiltinOperator_IF, Bool(), "IfOptions {then_subgraph_index: 1}"),
      {{.error = "subgraph 0 calls itself"}});
}

TEST(ConditionalTest, RunsCompositeDecomposition) {
  ModelBuilder model;
  SubgraphBuilder& body = model.AddSubgraph();
  body.SetOutputs({body.Op(BuiltinOperator_SQUARE, {body.Add(F32({1}))}, F32())});
  model.SetOutputs({model.Op(
      BuiltinOperator_STABLEHLO_COMPOSITE, {model.Add(F32({2}, {2, 3}))}, F32(),
      R"(StableHLOCompositeOptions {name: "any.name", decomposition_subgraph_index: 1})")});
  ExpectModel(model, {{.outputs = {F32({2}, {4, 9})}}});
}

int AddVariableHandle(SubgraphBuilder& graph) {
  return graph.Op(BuiltinOperator_VAR_HANDLE, {}, TestTensor(DataType::kResource),
                  R"(VarHandleOptions {shared_name: "total"})");
}

TEST(VariableTest, IsInitializedOnceAndPersistsAcrossRuns) {
  ModelBuilder model;
  SubgraphBuilder& init = model.AddSubgraph();
  init.MultiOp(BuiltinOperator_ASSIGN_VARIABLE,
               {AddVariableHandle(init), init.Add(I32({}, {10}).Const())}, {});
  model.MultiOp(BuiltinOperator_CALL_ONCE, {}, {}, "CallOnceOptions {init_subgraph_index: 1}");
  const int handle = AddVariableHandle(model);
  const int before = model.Op(BuiltinOperator_READ_VARIABLE, {handle}, I32());
  model.MultiOp(BuiltinOperator_ASSIGN_VARIABLE,
                {handle, model.Op(BuiltinOperator_ADD, {before, model.Add(I32({}, {1}))}, I32())},
                {});
  model.SetOutputs({before});
  ExpectModel(model, {{.outputs = {I32({}, {10})}}, {.outputs = {I32({}, {11})}}});
}

TEST(VariableTest, SupportsShapeChangeBetweenRuns) {
  ModelBuilder model;
  SubgraphBuilder& init = model.AddSubgraph();
  init.MultiOp(BuiltinOperator_ASSIGN_VARIABLE,
               {AddVariableHandle(init), init.Add(I32({1}, {10}).Const())}, {});
  model.MultiOp(BuiltinOperator_CALL_ONCE, {}, {}, "CallOnceOptions {init_subgraph_index: 1}");
  const int handle = AddVariableHandle(model);
  const int before = model.Op(BuiltinOperator_READ_VARIABLE, {handle}, I32());
  model.MultiOp(BuiltinOperator_ASSIGN_VARIABLE, {handle, model.Add(I32({1}))}, {});
  model.SetOutputs({model.Op(BuiltinOperator_NEG, {before}, I32())});
  ExpectModel(model, {{.inputs = {I32({1}, {1})}, .outputs = {I32({1}, {-10})}},
                      {.inputs = {I32({2}, {2, 3})}, .outputs = {I32({1}, {-1})}},
                      {.inputs = {I32({2}, {4, 5})}, .outputs = {I32({2}, {-2, -3})}}});
}

TEST(VariableTest, SupportsShapeChangeFromAnotherSubgraph) {
  ModelBuilder model;
  for (const TestTensor& value : {I32({1}, {1}), I32({3}, {2, 3, 4})}) {
    SubgraphBuilder& writer = model.AddSubgraph();
    writer.MultiOp(BuiltinOperator_ASSIGN_VARIABLE,
                   {AddVariableHandle(writer), writer.Add(value.Const())}, {});
  }
  const int value = model.Op(BuiltinOperator_READ_VARIABLE, {AddVariableHandle(model)}, I32());
  model.SetOutputs({model.Op(BuiltinOperator_NEG, {value}, I32())});
  Interpreter interpreter = CreateInterpreter(model);
  ExpectOk(OrDie(interpreter.GetSubgraph(1)).Invoke());
  EXPECT_EQ(RunAndFormatOutputs(interpreter), "[1] -1");
  ExpectOk(OrDie(interpreter.GetSubgraph(2)).Invoke());
  EXPECT_EQ(RunAndFormatOutputs(interpreter), "[3] -2,-3,-4");
}

TEST(VariableTest, KeepsValueIfAllocationFails) {
  ModelBuilder model;
  for (const TestTensor& value : {I32({1}, {7}), I32({1000})}) {
    SubgraphBuilder& writer = model.AddSubgraph();
    writer.MultiOp(BuiltinOperator_ASSIGN_VARIABLE,
                   {AddVariableHandle(writer), writer.Add(value.Const())}, {});
  }
  model.SetOutputs({model.Op(BuiltinOperator_READ_VARIABLE, {AddVariableHandle(model)}, I32())});
  Interpreter interpreter = CreateInterpreter(model);
  ExpectOk(OrDie(interpreter.GetSubgraph(1)).Invoke());
  Runner large = OrDie(interpreter.GetSubgraph(2));
  ExpectOk(large.AllocateTensors());
  const size_t limit = Memory::Limit();
  Memory::SetLimit(Memory::InUse());
  EXPECT_TRUE(absl::IsResourceExhausted(large.Invoke()));
  Memory::SetLimit(limit);
  EXPECT_EQ(RunAndFormatOutputs(interpreter), "[1] 7");
}

TEST(VariableTest, RejectsReadBeforeAssignment) {
  ModelBuilder model;
  model.SetOutputs({model.Op(BuiltinOperator_READ_VARIABLE, {AddVariableHandle(model)}, I32())});
  ExpectModel(model, {{.error = "read before anything is assigned"}});
}

}  // namespace
}  // namespace twite::test
