// A copy micro-kernel for elements that are close together in memory. It permutes one window of
// bytes at a time.
#ifndef TWITE_KERNELS_MICROKERNELS_COPY_SHUFFLE_H_
#define TWITE_KERNELS_MICROKERNELS_COPY_SHUFFLE_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace twite::cpu {

// A byte pattern that repeats along an axis. One destination window holds `repeats_per_window`
// repeats and reads them from a source window, which may be twice as wide. Strides, spans and
// offsets are in bytes.
struct ShufflePattern {
  static constexpr uint8_t kUnchanged = 0xFF;

  // For each byte of the destination window, its index in the source window, or kUnchanged.
  std::array<uint8_t, 64> src_indices;
  int64_t repeats_per_window = 1;
  int64_t dst_stride = 0;  // The strides are the distances between consecutive repeats.
  int64_t src_stride = 0;
  int64_t dst_span = 0;  // The spans extend from the first used byte of a window to the last.
  int64_t src_span = 0;
  int64_t src_offset = 0;  // The offset of the source window from the address of its first repeat.
  // Whether any byte within `dst_span` is kUnchanged.
  bool has_gaps = false;
};

struct ShuffleMicrokernel {
  // The size of the destination window. It is 0 if the target has no byte permute instruction.
  int64_t window_bytes = 0;
  // Copies `repeat_count` repeats, which must fill at least one window. It may read the destination
  // bytes in the gaps and write them back, so no other thread may write those bytes concurrently.
  void (*run)(const ShufflePattern& pattern, int64_t repeat_count, const std::byte* src,
              std::byte* dst) = nullptr;
};

ShuffleMicrokernel GetShuffleMicrokernel();

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_COPY_SHUFFLE_H_
