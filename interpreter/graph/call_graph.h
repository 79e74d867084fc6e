#ifndef TWITE_INTERPRETER_GRAPH_CALL_GRAPH_H_
#define TWITE_INTERPRETER_GRAPH_CALL_GRAPH_H_

#include "twite/model.h"
#include "twite/registry.h"

namespace twite {

inline constexpr int kMaxCallDepth = 16;

// Fails if the calls from `subgraph` have an invalid callee index, are recursive, nest deeper than
// kMaxCallDepth, or expand to more graph elements than kMaxGraphElementCount or the available
// memory allows. It builds no graph, so it fails quickly.
absl::Status CheckCallGraphSize(const Model& model, const Registry& registry, int subgraph);

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_CALL_GRAPH_H_
