#ifndef TWITE_INTERPRETER_GRAPH_PASS_RUNNER_H_
#define TWITE_INTERPRETER_GRAPH_PASS_RUNNER_H_

#include "interpreter/graph/graph.h"

namespace twite {

// Runs the passes of the registry over `graph` in order, and reports each to the pass observer.
absl::Status RunPasses(Graph& graph);

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_PASS_RUNNER_H_
