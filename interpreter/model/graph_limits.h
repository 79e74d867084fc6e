// Limits on graph metadata. It is allocated with operator new, whose failure would terminate the
// process. A small file can describe a huge graph, because its tables may share vectors and each
// call site gets a copy of the subgraph that it calls.
#ifndef TWITE_INTERPRETER_MODEL_GRAPH_LIMITS_H_
#define TWITE_INTERPRETER_MODEL_GRAPH_LIMITS_H_

#include <cstdint>

#include "twite/model.h"

namespace twite {

// A graph element is a subgraph, a tensor, a node, or an entry in a list of inputs or outputs.
inline constexpr int64_t kMaxGraphElementCount = 2'000'000;

int64_t CountOperands(const OperatorInfo& op);
int64_t CountGraphElements(const SubgraphInfo& subgraph);

// Graph metadata up to this size is assumed to fit in memory.
inline constexpr uint64_t kSmallGraphMetadataBytes = 1 << 20;
// Fails unless the available memory can hold `bytes` of graph metadata.
absl::Status CheckMemoryForGraphMetadata(uint64_t bytes);

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_GRAPH_LIMITS_H_
