#ifndef TWITE_KERNELS_COMMON_BLOCKED_LOOP_H_
#define TWITE_KERNELS_COMMON_BLOCKED_LOOP_H_

#include <cstdint>

namespace twite {

inline constexpr int kBlockLength = 16;

// Calls `visit(i)` for each i in [0, count), in fixed-length blocks that compilers vectorize at
// their default cost model. No call may depend on the stores of another call in the same block.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachInBlocks(int64_t count, Visit visit) {
  int64_t first = 0;
  for (; first + kBlockLength <= count; first += kBlockLength) {
#ifndef __clang__
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
    for (int i = 0; i < kBlockLength; ++i) visit(first + i);
  }
  for (; first < count; ++first) visit(first);
}

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_BLOCKED_LOOP_H_
