// The counter-based pseudorandom generators of Salmon et al., "Parallel random numbers: as easy as
// 1, 2, 3". Each maps a key and a counter to a block of random 32-bit words.

#ifndef TWITE_KERNELS_OPS_RANDOM_COUNTER_BASED_PRNG_H_
#define TWITE_KERNELS_OPS_RANDOM_COUNTER_BASED_PRNG_H_

#include <array>
#include <cstdint>

namespace twite {

// Runs Philox4x32 with 10 rounds. `counter` and `stream` are the low and high halves of its 128-bit
// counter.
std::array<uint32_t, 4> GeneratePhiloxBlock(uint64_t key, uint64_t counter, uint64_t stream);

// Runs Threefry2x32 with 20 rounds.
std::array<uint32_t, 2> GenerateThreefryBlock(uint64_t key, uint64_t counter);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RANDOM_COUNTER_BASED_PRNG_H_
