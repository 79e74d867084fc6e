#ifndef TWITE_INTERPRETER_GRAPH_INLINING_H_
#define TWITE_INTERPRETER_GRAPH_INLINING_H_

#include <vector>

#include "twite/model.h"
#include "twite/operator.h"

namespace twite {

// Returns the decomposition subgraph of `node` if `node` is a STABLEHLO_COMPOSITE that can be
// inlined, or else null. Inlining avoids operand copies and a separate arena, and lets passes
// optimize across the call.
const SubgraphInfo* GetInlinableBody(const Node& node);

// Maps each tensor of `body` to an operand of `node`, or to a new tensor in the graph of `node`.
absl::StatusOr<std::vector<Tensor*>> MapInlinedTensors(const Node& node, const SubgraphInfo& body);

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_INLINING_H_
