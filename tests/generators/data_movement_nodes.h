// Helpers that add data movement nodes to a RandomGraph and compute their shapes.
#ifndef TWITE_TESTS_GENERATORS_DATA_MOVEMENT_NODES_H_
#define TWITE_TESTS_GENERATORS_DATA_MOVEMENT_NODES_H_

#include <vector>

#include "tests/generators/random_graph.h"

namespace twite::test {

Shape GeneratePermutation(RandomGraph& g, int rank);
Shape InvertPermutation(const Shape& permutation);
Shape PermuteShape(const Shape& shape, Shape permutation);
// Returns a shape with as many elements as `shape`. Its axes need not align with those of `shape`.
Shape GenerateReshapeTarget(RandomGraph& g, const Shape& shape);

// Adds a node whose output has `shape` and the type and quantization of inputs[0]. With probability
// 1/12, that tensor also becomes an output of the graph.
int AddMovementNode(RandomGraph& g, BuiltinOperator op, const std::vector<int>& inputs,
                    const Shape& shape);
int AddTranspose(RandomGraph& g, int x, const Shape& permutation);
int AddReshape(RandomGraph& g, int x, const Shape& shape);

}  // namespace twite::test

#endif  // TWITE_TESTS_GENERATORS_DATA_MOVEMENT_NODES_H_
