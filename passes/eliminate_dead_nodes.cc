#include <algorithm>
#include <cstddef>
#include <vector>

#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {

absl::Status EliminateDeadNodes(GraphRewriter& rewriter) {
  Graph& graph = rewriter.graph();
  // In reverse order, one iteration also removes the producers that only dead nodes consumed.
  for (size_t node_index = graph.nodes().size(); node_index-- > 0;) {
    if (graph.nodes()[node_index] == nullptr) continue;
    Node& node = *graph.nodes()[node_index];
    const std::vector<Tensor*>& outputs = node.outputs;
    const bool is_dead =
        !outputs.empty() && std::all_of(outputs.begin(), outputs.end(), [&](const Tensor* output) {
          return rewriter.IsUnused(*output);
        });
    if (is_dead && GraphRewriter::IsPure(node)) rewriter.Remove(node);
  }
  return absl::OkStatus();
}

}  // namespace twite
