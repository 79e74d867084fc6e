// Generators for graphs that call subgraphs.
#include <cstdint>
#include <vector>

#include "tests/generators/generators.h"

namespace twite::test {
namespace {

// Adds concat(array[:index], row, array[index + 1:]), which is how converters update a row.
int AddRowUpdate(SubgraphBuilder& body, int array, int index, int next_index, int row) {
  const auto add_integers = [&](const std::vector<int>& values) {
    return body.Add(I32({std::ssize(values)}, values).Const());
  };
  const auto add_concatenation = [&](const std::vector<int>& inputs, const TestTensor& result) {
    return body.Op(BuiltinOperator_CONCATENATION, inputs, result, "ConcatenationOptions {axis: 0}");
  };
  const auto add_index_vector = [&](int head, int rest) {
    return add_concatenation({body.Op(BuiltinOperator_RESHAPE, {head, add_integers({1})}, I32()),
                              add_integers({rest, rest})},
                             I32());
  };
  const int before = body.Op(BuiltinOperator_SLICE,
                             {array, add_integers({0, 0, 0}), add_index_vector(index, -1)}, F32());
  const int after =
      body.Op(BuiltinOperator_SLICE,
              {array, add_index_vector(next_index, 0), add_integers({-1, -1, -1})}, F32());
  return add_concatenation(
      {before, body.Op(BuiltinOperator_EXPAND_DIMS, {row, add_integers({0})}, F32()), after},
      F32());
}

// Generates a recurrent layer as a WHILE loop whose body is subgraph 2.
void GenerateRecurrentLoop(RandomGraph& g) {
  const int64_t time_steps = g.LogUniformInt(8);
  const bool time_major = !g.Bernoulli(1, 3);
  const int64_t batch = g.Bernoulli(1, 2) ? time_steps : g.LogUniformInt(3);
  const int64_t depth = g.LogUniformInt(40);
  const int64_t units = g.LogUniformInt(40);
  const auto add_loop_variables = [&](SubgraphBuilder& graph) {
    return std::vector{graph.Add(I32({}, {g.Bernoulli(1, 4) ? g.UniformInt(0, time_steps) : 0})),
                       graph.Add(F32(time_major ? Shape{time_steps, batch, depth}
                                                : Shape{batch, time_steps, depth})),
                       graph.Add(F32({batch, units})), graph.Add(F32({time_steps, batch, units}))};
  };
  SubgraphBuilder& condition = g.AddSubgraph();
  const int counter = add_loop_variables(condition)[0];
  condition.SetOutputs({condition.Op(
      BuiltinOperator_LESS, {counter, condition.Add(I32({}, {time_steps}).Const())}, Bool())});

  SubgraphBuilder& body = g.AddSubgraph();
  const std::vector<int> values = add_loop_variables(body);
  const auto add_projection = [&](int x, int64_t length) {
    const std::vector<TestTensor> filter =
        g.GenerateWeightsAndBias(F32(), {units, length}, 0, 2 * length, false);
    return body.Op(BuiltinOperator_FULLY_CONNECTED, {x, body.Add(filter[0]), body.Add(filter[1])},
                   F32(), g.Bernoulli(1, 2) ? "FullyConnectedOptions {keep_num_dims: true}" : "");
  };
  const int next = body.Op(BuiltinOperator_ADD, {values[0], body.Add(I32({}, {1}).Const())}, I32());
  const int row = body.Op(BuiltinOperator_GATHER, {values[1], values[0]}, F32(),
                          time_major ? "" : "GatherOptions {axis: 1}");
  const int sum = body.Op(BuiltinOperator_ADD,
                          {add_projection(row, depth), add_projection(values[2], units)}, F32());
  const int state = body.Op(BuiltinOperator_TANH, {sum}, F32());
  body.SetOutputs({next, values[1], state, AddRowUpdate(body, values[3], values[0], next, state)});

  const std::vector<int> results =
      g.MultiOp(BuiltinOperator_WHILE, add_loop_variables(g), {I32(), F32(), F32(), F32()},
                "WhileOptions {cond_subgraph_index: 1, body_subgraph_index: 2}");
  g.SetOutputs({results[2], results[3]});
}

// Generates composite calls to one subgraph, which sometimes cannot be inlined.
void GenerateComposites(RandomGraph& g) {
  const Shape shape = g.GenerateShape(2);
  SubgraphBuilder& body = g.AddSubgraph();
  const int a = body.Add(F32(shape));
  const int b = body.Add(F32(shape));
  const int scaled = body.Op(BuiltinOperator_MUL, {a, body.Add(F32({shape[1]}).Const())}, F32());
  const int sum = body.Op(BuiltinOperator_ADD, {scaled, b}, F32());
  body.SetOutputs({body.Op(BuiltinOperator_TANH, {sum}, F32()), g.Pick({a, scaled, sum})});
  std::vector<int> values = {g.AddInput(F32(shape)), g.AddOperand(F32(shape))};
  for (int64_t i = g.UniformInt(1, 3); i > 0; --i) {
    values =
        g.MultiOp(BuiltinOperator_STABLEHLO_COMPOSITE, {values[0], g.Pick(values)}, {F32(), F32()},
                  R"(StableHLOCompositeOptions {name: "mix", decomposition_subgraph_index: 1})");
  }
  g.SetOutputs(values);
  g.set_tolerance_scale(10);
}

}  // namespace

std::vector<GraphGenerator> GetSubgraphGenerators() {
  return {{"Composites", GenerateComposites}, {"RecurrentLoop", GenerateRecurrentLoop}};
}

}  // namespace twite::test
