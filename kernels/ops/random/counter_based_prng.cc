#include "kernels/ops/random/counter_based_prng.h"

#include <bit>

namespace twite {
namespace {

uint32_t GetLowWord(uint64_t value) { return static_cast<uint32_t>(value); }
uint32_t GetHighWord(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

}  // namespace

std::array<uint32_t, 4> GeneratePhiloxBlock(uint64_t key, uint64_t counter, uint64_t stream) {
  std::array<uint32_t, 4> block = {GetLowWord(counter), GetHighWord(counter), GetLowWord(stream),
                                   GetHighWord(stream)};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t product0 = uint64_t{0xD2511F53} * block[0];
    const uint64_t product1 = uint64_t{0xCD9E8D57} * block[2];
    block = {GetHighWord(product1) ^ block[1] ^ (GetLowWord(key) + (round * 0x9E3779B9)),
             GetLowWord(product1),
             GetHighWord(product0) ^ block[3] ^ (GetHighWord(key) + (round * 0xBB67AE85)),
             GetLowWord(product0)};
  }
  return block;
}

std::array<uint32_t, 2> GenerateThreefryBlock(uint64_t key, uint64_t counter) {
  constexpr std::array kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::array<uint32_t, 3> keys = {GetLowWord(key), GetHighWord(key),
                                        GetLowWord(key) ^ GetHighWord(key) ^ 0x1BD11BDA};
  uint32_t a = GetLowWord(counter) + keys[0];
  uint32_t b = GetHighWord(counter) + keys[1];
  for (uint32_t round = 1; round <= 20; ++round) {
    a += b;
    b = std::rotl(b, kRotations[(round - 1) % kRotations.size()]) ^ a;
    if (round % 4 != 0) continue;
    const uint32_t injection = round / 4;
    a += keys[injection % 3];
    b += keys[(injection + 1) % 3] + injection;
  }
  return {a, b};
}

}  // namespace twite
