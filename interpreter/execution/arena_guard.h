#ifndef TWITE_INTERPRETER_EXECUTION_ARENA_GUARD_H_
#define TWITE_INTERPRETER_EXECUTION_ARENA_GUARD_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/base/config.h"
#include "interpreter/graph/step.h"
#include "interpreter/memory/mapped_buffer.h"

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace twite {

// AddressSanitizer sees the arena as one allocation. For its lifetime, this guard poisons all of
// `arena` except the operands and the scratch buffer of `step`. In other builds it has no effect.
class ArenaGuard {
 public:
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  ArenaGuard(const MappedBuffer& arena, const Step& step) : arena_(arena) {
    ASAN_POISON_MEMORY_REGION(arena.data(), padded_size());
    const Node& node = step.node();
    for (const auto* tensors : {&node.inputs, &node.outputs}) {
      for (const Tensor* tensor : *tensors) {
        if (tensor != nullptr) Unpoison(tensor->data(), tensor->byte_size() + Memory::kPadding);
      }
    }
    Unpoison(node.scratch<std::byte>({}).data(), step.scratch_size() + Memory::kPadding);
  }
  ~ArenaGuard() { ASAN_UNPOISON_MEMORY_REGION(arena_.data(), padded_size()); }

 private:
  size_t padded_size() const {
    return arena_.data() == nullptr ? 0 : arena_.size() + Memory::kPadding;
  }

  void Unpoison(const std::byte* start, size_t size) const {
    const size_t offset =
        reinterpret_cast<uintptr_t>(start) - reinterpret_cast<uintptr_t>(arena_.data());
    if (offset < padded_size())
      ASAN_UNPOISON_MEMORY_REGION(start, std::min(size, padded_size() - offset));
  }

  const MappedBuffer& arena_;
#else
  ArenaGuard(const MappedBuffer& /*arena*/, const Step& /*step*/) {}
#endif
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_EXECUTION_ARENA_GUARD_H_
