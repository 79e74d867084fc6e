#include "interpreter/model/graph_limits.h"

#include <algorithm>
#include <cstdint>

#include "interpreter/memory/memory_budget.h"

namespace twite {

int64_t CountOperands(const OperatorInfo& op) {
  return std::ssize(op.inputs) + std::ssize(op.outputs) + std::ssize(op.intermediates);
}

int64_t CountGraphElements(const SubgraphInfo& subgraph) {
  int64_t count =
      1 + std::ssize(subgraph.tensors) + std::ssize(subgraph.inputs) + std::ssize(subgraph.outputs);
  for (const OperatorInfo& op : subgraph.operators) count += 1 + CountOperands(op);
  return count;
}

absl::Status CheckMemoryForGraphMetadata(uint64_t bytes) {
  if (bytes <= kSmallGraphMetadataBytes) return absl::OkStatus();
  return AddErrorContext(CheckMemoryAvailable(std::min<uint64_t>(bytes, SIZE_MAX)),
                         "the graph is too large");
}

}  // namespace twite
