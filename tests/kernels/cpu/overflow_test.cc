// Compares the optimized kernels with the reference on extreme options, inputs and constants.
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tests/generators/trial.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

void ExpectAgreementOnAllTargets(const RandomGraph& graph) {
  for (const int64_t target : ScopedTarget::GetSupportedTargets()) {
    const ScopedTarget scope(target);
    ExpectOk(Compare(graph, /*num_threads=*/1).status());
  }
}

// Multiplies by `factor`, so that the absolute tolerance does not hide errors in small results.
int AddScaling(RandomGraph& graph, int input, double factor) {
  return graph.Op(BuiltinOperator_MUL, {input, graph.Add(F32({}, {factor}).Const())}, F32());
}

TEST(OverflowTest, LocalResponseNormalization) {
  struct Case {
    double magnitude;
    std::string options;
    double output_factor;
  };
  for (const auto& [magnitude, options, output_factor] :
       {Case{10, "bias: 1, alpha: 3e38, beta: 0.01", 1},
        Case{1e30, "bias: 1, alpha: 1, beta: 0.5", 1},
        Case{1e-30, "bias: 0, alpha: 1, beta: 0.5", 1},
        Case{1e15, "bias: 1, alpha: 1, beta: 1.5", 1e30},
        Case{1e-25, "bias: 1e-20, alpha: 1e30, beta: 0.5", 1e15}}) {
    RandomGraph graph(1, {});
    const int input = graph.Add(F32({1, 2, 3, 21}).Between(magnitude / 2, magnitude));
    const int output = graph.Op(BuiltinOperator_LOCAL_RESPONSE_NORMALIZATION, {input}, F32(),
                                "LocalResponseNormalizationOptions {radius: 2, " + options + "}");
    graph.AddOutput(AddScaling(graph, output, output_factor));
    ExpectAgreementOnAllTargets(graph);
  }
}

TEST(OverflowTest, RowOperators) {
  for (const double magnitude : {1e-30, 1.0, 3e38}) {
    RandomGraph graph(1, {});
    for (const int64_t length : {3, 3000}) {
      const int input = graph.Add(F32({1, 2, 2, length}).Between(-magnitude, magnitude));
      graph.AddOutput(
          AddScaling(graph, graph.Op(BuiltinOperator_L2_NORMALIZATION, {input}, F32()), 1e3));
      graph.AddOutput(graph.Op(BuiltinOperator_LOG_SOFTMAX, {input}, F32()));
      graph.AddOutput(graph.Op(BuiltinOperator_L2_POOL_2D, {input}, F32(),
                               "Pool2DOptions {stride_h: 1, stride_w: 1, filter_height: 2, "
                               "filter_width: 2}"));
      for (const std::string value : {"1e-38", "1", "1e29", "3e38", "-3e38"}) {
        graph.AddOutput(graph.Op(BuiltinOperator_SOFTMAX, {input}, F32(),
                                 "SoftmaxOptions {beta: " + value + "}"));
        graph.AddOutput(graph.Op(BuiltinOperator_LEAKY_RELU, {input}, F32(),
                                 "LeakyReluOptions {alpha: " + value + "}"));
      }
    }
    ExpectAgreementOnAllTargets(graph);
  }
}

TEST(OverflowTest, MeansWhoseSumsOverflow) {
  for (const Shape& axes : {Shape{0}, Shape{2}, Shape{0, 1}, Shape{0, 2}, Shape{0, 1, 2}}) {
    RandomGraph graph(1, {});
    const int large = graph.Add(F32({64, 5, 20}).Between(1e38, 3e38));
    const int squares = graph.Op(BuiltinOperator_SQUARE,
                                 {graph.Add(F32({64, 5, 20}).Between(1e19, 1.8e19))}, F32());
    for (const int input : {large, squares}) {
      graph.AddOutput(graph.Op(BuiltinOperator_MEAN, {input, graph.AddInt32Vector(axes)}, F32()));
    }
    ExpectAgreementOnAllTargets(graph);
  }
}

TEST(OverflowTest, ProductWhoseLanesOverflow) {
  std::vector<float> factors(256);
  for (size_t i = 0; i < factors.size(); ++i) factors[i] = i % 2 == 0 ? 0x1p100F : 0x1p-100F;
  ExpectOp({.op = BuiltinOperator_REDUCE_PROD,
            .inputs = {F32({256}, factors), I32({1}, {0}).Const()},
            .outputs = {F32({}, {1})}});
}

TEST(OverflowTest, LayerNormWhoseSumOfSquaresOverflows) {
  RandomGraph graph(1, {});
  const int input = graph.Add(F32({3, 100}).Between(-8e18, 8e18));
  const auto add_mean = [&](int x) {
    return graph.Op(BuiltinOperator_MEAN, {x, graph.AddInt32Vector({1})}, F32(),
                    "ReducerOptions {keep_dims: true}");
  };
  const int centered = graph.Op(BuiltinOperator_SUB, {input, add_mean(input)}, F32());
  const int variance = add_mean(graph.Op(BuiltinOperator_SQUARE, {centered}, F32()));
  const int factor = graph.Op(BuiltinOperator_RSQRT, {variance}, F32());
  graph.AddOutput(graph.Op(BuiltinOperator_MUL, {centered, factor}, F32()));
  ExpectAgreementOnAllTargets(graph);
  EXPECT_EQ(OrDie(Compare(graph, 1)).candidates().back().interpreter.Plan()[0].op, "LAYER_NORM");
}

TEST(OverflowTest, NonFiniteWeightsAndScales) {
  for (const double special : {kNaN, kInf}) {
    RandomGraph graph(1, {});
    const int input = graph.Add(F32({9, 2}));
    const auto add_layer = [&](double weight, const std::string& activation) {
      const int weights = graph.Add(F32({2, 2}, {1, weight, 2, -1}).Const());
      return graph.Op(BuiltinOperator_FULLY_CONNECTED, {input, weights}, F32(),
                      "FullyConnectedOptions {fused_activation_function: " + activation + "}");
    };
    graph.AddOutput(add_layer(special, "RELU6"));
    graph.AddOutput(AddScaling(graph, add_layer(-3, "NONE"), special));
    ExpectAgreementOnAllTargets(graph);
  }
}

}  // namespace
}  // namespace twite::test
