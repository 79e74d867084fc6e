#ifndef TWITE_KERNELS_CPU_COPY_STRIDED_COPIER_H_
#define TWITE_KERNELS_CPU_COPY_STRIDED_COPIER_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "kernels/common/strided_loop.h"
#include "kernels/microkernels/copy/copy.h"
#include "kernels/microkernels/copy/shuffle.h"

namespace twite::cpu {

// Copies between two strided layouts of any rank. A micro-kernel, either the 2D copy or the byte
// shuffle, covers some of the axes, and an outer loop calls it for each position of the other axes.
class StridedCopier {
 public:
  // The axes are ordered innermost first. There must be at least one.
  using Axes = absl::InlinedVector<CopyAxis, 4>;

  StridedCopier() = default;
  StridedCopier(const Axes& axes, size_t element_size);

  // Returns the length of the outermost axis.
  int64_t outer_length() const { return outermost_.length; }

  // Copies indices [begin, end) of the outermost axis. `src` and `dst` are the addresses of index
  // 0.
  void Run(const std::byte* src, std::byte* dst, int64_t begin, int64_t end) const;

 private:
  // Iterates over the axes that a micro-kernel does not cover.
  class OuterLoop {
   public:
    OuterLoop() = default;
    // Bit i of `covered_axes` is set if the micro-kernel covers axes[i].
    OuterLoop(const Axes& axes, uint64_t covered_axes, int64_t element_size);

    // Calls `copy(src, dst)` at each position, with `outer_count` indices of the outermost axis.
    template <typename Copy>
    void Run(const std::byte* src, std::byte* dst, int64_t outer_count, Copy copy) const;

   private:
    // The strides are in bytes. Operand 0 is the destination, and operand 1 is the source.
    absl::InlinedVector<StridedAxis<2>, 2> axes_;
    int64_t inner_position_count_ = 1;  // It excludes the outermost axis of the copy.
    bool has_outermost_axis_ = false;
  };

  struct ShufflePlan {
    ShufflePattern pattern;
    ShuffleMicrokernel microkernel;
    // The length of the axis along which the pattern repeats, or 0 if that is the outermost axis.
    int64_t repeat_count = 0;
    OuterLoop outer_loop;
  };

  // Sets `shuffle_` if the byte shuffle is faster than the 2D copy whose rows are axes[row_axis].
  void PlanShuffle(const Axes& axes, int row_axis);
  void RunShuffle(const std::byte* src, std::byte* dst, int64_t outer_count,
                  int64_t repeat_count) const;

  int64_t element_size_ = 1;
  CopyAxis outermost_;
  // The axes of the 2D copy. A length of 0 stands for the range of the outermost axis in Run.
  CopyAxis rows_;
  CopyAxis columns_;
  OuterLoop outer_loop_;
  std::unique_ptr<ShufflePlan> shuffle_;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_COPY_STRIDED_COPIER_H_
