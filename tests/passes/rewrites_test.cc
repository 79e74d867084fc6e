// States the operators of a small graph before and after each pass. The tests use a FusingBackend,
// so their expectations hold on every processor.
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "kernels/ops/neural/convolution.h"
#include "tests/interpreter/helpers.h"
#include "tests/passes/pass_helpers.h"

namespace twite::test {
namespace {

constexpr const char* kValidConvolution =
    "Conv2DOptions {padding: VALID, stride_w: 1, stride_h: 1}";

class RewritesTest : public testing::Test {
 protected:
  // Runs only `pass_name`, after `prerequisite` if there is one. Expects these operators in
  // `subgraph` before and after the pass, and the outputs of the reference kernels.
  void ExpectRewrite(std::string_view pass_name, std::string_view expected_before,
                     std::string_view expected_after, std::string_view prerequisite = "",
                     int subgraph = 0) {
    FilterPasses(*registry_, [&](auto name) { return name == pass_name || name == prerequisite; });
    std::vector<std::string> model_ops;
    for (const auto& node : subgraph == 0 ? model_.nodes() : loop_body_->nodes()) {
      model_ops.emplace_back(EnumNameBuiltinOperator(node.op.builtin));
    }
    std::vector<std::string> ops;
    std::string before;
    InterpreterOptions options;
    options.pass_observer = [&](const PassInfo& pass) {
      if (pass.subgraph != subgraph) return;
      if (pass.name == registry_->passes().front().name) ops = model_ops;
      before = absl::StrJoin(ops, " ");
      ops.clear();
      for (const auto& node : pass.nodes) ops.emplace_back(node.op);
    };
    ExpectOk(OrDie(Interpreter::Create(OrDie(model_.Build()), registry_, options)).Invoke());
    EXPECT_EQ(before, expected_before);
    EXPECT_EQ(absl::StrJoin(ops, " "), expected_after);
    ExpectOk(CompareWithReference(model_, registry_, /*tolerance_scale=*/4).status());
  }

  int AddInput(const Shape& shape) { return model_.Add(F32(shape)); }
  int AddConstant(const TestTensor& tensor) { return model_.Add(tensor.Const()); }
  int AddInt32List(const std::vector<int>& values) {
    return AddConstant(I32({std::ssize(values)}, values));
  }
  int AddOp(BuiltinOperator code, const std::vector<int>& inputs, const OpOptions& options = {}) {
    return model_.Op(code, inputs, F32(), options);
  }
  int AddTranspose(int input, const std::vector<int>& permutation) {
    return AddOp(BuiltinOperator_TRANSPOSE, {input, AddInt32List(permutation)});
  }
  // Adds a 3x3 convolution with 4 input and 4 output channels.
  int AddConvolution(int input) {
    return AddOp(BuiltinOperator_CONV_2D,
                 {input, AddConstant(F32({4, 3, 3, 4})), AddConstant(F32({4}))}, kValidConvolution);
  }
  int AddRowMean(int input) {
    return AddOp(BuiltinOperator_MEAN, {input, AddInt32List({1})},
                 "ReducerOptions {keep_dims: true}");
  }

  ModelBuilder model_;
  SubgraphBuilder* loop_body_ = nullptr;
  std::shared_ptr<Registry> registry_ = CreateFusingRegistry();
};

TEST_F(RewritesTest, ConvertBatchMatMulConvertsOnlyConstantOperands) {
  const int x = AddInput({2, 3, 4});
  model_.SetOutputs({AddOp(BuiltinOperator_BATCH_MATMUL, {x, AddConstant(F32({4, 5}))}),
                     AddOp(BuiltinOperator_BATCH_MATMUL, {x, AddInput({4, 5})})});
  ExpectRewrite("convert_batch_matmul", "BATCH_MATMUL BATCH_MATMUL",
                "FULLY_CONNECTED BATCH_MATMUL");
}

TEST_F(RewritesTest, HoistLoopInvariantsHoistsTheInputProjection) {
  const auto add_loop_values = [](SubgraphBuilder& graph) {
    return std::vector{graph.Add(I32({}, {0})), graph.Add(F32({3, 1, 4})), graph.Add(F32({1, 2}))};
  };
  SubgraphBuilder& condition = model_.AddSubgraph();
  const int counter = add_loop_values(condition)[0];
  condition.SetOutputs(
      {condition.Op(BuiltinOperator_LESS, {counter, condition.Add(I32({}, {3}).Const())}, Bool())});
  SubgraphBuilder& body = *(loop_body_ = &model_.AddSubgraph());
  const std::vector<int> values = add_loop_values(body);
  const int row = body.Op(BuiltinOperator_GATHER, {values[1], values[0]}, F32());
  const int projection =
      body.Op(BuiltinOperator_FULLY_CONNECTED, {row, body.Add(F32({2, 4}).Const())}, F32());
  const int state = body.Op(BuiltinOperator_SUB, {projection, values[2]}, F32());
  const int next = body.Op(BuiltinOperator_ADD, {values[0], body.Add(I32({}, {1}).Const())}, I32());
  body.SetOutputs({next, values[1], state});
  model_.SetOutputs(
      {model_.MultiOp(BuiltinOperator_WHILE, add_loop_values(model_), {I32(), F32(), F32()},
                      "WhileOptions {cond_subgraph_index: 1, body_subgraph_index: 2}")[2]});
  ExpectRewrite("hoist_loop_invariants", "GATHER FULLY_CONNECTED SUB ADD", "READ_ROW SUB ADD",
                /*prerequisite=*/"", body.index());
}

TEST_F(RewritesTest, EliminateDeadNodesRemovesAnUnusedChain) {
  const int x = AddInput({4});
  AddOp(BuiltinOperator_ABS, {AddOp(BuiltinOperator_SIN, {x})});
  model_.SetOutputs({AddOp(BuiltinOperator_NEG, {x})});
  ExpectRewrite("eliminate_dead_nodes", "SIN ABS NEG", "NEG");
}

TEST_F(RewritesTest, APassThatChangesNothingKeepsDeadNodes) {
  const int x = AddInput({4});
  AddOp(BuiltinOperator_SIN, {x});
  model_.SetOutputs({AddOp(BuiltinOperator_NEG, {x})});
  ExpectRewrite("canonicalize", "SIN NEG", "SIN NEG");
}

TEST_F(RewritesTest, CanonicalizeRecognizesPrelu) {
  const int x = AddInput({2, 4});
  const int is_positive =
      model_.Op(BuiltinOperator_GREATER, {x, AddConstant(F32({}, {0}))}, Bool());
  const int scaled = AddOp(BuiltinOperator_MUL, {x, AddConstant(F32({4}))});
  model_.SetOutputs({AddOp(BuiltinOperator_SELECT, {is_positive, x, scaled})});
  ExpectRewrite("canonicalize", "GREATER MUL SELECT", "PRELU");
}

TEST_F(RewritesTest, CanonicalizeRecognizesMeanSquare) {
  model_.SetOutputs({AddRowMean(AddOp(BuiltinOperator_SQUARE, {AddInput({2, 8})}))});
  ExpectRewrite("canonicalize", "SQUARE MEAN", "MEAN_SQUARE");
}

TEST_F(RewritesTest, CanonicalizeEliminatesABroadcast) {
  const int rows = AddOp(BuiltinOperator_BROADCAST_TO, {AddInput({4}), AddInt32List({3, 4})});
  model_.SetOutputs({AddOp(BuiltinOperator_ADD, {rows, AddInput({3, 4})})});
  ExpectRewrite("canonicalize", "BROADCAST_TO ADD", "ADD");
}

TEST_F(RewritesTest, CanonicalizeSinksABroadcast) {
  const int rows = AddOp(BuiltinOperator_BROADCAST_TO, {AddInput({4}), AddInt32List({3, 4})});
  model_.SetOutputs({AddOp(BuiltinOperator_ADD, {rows, AddInput({4})})});
  ExpectRewrite("canonicalize", "BROADCAST_TO ADD", "ADD BROADCAST_TO");
}

TEST_F(RewritesTest, RecognizeSoftplusReplacesThreeNodes) {
  const int exponential = AddOp(BuiltinOperator_EXP, {AddInput({4})});
  const int sum = AddOp(BuiltinOperator_ADD, {exponential, AddConstant(F32({}, {1}))});
  model_.SetOutputs({AddOp(BuiltinOperator_LOG, {sum})});
  ExpectRewrite("recognize_softplus", "EXP ADD LOG", "SOFTPLUS");
}

TEST_F(RewritesTest, RecognizeLayerNormsIncludesTheScalesAndOffsets) {
  const int x = AddInput({2, 16});
  const int centered = AddOp(BuiltinOperator_SUB, {x, AddRowMean(x)});
  const int variance = AddRowMean(AddOp(BuiltinOperator_SQUARE, {centered}));
  const int sum = AddOp(BuiltinOperator_ADD, {variance, AddConstant(F32({}, {1e-5}))});
  int y = AddOp(BuiltinOperator_MUL, {centered, AddOp(BuiltinOperator_RSQRT, {sum})});
  y = AddOp(BuiltinOperator_MUL, {y, AddConstant(F32({16}))});
  model_.SetOutputs({AddOp(BuiltinOperator_ADD, {y, AddConstant(F32({16}))})});
  ExpectRewrite("recognize_layer_norms", "MEAN SUB MEAN_SQUARE ADD RSQRT MUL MUL ADD", "LAYER_NORM",
                /*prerequisite=*/"canonicalize");
}

TEST_F(RewritesTest, HoistTransposesMakesInverseTransposesAdjacent) {
  const int nchw = AddTranspose(AddInput({1, 2, 3, 4}), {0, 3, 1, 2});
  model_.SetOutputs({AddTranspose(AddOp(BuiltinOperator_TANH, {nchw}), {0, 2, 3, 1})});
  ExpectRewrite("hoist_transposes", "TRANSPOSE TANH TRANSPOSE", "TANH TRANSPOSE TRANSPOSE");
}

TEST_F(RewritesTest, FoldCopiesFoldsATransposeAndASlice) {
  const int transposed = AddTranspose(AddInput({4, 6}), {1, 0});
  model_.SetOutputs(
      {AddOp(BuiltinOperator_SLICE, {transposed, AddInt32List({1, 1}), AddInt32List({3, 2})})});
  ExpectRewrite("fold_copies", "TRANSPOSE SLICE", "STRIDED_COPY");
}

TEST_F(RewritesTest, FoldCopiesFusesATransposedOperand) {
  const int rhs = AddTranspose(AddInput({2, 5, 4}), {0, 2, 1});
  model_.SetOutputs({AddOp(BuiltinOperator_BATCH_MATMUL, {AddInput({2, 3, 4}), rhs})});
  ExpectRewrite("fold_copies", "TRANSPOSE BATCH_MATMUL", "BATCH_MATMUL");
}

TEST_F(RewritesTest, FusePaddingFusesSpatialPadding) {
  const int paddings = AddConstant(I32({4, 2}, {0, 0, 1, 2, 2, 1, 0, 0}));
  model_.SetOutputs(
      {AddConvolution(AddOp(BuiltinOperator_PAD, {AddInput({1, 5, 5, 4}), paddings}))});
  ExpectRewrite("fuse_padding", "PAD CONV_2D", "CONV_2D");
}

TEST_F(RewritesTest, FuseDilationsReplacesTheBatchRoundTrip) {
  const int block_shape = AddInt32List({2, 2});
  const int zeros = AddConstant(I32({2, 2}).Filled(0));
  const int blocks =
      AddOp(BuiltinOperator_SPACE_TO_BATCH_ND, {AddInput({1, 8, 8, 4}), block_shape, zeros});
  model_.SetOutputs(
      {AddOp(BuiltinOperator_BATCH_TO_SPACE_ND, {AddConvolution(blocks), block_shape, zeros})});
  ExpectRewrite("fuse_dilations", "SPACE_TO_BATCH_ND CONV_2D BATCH_TO_SPACE_ND", "CONV_2D");
}

TEST_F(RewritesTest, MarkDiscontinuousConsumersMarksOnlyTheLastConvolution) {
  const int y = AddConvolution(AddConvolution(AddInput({1, 6, 6, 4})));
  model_.SetOutputs({AddOp(BuiltinOperator_SIGN, {AddOp(BuiltinOperator_NEG, {y})})});
  // A kernel that rejects every node records the flags, by the index of the node in the model.
  std::vector<bool> is_marked(2);
  const auto record_flag = [&](Node& node) -> absl::StatusOr<std::unique_ptr<Kernel>> {
    if (node.op<Convolution>().fusion.has_discontinuous_consumer) is_marked[node.index()] = true;
    return absl::UnimplementedError("the recorder runs no nodes");
  };
  registry_->AddKernel(BuiltinOperator_CONV_2D,
                       {"recorder", KernelEntry::Rank::kPreferred, record_flag});
  ExpectRewrite("mark_discontinuous_consumers", "CONV_2D CONV_2D NEG SIGN",
                "CONV_2D CONV_2D NEG SIGN");
  EXPECT_EQ(is_marked, (std::vector{false, true}));
}

TEST_F(RewritesTest, FuseEpiloguesFusesAScaleAResidualAndActivations) {
  int y =
      AddOp(BuiltinOperator_MUL, {AddConvolution(AddInput({1, 5, 5, 4})), AddConstant(F32({4}))});
  y = AddOp(BuiltinOperator_ADD, {y, AddInput({1, 3, 3, 4})});
  y = AddOp(BuiltinOperator_PRELU, {y, AddConstant(F32({4}))});
  model_.SetOutputs({AddOp(BuiltinOperator_RELU_N1_TO_1, {y})});
  ExpectRewrite("fuse_epilogues", "CONV_2D MUL ADD PRELU RELU_N1_TO_1", "CONV_2D");
}

TEST_F(RewritesTest, FuseEpiloguesFusesAcrossAReshape) {
  const int y = AddConvolution(AddInput({1, 3, 7, 4}));
  const int sequence = AddOp(BuiltinOperator_RESHAPE, {y, AddInt32List({1, 5, 4})});
  model_.SetOutputs({AddOp(BuiltinOperator_RELU, {sequence})});
  ExpectRewrite("fuse_epilogues", "CONV_2D RESHAPE RELU", "CONV_2D RESHAPE");
}

TEST_F(RewritesTest, FuseEpiloguesKeepsAnActivationThatNoBackendSupports) {
  registry_ = std::make_shared<Registry>(*BuiltinRegistry(KernelSet::kReference));
  RegisterPasses(*registry_);
  model_.SetOutputs({AddOp(BuiltinOperator_HARD_SWISH, {AddConvolution(AddInput({1, 5, 5, 4}))})});
  ExpectRewrite("fuse_epilogues", "CONV_2D HARD_SWISH", "CONV_2D HARD_SWISH");
}

TEST_F(RewritesTest, ExpandDepthMultiplierRepeatsTheInputChannels) {
  model_.SetOutputs({AddOp(
      BuiltinOperator_DEPTHWISE_CONV_2D, {AddInput({1, 5, 5, 4}), AddConstant(F32({1, 3, 3, 8}))},
      "DepthwiseConv2DOptions {padding: SAME, stride_w: 1, stride_h: 1, depth_multiplier: 2}")});
  ExpectRewrite("expand_depth_multiplier", "DEPTHWISE_CONV_2D", "STRIDED_COPY DEPTHWISE_CONV_2D");
}

TEST_F(RewritesTest, FuseElementwiseEndsAGroupAtAnotherOperator) {
  const int x = AddInput({2, 4});
  const int y = AddOp(BuiltinOperator_MUL, {x, AddOp(BuiltinOperator_TANH, {x})});
  model_.SetOutputs({AddOp(BuiltinOperator_NEG, {AddTranspose(y, {1, 0})})});
  ExpectRewrite("fuse_elementwise", "TANH MUL TRANSPOSE NEG", "ELEMENTWISE_GROUP TRANSPOSE NEG");
}

TEST_F(RewritesTest, EliminateConcatenationsAliasesTheInputs) {
  const int x = AddInput({2, 5});
  const std::vector<int> inputs = {AddOp(BuiltinOperator_SIN, {x}),
                                   AddOp(BuiltinOperator_COS, {x})};
  model_.SetOutputs({AddOp(BuiltinOperator_CONCATENATION, inputs), inputs[1]});
  ExpectRewrite("eliminate_concatenations", "SIN COS CONCATENATION", "SIN COS CONCATENATION");
  Interpreter interpreter = OrDie(Interpreter::Create(OrDie(model_.Build()), registry_));
  ExpectOk(interpreter.AllocateTensors());
  EXPECT_EQ(interpreter.outputs()[1]->data<float>(), interpreter.outputs()[0]->data<float>() + 10);
}

}  // namespace
}  // namespace twite::test
