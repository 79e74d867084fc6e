// The process-wide accounting for Memory::InUse and Memory::Limit.
#ifndef TWITE_INTERPRETER_MEMORY_MEMORY_BUDGET_H_
#define TWITE_INTERPRETER_MEMORY_MEMORY_BUDGET_H_

#include <cstddef>

#include "absl/status/status.h"

namespace twite {

// Adds `size` to the bytes in use. It fails if the total would exceed the limit.
absl::Status ReserveBudget(size_t size);
void ReleaseBudget(size_t size);

// Fails unless the memory limit and the address space allow `size` more bytes. It reserves nothing.
absl::Status CheckMemoryAvailable(size_t size);

// Counts bytes that are not allocated through Memory against the limit, until it is destroyed.
class MemoryReservation {
 public:
  MemoryReservation() = default;
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;
  ~MemoryReservation() { ReleaseBudget(size_); }

  absl::Status Add(size_t size);

 private:
  size_t size_ = 0;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_MEMORY_MEMORY_BUDGET_H_
