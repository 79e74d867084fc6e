#include <cstddef>
#include <cstdint>

#include "tests/fuzz/targets.h"
#include "tests/harness/or_die.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  twite::test::OrDie(twite::test::FuzzGraph({data, size}));
  return 0;
}
