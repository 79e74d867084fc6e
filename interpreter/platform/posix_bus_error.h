// Reading a mapped page beyond the end of its file raises SIGBUS. Within a guarded range, a handler
// replaces the mapping with zeros and resumes the thread. It forwards every other SIGBUS to the
// handler that was installed before it.
#ifndef TWITE_INTERPRETER_PLATFORM_POSIX_BUS_ERROR_H_
#define TWITE_INTERPRETER_PLATFORM_POSIX_BUS_ERROR_H_

#include <cstdint>

#include "absl/types/span.h"

namespace twite::platform {

struct GuardedRange;

// `bytes` are mapped from `file_offset` of `descriptor`. This installs the handler if necessary.
GuardedRange* AddGuardedRange(absl::Span<uint8_t> bytes, int descriptor, int64_t file_offset);
// Must be called before the range is unmapped.
void RemoveGuardedRange(GuardedRange& range);
// Tells the handler that the range no longer maps its file.
void MarkDetached(GuardedRange& range);
bool HasFaulted(const GuardedRange& range);

}  // namespace twite::platform

#endif  // TWITE_INTERPRETER_PLATFORM_POSIX_BUS_ERROR_H_
