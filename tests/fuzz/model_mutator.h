#ifndef TWITE_TESTS_FUZZ_MODEL_MUTATOR_H_
#define TWITE_TESTS_FUZZ_MODEL_MUTATOR_H_

#include <cstdint>

#include "absl/types/span.h"
#include "tests/generators/random_generator.h"

namespace twite::test {

// These return values at which range checks, overflow or special cases are likely.
int32_t GetBoundaryInteger(RandomGenerator& random);
float GetBoundaryFloat(RandomGenerator& random);

// Sets a few shapes, types, scales, options, indices or constants in `file` to boundary values.
// Unlike random byte changes, these mutations usually pass parsing and reach the kernels. Returns
// false and leaves `file` unchanged if it does not load.
bool MutateModel(absl::Span<uint8_t> file, RandomGenerator& random);

}  // namespace twite::test

#endif  // TWITE_TESTS_FUZZ_MODEL_MUTATOR_H_
