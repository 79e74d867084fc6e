#include "kernels/ops/text/farm_hash.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace twite {
namespace {

constexpr std::array<uint64_t, 3> kPrimes = {0xC3A5C85C97CB3127, 0xB492B66FBE98F273,
                                             0x9AE16A3B2F90404F};
constexpr size_t kChunkSize = 64;

template <typename Word = uint64_t>
uint64_t LoadWord(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

uint64_t ShiftMix(uint64_t value) { return value ^ (value >> 47); }

uint64_t HashPair(uint64_t a, uint64_t b, uint64_t multiplier) {
  return ShiftMix((b ^ ShiftMix((a ^ b) * multiplier)) * multiplier) * multiplier;
}

// Mixes four words and a seed into two words.
std::pair<uint64_t, uint64_t> MixWords(const std::array<uint64_t, 4>& words, uint64_t seed) {
  const auto [a, b, c, d] = words;
  return {std::rotr(a + b, 43) + std::rotr(c, 30) + d, a + std::rotr(b + seed, 18) + c};
}

// Hashes a key of at most kChunkSize bytes. It reads words from both ends, which may overlap.
uint64_t HashShortKey(std::string_view key) {
  const char* begin = key.data();
  const char* end = begin + key.size();
  const uint64_t multiplier = kPrimes[2] + (2 * key.size());
  if (key.size() < 8) {
    return HashPair(key.size() + (LoadWord<uint32_t>(begin) << 3), LoadWord<uint32_t>(end - 4),
                    multiplier);
  }
  const uint64_t last = LoadWord(end - 8);
  if (key.size() <= 16) {
    const uint64_t first = LoadWord(begin) + kPrimes[2];
    return HashPair((std::rotr(last, 37) * multiplier) + first,
                    (std::rotr(first, 25) + last) * multiplier, multiplier);
  }
  const uint64_t first = LoadWord(begin) * kPrimes[key.size() <= 32 ? 1 : 2];
  const auto [low, high] = MixWords(
      {first, LoadWord(begin + 8), last * multiplier, LoadWord(end - 16) * kPrimes[2]}, kPrimes[2]);
  const uint64_t outer = HashPair(low, high, multiplier);
  if (key.size() <= 32) return outer;
  const auto [a, b] =
      MixWords({LoadWord(begin + 16) * multiplier, LoadWord(begin + 24),
                (low + LoadWord(end - 32)) * multiplier, (outer + LoadWord(end - 24)) * multiplier},
               first);
  return HashPair(a, b, multiplier);
}

// The part of the hash state that absorbs one half of each chunk.
struct HalfState {
  static HalfState FromBytes(const char* half, uint64_t a, uint64_t b) {
    const uint64_t head = a + LoadWord(half);
    const uint64_t body = head + LoadWord(half + 8) + LoadWord(half + 16);
    const uint64_t tail = LoadWord(half + 24);
    return {body + tail, std::rotr(b + head + tail, 21) + std::rotr(body, 44) + head};
  }

  uint64_t sum = 0;
  uint64_t mix = 0;
};

class LongKeyHasher {
 public:
  explicit LongKeyHasher(std::string_view key) : x_((kSeed * kPrimes[2]) + LoadWord(&key.front())) {
    for (size_t offset = 0; offset + kChunkSize < key.size(); offset += kChunkSize)
      AbsorbChunk(&key[offset], 1);
    multiplier_ += 2 * (z_ & 0xFF);
    back_.sum += (key.size() - 1) % kChunkSize;
    front_.sum += back_.sum;
    back_.sum += front_.sum;
    AbsorbChunk(&key[key.size() - kChunkSize], 9);
  }

  uint64_t ComputeHash() const {
    return HashPair(HashPair(front_.sum, back_.sum, multiplier_) + (ShiftMix(y_) * kPrimes[0]) + z_,
                    HashPair(front_.mix, back_.mix, multiplier_) + x_, multiplier_);
  }

 private:
  static constexpr uint64_t kSeed = 81;

  void AbsorbChunk(const char* chunk, uint64_t weight) {
    const uint64_t next_z =
        (std::rotr(x_ + y_ + front_.sum + LoadWord(chunk + 8), 37) * multiplier_) ^
        (back_.mix * weight);
    y_ = (std::rotr(y_ + front_.mix + LoadWord(chunk + 48), 42) * multiplier_) +
         (front_.sum * weight) + LoadWord(chunk + 40);
    x_ = std::rotr(z_ + back_.sum, 33) * multiplier_;
    z_ = next_z;
    front_ = HalfState::FromBytes(chunk, front_.mix * multiplier_, z_ + back_.sum);
    back_ = HalfState::FromBytes(chunk + 32, x_ + back_.mix, y_ + LoadWord(chunk + 16));
  }

  uint64_t x_;
  uint64_t y_ = (kSeed * kPrimes[1]) + 113;
  uint64_t z_ = ShiftMix((y_ * kPrimes[2]) + 113) * kPrimes[2];
  uint64_t multiplier_ = kPrimes[1];
  HalfState front_;
  HalfState back_;
};

}  // namespace

uint64_t ComputeFarmHash(std::string_view key) {
  return key.size() <= kChunkSize ? HashShortKey(key) : LongKeyHasher(key).ComputeHash();
}

}  // namespace twite
