#include "interpreter/model/parse_budget.h"

#include <algorithm>
#include <cstdint>

#include "interpreter/model/graph_limits.h"

namespace twite {

// The factor admits the worst valid case: with blocks of one 2-bit element, each byte has four
// scales and four zero points.
ParseBudget::ParseBudget(size_t file_size)
    : max_referenced_bytes_(64 * std::max<uint64_t>(file_size, 1 << 20)) {}

absl::Status ParseBudget::AddTables(uint64_t count) {
  TWITE_TRY(AddOperands(count));
  return AddHeapBytes(count * sizeof(TensorInfo));
}

absl::Status ParseBudget::AddOperands(uint64_t count) {
  element_count_ += count;
  TWITE_REQUIRE(element_count_ <= kMaxGraphElementCount, "the model is above the limit of ",
                kMaxGraphElementCount, " tensors, nodes and operands");
  return absl::OkStatus();
}

absl::Status ParseBudget::AddBytes(uint64_t count) {
  referenced_bytes_ += count;
  TWITE_REQUIRE(referenced_bytes_ <= max_referenced_bytes_,
                "counted for each use, the names, options and scales are ", "above the limit of ",
                max_referenced_bytes_, " bytes for a file of this size");
  return absl::OkStatus();
}

absl::Status ParseBudget::AddScales(uint64_t count) {
  TWITE_TRY(AddBytes(count * sizeof(float)));
  return AddHeapBytes(count * sizeof(float));
}

absl::Status ParseBudget::AddHeapBytes(uint64_t bytes) {
  heap_bytes_ += bytes;
  if (heap_bytes_ <= checked_heap_bytes_ + kSmallGraphMetadataBytes) return absl::OkStatus();
  checked_heap_bytes_ = heap_bytes_;
  return CheckMemoryForGraphMetadata(heap_bytes_);
}

}  // namespace twite
