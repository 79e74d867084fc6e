#ifndef TWITE_MEMORY_H_
#define TWITE_MEMORY_H_

#include <cstddef>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"

namespace twite {

// An owned block of zero-filled memory, for a tensor, weights or a scratch buffer.
class Memory {
 public:
  static constexpr size_t kAlignment = 64;
  // SIMD kernels may read, but never write, this many bytes past the end of any tensor.
  static constexpr size_t kPadding = 128;

  static absl::StatusOr<Memory> Allocate(size_t size);

  // InUse returns the bytes that all blocks of the process occupy. Allocate fails if that would
  // exceed Limit, whose default is the size of physical memory or the cgroup's limit.
  static size_t InUse();
  static size_t Limit();
  static void SetLimit(size_t bytes);

  static constexpr size_t Align(size_t size) { return (size + kAlignment - 1) & ~(kAlignment - 1); }

  Memory() = default;
  Memory(Memory&& other) noexcept { *this = std::move(other); }
  Memory& operator=(Memory&& other) noexcept {
    block_ = std::move(other.block_);
    data_ = std::exchange(other.data_, nullptr);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~Memory() = default;

  template <typename T = std::byte>
  T* data() const {
    return static_cast<T*>(data_);
  }
  size_t size() const { return size_; }

  // Makes the block at least `size` bytes long. Growing the block discards its contents.
  absl::Status Reserve(size_t size);

 private:
  struct Free {
    void operator()(void* block) const;
    size_t size;
  };

  std::unique_ptr<void, Free> block_;
  void* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace twite

#endif  // TWITE_MEMORY_H_
