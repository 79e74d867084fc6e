#ifndef TWITE_KERNELS_CPU_PER_THREAD_SCRATCH_H_
#define TWITE_KERNELS_CPU_PER_THREAD_SCRATCH_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "interpreter/base/division.h"
#include "kernels/common/packing.h"
#include "twite/memory.h"

namespace twite::cpu {

// A scratch buffer of `element_count` elements of T for each thread. Each buffer is aligned.
// Micro-kernels may read past the end of a buffer, so padding separates it from the next one, which
// another thread writes.
template <typename T = std::byte>
class PerThreadScratch {
 public:
  PerThreadScratch() = default;
  PerThreadScratch(Node& node, int64_t element_count)
      : stride_bytes_(Memory::Align(Shape{element_count, sizeof(T)}.NumElements()) +
                      (GetThreadPool(node).size() > 1 ? Memory::kPadding : 0)),
        buffers_(node.Reserve<std::byte>(
            Shape{static_cast<int64_t>(std::min<size_t>(stride_bytes_, INT64_MAX)),
                  GetThreadPool(node).size()}
                .NumElements())) {}

  T* Get(const Node& node, int thread) const {
    return reinterpret_cast<T*>(node.scratch(buffers_).data() + (thread * stride_bytes_));
  }

 private:
  size_t stride_bytes_ = 0;
  Scratch<std::byte> buffers_;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_PER_THREAD_SCRATCH_H_
