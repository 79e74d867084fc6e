#ifndef TWITE_INTERPRETER_GRAPH_PLACEHOLDER_SHAPES_H_
#define TWITE_INTERPRETER_GRAPH_PLACEHOLDER_SHAPES_H_

#include "interpreter/graph/graph.h"

namespace twite {

// Converters store the placeholder 1 for each dynamic dimension of an input, and the model need not
// be valid at that size. Returns whether a placeholder may be why `graph` failed to compile. The
// result is false if the same check fails with the same message at larger sizes.
bool MayFailBecauseOfPlaceholders(const Graph& graph);

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_PLACEHOLDER_SHAPES_H_
