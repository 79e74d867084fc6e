// The fuzz targets. Any error that they return, and any crash, is a bug.
#ifndef TWITE_TESTS_FUZZ_TARGETS_H_
#define TWITE_TESTS_FUZZ_TARGETS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace twite::test {

// Loads `file` as a model and runs it on boundary inputs with the optimized and the reference
// kernels. If the reference succeeds, the optimized kernels must succeed with the same output
// shapes.
absl::Status FuzzModel(absl::Span<const uint8_t> file);

// Generates a graph, a Highway target and a thread count from `fuzzer_bytes`. Every kernel must
// match the reference values. Mutated copies of the graph are then passed to FuzzModel().
absl::Status FuzzGraph(absl::Span<const uint8_t> fuzzer_bytes);

}  // namespace twite::test

#endif  // TWITE_TESTS_FUZZ_TARGETS_H_
