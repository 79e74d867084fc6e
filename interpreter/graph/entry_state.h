#ifndef TWITE_INTERPRETER_GRAPH_ENTRY_STATE_H_
#define TWITE_INTERPRETER_GRAPH_ENTRY_STATE_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "interpreter/graph/resources.h"
#include "twite/tensor.h"

namespace twite {

// The state that the graph of an entry point shares with the graphs that it calls. Callees are
// rebuilt whenever their arguments change shape, so state that must outlive a call is stored here.
struct EntryState {
  // A subgraph index and a tensor index.
  using TensorKey = std::pair<int, int>;

  // A random generator is a uint64 tensor of its key, its stream and its counter.
  static constexpr int64_t kGeneratorWordCount = 3;

  // Records the shape with which a node reads or writes a resource variable.
  void AssumeVariableShape(const Variable& variable, const Shape& shape) {
    if (variable_shapes.try_emplace(&variable, shape).first->second != shape) {
      variable_shapes_vary = true;
    }
  }

  // Whether every resource variable that has a value has the assumed shape.
  bool VariableShapesMatch() const {
    return std::all_of(variable_shapes.begin(), variable_shapes.end(), [](const auto& entry) {
      return !entry.first->value.has_value() || entry.first->value->shape() == entry.second;
    });
  }

  // The variable tensors of callees, which all call sites of a subgraph share as in LiteRT.
  std::map<TensorKey, Tensor> variable_tensors;
  // The key is the output tensor of the node that uses the generator.
  std::map<TensorKey, Tensor> random_generators;

  std::map<const Variable*, Shape> variable_shapes;
  // Whether a run might change a resource variable's shape. If so, READ_VARIABLE is dynamic.
  bool variable_shapes_vary = false;
  // Whether a READ_VARIABLE has a static output shape that depends on `variable_shapes`.
  bool has_static_variable_read = false;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_ENTRY_STATE_H_
