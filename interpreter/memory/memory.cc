#include "twite/memory.h"

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "interpreter/memory/memory_budget.h"
#include "twite/status.h"

namespace twite {

void Memory::Free::operator()(void* block) const {
  std::free(block);
  ReleaseBudget(size);
}

absl::StatusOr<Memory> Memory::Allocate(size_t size) {
  TWITE_TRY(ReserveBudget(size));
  Memory memory;
  size_t space = size + kPadding + kAlignment;
  // Unlike aligned_alloc followed by memset, calloc does not fault in new pages before their use.
  memory.block_ = {std::calloc(space, 1), Free{size}};
  if (memory.block_ == nullptr) {
    ReleaseBudget(size);
    return Error(absl::StatusCode::kResourceExhausted, "cannot allocate ", size, " bytes");
  }
  memory.data_ = memory.block_.get();
  std::align(kAlignment, size, memory.data_, space);
  memory.size_ = size;
  return memory;
}

absl::Status Memory::Reserve(size_t size) {
  if (data_ != nullptr && size <= size_) return absl::OkStatus();
  *this = Memory();
  TWITE_ASSIGN(*this, Allocate(size));
  return absl::OkStatus();
}

}  // namespace twite
