#ifndef TWITE_INTERPRETER_MODEL_WEIGHT_CACHE_H_
#define TWITE_INTERPRETER_MODEL_WEIGHT_CACHE_H_

#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <type_traits>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "twite/tensor.h"

namespace twite {

// A value whose bytes identify it: it has no padding, and no floating-point members.
template <typename T>
concept CacheKey = std::has_unique_object_representations_v<T>;

// A float that can be a member of a CacheKey.
class FloatBits {
 public:
  // NOLINTBEGIN(google-explicit-constructor): it converts to and from float.
  constexpr FloatBits(float value = 0) : bits_(std::bit_cast<uint32_t>(value)) {}
  constexpr operator float() const { return std::bit_cast<float>(bits_); }
  // NOLINTEND(google-explicit-constructor)

 private:
  uint32_t bits_;
};

// Identifies a constant by how it is derived, without reading its elements. It is a 128-bit hash
// with a per-process seed.
class Fingerprint {
 public:
  Fingerprint& AddBytes(const void* bytes, size_t size);
  template <CacheKey T>
  Fingerprint& Add(const T& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer is hashed by its address.
    return AddBytes(static_cast<const void*>(&value), sizeof(value));
  }
  // Adds the tensor's type, shape and quantization.
  Fingerprint& AddLayout(const Tensor& tensor);

  bool operator<(const Fingerprint& other) const {
    return high_ != other.high_ ? high_ < other.high_ : low_ < other.low_;
  }

 private:
  uint64_t low_ = 0;
  uint64_t high_ = 1;
};

// A thread-safe cache of data that is derived from a model's constants, such as packed weights. An
// entry lives as long as any interpreter refers to it.
class WeightCache {
 public:
  using Entry = std::shared_ptr<const void>;

  // Returns the entry for `key`, and calls `create` if there is none. `create` may use the cache.
  absl::StatusOr<Entry> FindOrCreate(const Fingerprint& key,
                                     absl::FunctionRef<absl::StatusOr<Entry>()> create);

 private:
  std::mutex mutex_;
  std::map<Fingerprint, std::weak_ptr<const void>> entries_;
  // Expired entries are erased when `entries_` reaches this size.
  size_t cleanup_threshold_ = 1024;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_WEIGHT_CACHE_H_
