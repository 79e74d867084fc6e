// Declarations shared by the source files of the single-node generators.
#ifndef TWITE_TESTS_GENERATORS_NODE_GENERATORS_H_
#define TWITE_TESTS_GENERATORS_NODE_GENERATORS_H_

#include <initializer_list>
#include <vector>

#include "tests/generators/generators.h"

namespace twite::test {

struct NodeGeneratorList {
  // Adds one generator for each of `ops`, named after the operator.
  void Add(void (*generate)(RandomGraph&, BuiltinOperator),
           std::initializer_list<BuiltinOperator> ops);

  std::vector<GraphGenerator> generators;
};

void AddLayerGenerators(NodeGeneratorList& list);
void AddMathGenerators(NodeGeneratorList& list);
void AddMovementGenerators(NodeGeneratorList& list);

// Returns `value` as a literal for the text form of an options table.
inline const char* FormatBool(bool value) { return value ? "true" : "false"; }

}  // namespace twite::test

#endif  // TWITE_TESTS_GENERATORS_NODE_GENERATORS_H_
