#include "interpreter/memory/memory_budget.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "interpreter/platform/platform.h"
#include "interpreter/platform/tuning.h"
#include "twite/memory.h"
#include "twite/status.h"

namespace twite {
namespace {

// With this bound, adding an allocation to the total cannot overflow.
constexpr size_t kMaxLimit = SIZE_MAX / 2;

constexpr size_t kUnknownLimit = SIZE_MAX;

constinit std::atomic<size_t> bytes_in_use = 0;
constinit std::atomic<size_t> byte_limit = kUnknownLimit;

}  // namespace

absl::Status ReserveBudget(size_t size) {
  size_t used = bytes_in_use;
  do {
    const bool is_small =
        size <= tuning::kMaxUncheckedMemoryBytes && used + size <= tuning::kMaxUncheckedMemoryBytes;
    const size_t limit = is_small ? byte_limit.load() : Memory::Limit();
    if (size > limit || used + size > limit) {
      return Error(absl::StatusCode::kResourceExhausted, "cannot allocate ", size, " bytes: ", used,
                   " are in use, and the memory limit is ", limit);
    }
  } while (!bytes_in_use.compare_exchange_weak(used, used + size));
  return absl::OkStatus();
}

void ReleaseBudget(size_t size) { bytes_in_use -= size; }

absl::Status CheckMemoryAvailable(size_t size) {
  TWITE_TRY(MemoryReservation().Add(size));
  return platform::Mapping::MapAnonymous(size).status();
}

absl::Status MemoryReservation::Add(size_t size) {
  TWITE_TRY(ReserveBudget(size));
  size_ += size;
  return absl::OkStatus();
}

size_t Memory::InUse() { return bytes_in_use; }

size_t Memory::Limit() {
  if (size_t limit = byte_limit; limit == kUnknownLimit) {
    // A concurrent call of SetLimit takes precedence.
    byte_limit.compare_exchange_strong(limit,
                                       std::min<uint64_t>(platform::GetMemoryLimit(), kMaxLimit));
  }
  return byte_limit;
}

void Memory::SetLimit(size_t bytes) { byte_limit = std::min(bytes, kMaxLimit); }

}  // namespace twite
