#ifndef TWITE_INTERPRETER_GRAPH_OPERATOR_LOOKUP_H_
#define TWITE_INTERPRETER_GRAPH_OPERATOR_LOOKUP_H_

#include <string>

#include "twite/model.h"
#include "twite/registry.h"

namespace twite {

// Returns text such as "node 3" or "node 3 of subgraph 1".
std::string FormatNodeName(int node, int subgraph);

// Returns an error that lists every operator of `model` that `registry` lacks, with a remedy for
// each kind.
absl::Status MakeMissingOperatorsError(const Registry& registry, const Model& model);

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_OPERATOR_LOOKUP_H_
