#ifndef TWITE_KERNELS_OPS_TEXT_FARM_HASH_H_
#define TWITE_KERNELS_OPS_TEXT_FARM_HASH_H_

#include <cstdint>
#include <string_view>

namespace twite {

// Returns FarmHash's Fingerprint64 of `key`, which must have at least 4 bytes. Models are trained
// with this hash function, so no other can replace it.
uint64_t ComputeFarmHash(std::string_view key);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_TEXT_FARM_HASH_H_
