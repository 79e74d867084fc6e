#include "interpreter/memory/mapped_buffer.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "interpreter/memory/memory_budget.h"
#include "interpreter/platform/platform.h"
#include "interpreter/platform/tuning.h"
#include "twite/memory.h"
#include "twite/status.h"

namespace twite {
namespace {

using tuning::kHugePageBytes;

std::byte* AlignUp(std::byte* address, size_t alignment) {
  return address + (-reinterpret_cast<uintptr_t>(address) % alignment);
}

void AdviseRange(const std::byte* start, size_t size, platform::Advice advice) {
  platform::AdvisePages({reinterpret_cast<const uint8_t*>(start), size}, advice);
}

// If the system ignores this hint, the pages are faulted in on first use.
void PopulatePages(std::byte* start, size_t size) {
  if (size < tuning::kMinPopulateBytes) return;
  const std::byte* first_page = AlignUp(start, platform::GetPageSize());
  if (first_page < start + size) {
    AdviseRange(first_page, start + size - first_page, platform::Advice::kPopulate);
  }
}

}  // namespace

absl::StatusOr<MappedBuffer> MappedBuffer::Map(size_t size,
                                               std::shared_ptr<MemoryReservation> reservation) {
  struct Owner {
    std::shared_ptr<MemoryReservation> reservation;
    platform::Mapping mapping;
  };
  const size_t huge_size =
      (size + tuning::kMaxHugePageWasteBytes) / kHugePageBytes * kHugePageBytes;
  // One extra huge page leaves room to align the start.
  const size_t mapped_size =
      std::max(size + Memory::kPadding, huge_size) + (huge_size > 0 ? kHugePageBytes : 0);
  auto owner = std::make_shared<Owner>();
  owner->reservation = std::move(reservation);
  TWITE_ASSIGN(owner->mapping, platform::Mapping::MapAnonymous(mapped_size));
  auto* start = reinterpret_cast<std::byte*>(owner->mapping.bytes().data());
  MappedBuffer buffer;
  buffer.data_ = {owner, AlignUp(start, huge_size > 0 ? kHugePageBytes : 1)};
  buffer.size_ = size;
  if (huge_size > 0) AdviseRange(buffer.data(), huge_size, platform::Advice::kHugePages);
  return buffer;
}

absl::StatusOr<MappedBuffer> MappedBuffer::Allocate(size_t size) {
  MappedBuffer buffer;
  if (size < tuning::kMinMappedBufferBytes) {
    TWITE_ASSIGN(Memory memory, Memory::Allocate(size));
    auto owner = std::make_shared<Memory>(std::move(memory));
    buffer.data_ = {owner, owner->data()};
    buffer.size_ = size;
  } else {
    auto reservation = std::make_shared<MemoryReservation>();
    TWITE_TRY(reservation->Add(size));
    TWITE_ASSIGN(buffer, Map(size, std::move(reservation)));
  }
  if (size <= tuning::kMaxPopulateBytes) PopulatePages(buffer.data(), size);
  return buffer;
}

void SlabAllocator::Open(size_t expected_size) {
  expected_size_ = expected_size;
  slab_ = MappedBuffer();
  slab_reservation_ = nullptr;
  used_size_ = 0;
  is_open_ = true;
}

void SlabAllocator::Close() {
  Open(0);
  is_open_ = false;
}

absl::StatusOr<MappedBuffer> SlabAllocator::Allocate(size_t size) {
  const size_t new_slab_size =
      std::max(slab_.data() == nullptr ? expected_size_ : 0, tuning::kMinSlabBytes);
  if (size >= slab_.size() - used_size_) {
    if (!is_open_ || size >= new_slab_size) return MappedBuffer::Allocate(size);
    auto reservation = std::make_shared<MemoryReservation>();
    TWITE_ASSIGN(slab_, MappedBuffer::Map(new_slab_size, reservation));
    slab_reservation_ = std::move(reservation);
    used_size_ = populated_size_ = 0;
  }
  // After a resize most of the expected weights are cached, so only the allocated part of the slab
  // counts towards the limit.
  TWITE_TRY(slab_reservation_->Add(Memory::Align(size)));
  MappedBuffer buffer;
  buffer.data_ = {slab_.data_, slab_.data() + used_size_};
  buffer.size_ = size;
  used_size_ = std::min(Memory::Align(used_size_ + size), slab_.size());
  if (used_size_ > populated_size_) {
    const size_t end =
        std::min(std::max(used_size_, populated_size_ + tuning::kSlabPopulateBytes), slab_.size());
    PopulatePages(slab_.data() + populated_size_, end - populated_size_);
    populated_size_ = end;
  }
  return buffer;
}

}  // namespace twite
