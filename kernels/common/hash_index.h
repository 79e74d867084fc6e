#ifndef TWITE_KERNELS_COMMON_HASH_INDEX_H_
#define TWITE_KERNELS_COMMON_HASH_INDEX_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "absl/hash/hash.h"
#include "absl/types/span.h"

namespace twite {

// An open-addressing hash table of ids. The caller provides the storage, so that it counts towards
// the memory limit and insertion cannot fail. The caller also stores the keys.
class HashIndex {
 public:
  static constexpr int32_t kEmptySlot = -1;

  // Returns the number of slots that keeps the load factor at most 1/2 with `key_count` keys.
  static int64_t GetSlotCount(int64_t key_count) {
    return static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * key_count));
  }

  HashIndex() = default;
  // Marks all of `slots` as empty.
  explicit HashIndex(absl::Span<int32_t> slots) : slots_(slots) {
    std::ranges::fill(slots, kEmptySlot);
  }

  // Returns the slot whose id satisfies `get_key(id) == key`, or else the empty slot in which to
  // insert that id.
  template <typename GetKey>
  int32_t& Find(std::string_view key, GetKey get_key) const {
    for (size_t probe = absl::HashOf(key);; ++probe) {
      int32_t& id = slots_[probe & (slots_.size() - 1)];
      if (id == kEmptySlot || get_key(id) == key) return id;
    }
  }

 private:
  absl::Span<int32_t> slots_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_HASH_INDEX_H_
