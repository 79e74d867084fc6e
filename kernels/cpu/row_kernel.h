#ifndef TWITE_KERNELS_CPU_ROW_KERNEL_H_
#define TWITE_KERNELS_CPU_ROW_KERNEL_H_

#include <algorithm>
#include <cstdint>

#include "interpreter/graph/tiled_kernel.h"
#include "interpreter/platform/tuning.h"
#include "kernels/cpu/conversion.h"
#include "kernels/cpu/per_thread_scratch.h"

namespace twite::cpu {

// The base class of kernels that process each contiguous row of input 0 in float32. It dequantizes
// one block of rows at a time.
class RowKernel : public TiledKernel {
 public:
  bool CanStream(int input) const override { return input == 0; }

 protected:
  absl::Status PrepareRows(Node& node, int64_t row_length) {
    row_length_ = row_length;
    rows_per_block_ = std::clamp<int64_t>(tuning::kRowBlockSize / row_length, 1,
                                          node.input(0).size() / row_length);
    TWITE_ASSIGN(dequantizer_, Dequantizer::Create(node.input(0)));
    if (dequantizer_.is_needed()) {
      buffer_ = PerThreadScratch<float>(node, rows_per_block_ * row_length);
    }
    return absl::OkStatus();
  }

  int64_t row_length() const { return row_length_; }
  int64_t rows_per_block() const { return rows_per_block_; }

  // Calls `visit(values, row_offset, row_count, buffer)` for each block of `rows`. `values` holds
  // `row_count` float32 rows, starting at row rows.begin + row_offset. Unless the input is float32,
  // `buffer` is the same memory as `values`, and `visit` may overwrite it.
  template <typename Visit>
  void ForEachBlock(const Node& node, const OutputTile& tile, Range rows, Visit visit) const {
    float* buffer = buffer_.Get(node, tile.thread);
    for (int64_t row = rows.begin; row < rows.end; row += rows_per_block_) {
      const int64_t row_count = std::min(rows_per_block_, rows.end - row);
      const float* values = dequantizer_.Dequantize(tile.GetInput(node.input(0), row * row_length_),
                                                    row_count * row_length_, buffer);
      visit(values, row - rows.begin, row_count, buffer);
    }
  }

 private:
  int64_t row_length_ = 0;
  int64_t rows_per_block_ = 0;
  Dequantizer dequantizer_;
  PerThreadScratch<float> buffer_;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_ROW_KERNEL_H_
