#include <cstddef>
#include <cstdint>

#include "tests/fuzz/model_mutator.h"
#include "tests/fuzz/targets.h"
#include "tests/harness/or_die.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  twite::test::RandomGenerator random(seed);
  if (!random.Bernoulli(1, 4) && twite::test::MutateModel({data, size}, random)) return size;
  return LLVMFuzzerMutate(data, size, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  twite::test::OrDie(twite::test::FuzzModel({data, size}));
  return 0;
}
