#ifndef TWITE_INTERPRETER_GRAPH_CONSTANT_FOLDING_H_
#define TWITE_INTERPRETER_GRAPH_CONSTANT_FOLDING_H_

#include <memory>

#include "twite/operator.h"

namespace twite {

// Returns whether the outputs of the checked `node` are the same in every run, and small enough to
// store.
bool CanFoldNode(const Node& node);

// Turns the outputs of `node` into constants. CanFoldNode must be true for it.
absl::Status FoldNode(std::unique_ptr<Node> node);

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_CONSTANT_FOLDING_H_
