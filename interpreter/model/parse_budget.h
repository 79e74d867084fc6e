#ifndef TWITE_INTERPRETER_MODEL_PARSE_BUDGET_H_
#define TWITE_INTERPRETER_MODEL_PARSE_BUDGET_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"

namespace twite {

// Counts the work and the memory that parsing a file needs, before they are spent. Each member
// fails if the total exceeds a limit.
class ParseBudget {
 public:
  explicit ParseBudget(size_t file_size);

  // AddTables counts graph elements that the parser allocates metadata for, and AddOperands those
  // that stay in the file.
  absl::Status AddTables(uint64_t count);
  absl::Status AddOperands(uint64_t count);
  // AddBytes counts names and custom options, once for each reference to them.
  absl::Status AddBytes(uint64_t count);
  absl::Status AddScales(uint64_t count);

 private:
  absl::Status AddHeapBytes(uint64_t bytes);

  uint64_t max_referenced_bytes_;
  uint64_t element_count_ = 0;
  uint64_t referenced_bytes_ = 0;
  uint64_t heap_bytes_ = 0;
  uint64_t checked_heap_bytes_ = 0;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_PARSE_BUDGET_H_
