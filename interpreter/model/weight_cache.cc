#include "interpreter/model/weight_cache.h"

#include <algorithm>
#include <mutex>
#include <string_view>

#include "absl/hash/hash.h"

namespace twite {

Fingerprint& Fingerprint::AddBytes(const void* bytes, size_t size) {
  const std::string_view text(static_cast<const char*>(bytes), size);
  const uint64_t low = absl::HashOf(low_, text, high_);
  high_ = absl::HashOf(high_, low_, text);
  low_ = low;
  return *this;
}

Fingerprint& Fingerprint::AddLayout(const Tensor& tensor) {
  AddBytes(tensor.shape().begin(), tensor.rank() * sizeof(int64_t)).Add(tensor.type());
  if (!tensor.is_quantized()) return *this;
  const Quantization& quantization = *tensor.quantization();
  AddBytes(quantization.scales.data(), quantization.scales.size() * sizeof(float));
  AddBytes(quantization.zero_points.data(), quantization.zero_points.size() * sizeof(int32_t));
  AddBytes(quantization.zero_point_fractions.data(),
           quantization.zero_point_fractions.size() * sizeof(float));
  return Add(quantization.axis).Add(quantization.block_size);
}

absl::StatusOr<WeightCache::Entry> WeightCache::FindOrCreate(
    const Fingerprint& key, absl::FunctionRef<absl::StatusOr<Entry>()> create) {
  std::unique_lock lock(mutex_);
  if (const auto cached = entries_.find(key); cached != entries_.end()) {
    if (Entry found = cached->second.lock()) return found;
  }
  lock.unlock();
  TWITE_ASSIGN(Entry created, create());
  lock.lock();
  // Another thread may have created the same entry while the mutex was unlocked.
  if (Entry found = entries_[key].lock()) return found;
  entries_[key] = created;
  if (entries_.size() >= cleanup_threshold_) {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
    cleanup_threshold_ = std::max(cleanup_threshold_, 2 * entries_.size());
  }
  return created;
}

}  // namespace twite
