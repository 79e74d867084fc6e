// Allocators for memory that will be written in full soon. Page faults dominate start-up time, so
// pages are populated in batches, and huge pages are used where they would be mostly filled.
#ifndef TWITE_INTERPRETER_MEMORY_MAPPED_BUFFER_H_
#define TWITE_INTERPRETER_MEMORY_MAPPED_BUFFER_H_

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"

namespace twite {

class MemoryReservation;

// A shared, zero-filled buffer with the same alignment and padding as Memory.
class MappedBuffer {
 public:
  static absl::StatusOr<MappedBuffer> Allocate(size_t size);

  std::byte* data() const { return data_.get(); }
  size_t size() const { return size_; }

 private:
  friend class SlabAllocator;

  // Maps `size` bytes without populating them. `reservation` is kept until they are unmapped.
  static absl::StatusOr<MappedBuffer> Map(size_t size,
                                          std::shared_ptr<MemoryReservation> reservation);

  std::shared_ptr<std::byte> data_;
  size_t size_ = 0;
};

// Allocates many buffers from one slab, which is unmapped when the last of them is destroyed.
class SlabAllocator {
 public:
  // Starts a new slab. `expected_size` estimates the total size of the following allocations.
  void Open(size_t expected_size);

  // Stops using slabs, so that each later buffer is a separate allocation.
  void Close();

  size_t expected_size() const { return expected_size_; }

  absl::StatusOr<MappedBuffer> Allocate(size_t size);

 private:
  size_t expected_size_ = 0;
  MappedBuffer slab_;
  std::shared_ptr<MemoryReservation> slab_reservation_;
  size_t used_size_ = 0;
  size_t populated_size_ = 0;
  bool is_open_ = false;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_MEMORY_MAPPED_BUFFER_H_
