#include "interpreter/graph/call_graph.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "interpreter/graph/operator_lookup.h"
#include "interpreter/model/graph_limits.h"

namespace twite {
namespace {

std::vector<int32_t> GetCalledSubgraphs(const OperatorInfo& op, const Registry& registry) {
  const OperatorEntry* entry = registry.Find(op);
  if (entry == nullptr || entry->spec.get_called_subgraphs == nullptr) return {};
  return entry->spec.get_called_subgraphs(op.source);
}

// Traverses the call graph depth-first, and visits each subgraph once.
class CallGraphWalker {
 public:
  struct CallGraphSize {
    // This is zero until the subgraph has been measured.
    int64_t element_count = 0;
    // The length of the longest chain of calls from the subgraph.
    int depth = 0;
    bool is_on_stack = false;
  };

  CallGraphWalker(absl::Span<const SubgraphInfo> subgraphs, const Registry& registry)
      : subgraphs_(subgraphs), registry_(registry), sizes_(subgraphs.size()) {}

  absl::StatusOr<CallGraphSize> MeasureSubgraph(int subgraph, int depth) {
    if (sizes_[subgraph].element_count > 0) return sizes_[subgraph];
    sizes_[subgraph].is_on_stack = true;
    const SubgraphInfo& info = subgraphs_[subgraph];
    CallGraphSize size = {.element_count = CountGraphElements(info)};
    for (const OperatorInfo& op : info.operators) {
      const auto make_error = [&](const auto&... reason) {
        return Invalid(FormatNodeName(static_cast<int>(&op - info.operators.data()), subgraph),
                       " (", op.name, "): ", reason...);
      };
      for (const int32_t callee : GetCalledSubgraphs(op, registry_)) {
        if (callee < 0 || callee >= std::ssize(subgraphs_)) {
          return make_error("it runs subgraph ", callee, ", but there are ", subgraphs_.size(),
                            " subgraphs");
        }
        if (sizes_[callee].is_on_stack) return make_error("subgraph ", callee, " calls itself");
        if (depth + sizes_[callee].depth >= kMaxCallDepth) {
          return make_error("subgraphs nest deeper than the limit of ", kMaxCallDepth);
        }
        TWITE_ASSIGN(const CallGraphSize callee_size, MeasureSubgraph(callee, depth + 1));
        size.depth = std::max(size.depth, callee_size.depth + 1);
        size.element_count += callee_size.element_count;
        if (size.element_count > kMaxGraphElementCount) {
          return make_error(
              "with a copy of a subgraph for each call, the graph is above the limit of ",
              kMaxGraphElementCount, " tensors, nodes and operands");
        }
      }
    }
    return sizes_[subgraph] = size;
  }

 private:
  absl::Span<const SubgraphInfo> subgraphs_;
  const Registry& registry_;
  std::vector<CallGraphSize> sizes_;
};

}  // namespace

absl::Status CheckCallGraphSize(const Model& model, const Registry& registry, int subgraph) {
  TWITE_ASSIGN(const CallGraphWalker::CallGraphSize size,
               CallGraphWalker(model.subgraphs(), registry).MeasureSubgraph(subgraph, 0));
  // This approximates the maximum memory of a prepared graph element, including its share of a
  // kernel.
  constexpr uint64_t kBytesPerGraphElement = 640;
  return CheckMemoryForGraphMetadata(size.element_count * kBytesPerGraphElement);
}

}  // namespace twite
