#include "kernels/cpu/copy/strided_copier.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "interpreter/platform/tuning.h"

namespace twite::cpu {
namespace {

// Returns whether each destination stride is at least the span of all axes inside it. Threads that
// split the outermost axis then write disjoint address ranges.
bool IsDestinationOrdered(const StridedCopier::Axes& axes) {
  int64_t span = 1;
  for (const CopyAxis& axis : axes) {
    if (axis.dst_stride < span) return false;
    span += (axis.length - 1) * axis.dst_stride;
  }
  return true;
}

// Returns the index of the axis that forms a 2D copy with axes[0], or 0 if there is no other axis.
// It prefers an axis that makes the copy a transpose, and then one that amortizes the call.
int SelectRowAxis(const StridedCopier::Axes& axes) {
  int row_axis = axes.size() > 1 ? 1 : 0;
  const CopyAxis& columns = axes[0];
  const bool has_strided_columns = columns.src_stride != 0 && columns.src_stride != 1;
  for (int axis = 1; axis < std::ssize(axes); ++axis) {
    if (has_strided_columns && axes[axis].src_stride == 1 &&
        axes[axis].length * columns.length >= tuning::kMinTransposeSize) {
      return axis;
    }
    const int64_t row_count = axes[row_axis].length;
    if (row_count < tuning::kMinCopy2DRowCount &&
        row_count * columns.length < tuning::kMinCopy2DSize && axes[axis].length > row_count) {
      row_axis = axis;
    }
  }
  return row_axis;
}

// Returns how many repeats of `pattern` along `axis` fit in the source and destination windows. The
// strides of `axis` are in bytes.
int64_t CountRepeatsPerWindow(const ShufflePattern& pattern, const CopyAxis& axis,
                              int64_t window_bytes) {
  const int64_t extra_in_dst = (window_bytes - pattern.dst_span) / axis.dst_stride;
  if (axis.src_stride == 0) return 1 + extra_in_dst;
  const int64_t extra_in_src = ((2 * window_bytes) - pattern.src_span) / std::abs(axis.src_stride);
  return 1 + std::min(extra_in_dst, extra_in_src);
}

// Extends `pattern` to `axis.length` repeats of itself. The strides of `axis` are in bytes.
void RepeatPattern(ShufflePattern& pattern, const CopyAxis& axis) {
  const int64_t last_src_offset = (axis.length - 1) * axis.src_stride;
  const int64_t shift = std::max<int64_t>(-last_src_offset, 0);
  for (int64_t byte = 0; byte < pattern.dst_span; ++byte) {
    const uint8_t src_index = pattern.src_indices[byte];
    for (int64_t i = 0; i < axis.length && src_index != ShufflePattern::kUnchanged; ++i) {
      pattern.src_indices[byte + (i * axis.dst_stride)] =
          static_cast<uint8_t>(src_index + shift + (i * axis.src_stride));
    }
  }
  pattern.has_gaps = pattern.has_gaps || axis.dst_stride != pattern.dst_span;
  pattern.dst_span += (axis.length - 1) * axis.dst_stride;
  pattern.src_span += std::abs(last_src_offset);
  pattern.src_offset -= shift;
}

}  // namespace

StridedCopier::OuterLoop::OuterLoop(const Axes& axes, uint64_t covered_axes, int64_t element_size) {
  for (size_t i = 0; i < axes.size(); ++i) {
    if (((covered_axes >> i) & 1) != 0) continue;
    const CopyAxis& axis = axes[i];
    axes_.push_back(
        {axis.length, {axis.dst_stride * element_size, axis.src_stride * element_size}});
    has_outermost_axis_ = i + 1 == axes.size();
    if (!has_outermost_axis_) inner_position_count_ *= axis.length;
  }
}

template <typename Copy>
void StridedCopier::OuterLoop::Run(const std::byte* src, std::byte* dst, int64_t outer_count,
                                   Copy copy) const {
  if (axes_.empty()) {
    copy(src, dst);
    return;
  }
  ForEachPosition<2>(axes_, {0, 0}, 0,
                     inner_position_count_ * (has_outermost_axis_ ? outer_count : 1),
                     [&](const auto& offsets) { copy(src + offsets[1], dst + offsets[0]); });
}

StridedCopier::StridedCopier(const Axes& axes, size_t element_size)
    : element_size_(static_cast<int64_t>(element_size)),
      outermost_(axes.back()),
      columns_(axes[0]) {
  const int row_axis = SelectRowAxis(axes);
  if (row_axis > 0) rows_ = axes[row_axis];
  if (row_axis + 1 == std::ssize(axes)) (row_axis > 0 ? rows_ : columns_).length = 0;
  outer_loop_ = OuterLoop(axes, 1 | (uint64_t{1} << row_axis), element_size_);
  PlanShuffle(axes, row_axis);
}

void StridedCopier::PlanShuffle(const Axes& axes, int row_axis) {
  const ShuffleMicrokernel microkernel = GetShuffleMicrokernel();
  const int64_t window_bytes = microkernel.window_bytes;
  const CopyAxis& columns = axes[0];
  const bool has_vector_rows =
      columns.dst_stride == 1 && (columns.src_stride == 0 || columns.src_stride == 1);
  if (element_size_ >= window_bytes ||
      (has_vector_rows && columns.length * element_size_ >= window_bytes) ||
      !IsDestinationOrdered(axes)) {
    return;
  }
  ShufflePattern pattern = {.dst_span = element_size_, .src_span = element_size_};
  pattern.src_indices.fill(ShufflePattern::kUnchanged);
  std::iota(pattern.src_indices.begin(), pattern.src_indices.begin() + element_size_, 0);

  // The pattern covers the short axes that fit in a window, and repeats along the first long axis.
  int64_t elements_per_window = 1;
  uint64_t covered_axes = 0;
  int repeat_axis = 0;
  CopyAxis axis;
  for (;; ++repeat_axis) {
    axis = axes[repeat_axis];
    axis = {axis.length, axis.dst_stride * element_size_, axis.src_stride * element_size_};
    if (repeat_axis + 1 == std::ssize(axes) ||
        (axis.length - 1) * axis.dst_stride >= window_bytes) {
      break;
    }
    if (CountRepeatsPerWindow(pattern, axis, window_bytes) < axis.length) continue;
    RepeatPattern(pattern, axis);
    elements_per_window *= axis.length;
    covered_axes |= uint64_t{1} << repeat_axis;
  }
  covered_axes |= uint64_t{1} << repeat_axis;
  pattern.repeats_per_window = CountRepeatsPerWindow(pattern, axis, window_bytes);
  elements_per_window *= pattern.repeats_per_window;

  // Each window must be faster than the 2D copy, and the windows of one call must amortize it.
  const CopyAxis& rows = axes[row_axis];
  const bool is_transpose = !has_vector_rows && columns.dst_stride == 1 && row_axis > 0 &&
                            rows.src_stride == 1 &&
                            std::min(rows.length, columns.length) > tuning::kMinTransposeLength;
  const int64_t min_elements_per_window =
      is_transpose ? std::max(tuning::kMinShuffleOverTransposeBytes / element_size_,
                              tuning::kMinShuffleOverTransposeSize)
                   : tuning::kMinShuffleWindowSize;
  const int64_t min_window_count =
      has_vector_rows || is_transpose || elements_per_window < tuning::kMinSingleShuffleWindowSize
          ? std::max(tuning::kMinShuffleCallBytes / window_bytes, tuning::kMinShuffleCallWindows)
          : 1;
  if (elements_per_window < min_elements_per_window ||
      axis.length < min_window_count * pattern.repeats_per_window) {
    return;
  }
  RepeatPattern(pattern, {pattern.repeats_per_window, axis.dst_stride, axis.src_stride});
  pattern.dst_stride = axis.dst_stride;
  pattern.src_stride = axis.src_stride;
  shuffle_ = std::make_unique<ShufflePlan>(
      ShufflePlan{pattern, microkernel, repeat_axis + 1 == std::ssize(axes) ? 0 : axis.length,
                  OuterLoop(axes, covered_axes, element_size_)});
}

void StridedCopier::Run(const std::byte* src, std::byte* dst, int64_t begin, int64_t end) const {
  src += begin * outermost_.src_stride * element_size_;
  dst += begin * outermost_.dst_stride * element_size_;
  const int64_t outer_count = end - begin;
  if (shuffle_ != nullptr) {
    const int64_t repeat_count = shuffle_->repeat_count == 0 ? outer_count : shuffle_->repeat_count;
    if (repeat_count >= shuffle_->pattern.repeats_per_window) {
      RunShuffle(src, dst, outer_count, repeat_count);
      return;
    }
  }
  CopyAxis rows = rows_;
  CopyAxis columns = columns_;
  if (rows.length == 0) rows.length = outer_count;
  if (columns.length == 0) columns.length = outer_count;
  outer_loop_.Run(src, dst, outer_count, [&](const std::byte* matrix_src, std::byte* matrix_dst) {
    CopyStrided2D(rows, columns, element_size_, matrix_src, matrix_dst);
  });
}

void StridedCopier::RunShuffle(const std::byte* src, std::byte* dst, int64_t outer_count,
                               int64_t repeat_count) const {
  // The outer loop may revisit the same cache lines, so the repeats are divided into blocks whose
  // lines stay in the cache.
  const ShufflePattern& pattern = shuffle_->pattern;
  const int64_t block_length = std::max(
      tuning::kShuffleBlockBytes / std::max(pattern.dst_stride, std::abs(pattern.src_stride)),
      tuning::kMinShuffleBlockRepeats);
  for (int64_t begin = 0; begin < repeat_count;) {
    const int64_t remaining = repeat_count - begin;
    const int64_t count = remaining < 2 * block_length ? remaining : block_length;
    shuffle_->outer_loop.Run(src + (begin * pattern.src_stride), dst + (begin * pattern.dst_stride),
                             outer_count, [&](const std::byte* block_src, std::byte* block_dst) {
                               shuffle_->microkernel.run(pattern, count, block_src, block_dst);
                             });
    begin += count;
  }
}

}  // namespace twite::cpu
