#include "interpreter/graph/placeholder_shapes.h"

#include <algorithm>
#include <cstdint>

#include "interpreter/graph/context.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {
namespace {

// Copies the input shapes of `graph` to `probe`, with `size` for each placeholder dimension.
// Returns whether there is a placeholder.
bool ReplacePlaceholders(const Graph& graph, int64_t size, Graph& probe) {
  const SubgraphInfo& subgraph = graph.info();
  // Old files have no shape signatures. A model that uses SHAPE is assumed to be resizable.
  const bool reads_shapes =
      std::any_of(subgraph.operators.begin(), subgraph.operators.end(),
                  [](const OperatorInfo& op) { return op.code == schema::BuiltinOperator_SHAPE; });
  bool has_placeholder = false;
  for (const Tensor* input : graph.inputs()) {
    const TensorInfo& info = subgraph.tensors[input->index()];
    const Shape& signature = info.shape_signature;
    const bool has_signature = signature.rank() == info.shape.rank() &&
                               std::count(signature.begin(), signature.end(), -1) > 0;
    Shape shape = input->shape();
    for (int axis = 0; input->shape() == info.shape && axis < shape.rank(); ++axis) {
      if (has_signature ? signature[axis] == -1 : reads_shapes && shape[axis] == 1) {
        shape[axis] = size;
        has_placeholder = true;
      }
    }
    // An input that would be too large keeps its stored shape.
    probe.tensor(input->index()).SetShape(shape).IgnoreError();
  }
  return has_placeholder;
}

}  // namespace

bool MayFailBecauseOfPlaceholders(const Graph& graph) {
  // These are a typical image height and a typical audio sample count.
  constexpr int64_t kProbeSizes[] = {64, 32768};
  const Graph::FailedCheck& failure = graph.failed_check();
  bool is_reproduced = false;
  for (const int64_t size : kProbeSizes) {
    // A separate context keeps the probe from creating resources in the interpreter.
    Context context(graph.context().model, graph.context().registry,
                    {.preserve_all_tensors = graph.context().preserve_all_tensors});
    Graph probe(context, graph.subgraph_index(), /*caller=*/nullptr);
    if (!ReplacePlaceholders(graph, size, probe)) return false;
    if (failure.status.ok() || probe.Build().ok()) return true;
    const Graph::FailedCheck& probe_failure = probe.failed_check();
    if (probe_failure.node_index < failure.node_index) continue;
    if (probe_failure.node_index > failure.node_index ||
        probe_failure.status.message() != failure.status.message()) {
      return true;
    }
    is_reproduced = true;
  }
  return !is_reproduced;
}

}  // namespace twite
