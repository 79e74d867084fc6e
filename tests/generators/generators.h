// The generators of the random graphs that the tests and the fuzz targets run.
#ifndef TWITE_TESTS_GENERATORS_GENERATORS_H_
#define TWITE_TESTS_GENERATORS_GENERATORS_H_

#include <functional>
#include <string>
#include <vector>

#include "tests/generators/random_graph.h"

namespace twite::test {

struct GraphGenerator {
  std::string name;
  std::function<void(RandomGraph&)> generate;
};

// Returns the generators of single nodes. Each is named after its operator.
const std::vector<GraphGenerator>& GetNodeGenerators();

// Generates a FULLY_CONNECTED node with the weights of a language model: 2 to 8 bits per weight,
// often with blockwise scales.
void GenerateLowBitLayer(RandomGraph& g);

// These return the subsets of GetPatternGenerators() that exercise data layout and subgraph calls.
std::vector<GraphGenerator> GetLayoutGenerators();
std::vector<GraphGenerator> GetSubgraphGenerators();

// Generates a DAG of many operators with random edges, which exercises the interactions between the
// passes and the memory planner.
void GenerateRandomDag(RandomGraph& g);

// Returns the generators of subgraph patterns that a pass matches, or narrowly fails to match.
const std::vector<GraphGenerator>& GetPatternGenerators();

// Returns the node or pattern generator called `name`, or null if there is none.
const GraphGenerator* FindGenerator(std::string_view name);

}  // namespace twite::test

#endif  // TWITE_TESTS_GENERATORS_GENERATORS_H_
