// Random networks whose input, of shape [batch, height, width, channels], may be resized freely.
#ifndef TWITE_TESTS_GENERATORS_RESIZABLE_NETWORK_H_
#define TWITE_TESTS_GENERATORS_RESIZABLE_NETWORK_H_

#include <cstdint>

#include "tests/generators/random_graph.h"

namespace twite::test {

enum class NetworkPrecision : uint8_t {
  kFloat,
  // Float activations. The last layer, and most others, have int8, int4 or blockwise weights.
  kDynamicRange,
  kInt8,
  kInt16,
};

// Adds a chain of layers to `subgraph`, which belongs to `graph`, and sets its input and output.
// Layers reuse each other's weights, and each image of a batch is computed independently.
void AddResizableNetwork(RandomGraph& graph, SubgraphBuilder& subgraph, NetworkPrecision precision);

// Returns an input shape for such a network. The sizes lie on both sides of the thresholds at which
// kernels change their algorithm or their weight layout.
Shape GenerateInputShape(RandomGenerator& random, int64_t channel_count);

}  // namespace twite::test

#endif  // TWITE_TESTS_GENERATORS_RESIZABLE_NETWORK_H_
