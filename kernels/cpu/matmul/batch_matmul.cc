#include "kernels/ops/neural/batch_matmul.h"

#include <algorithm>
#include <cstdint>

#include "interpreter/graph/tiled_kernel.h"
#include "interpreter/platform/tuning.h"
#include "kernels/cpu/backend.h"
#include "kernels/cpu/compute_type.h"
#include "kernels/cpu/conversion.h"
#include "kernels/cpu/convolution/packed_weights.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/per_thread_scratch.h"
#include "kernels/microkernels/copy/copy.h"
#include "kernels/microkernels/gemv/gemv.h"

namespace twite::cpu {
namespace {

// BATCH_MATMUL on the float32 GEMM. Operands of other types are dequantized in full first.
class BatchMatMulKernel final : public TiledKernel {
 public:
  absl::Status Prepare(Node& node, const CpuBackend& backend) {
    matmul_ = &node.op<BatchMatMul>();
    config_ = &backend.GetGemmConfig(GemmType::kF32);
    TWITE_REJECT_UNLESS(matmul_->depth() > 0, "k is 0; the GEMM micro-kernel requires at least 1");
    for (int i = 0; i < 2; ++i) {
      TWITE_ASSIGN(dequantizers_[i], Dequantizer::Create(node.input(i)));
      if (dequantizers_[i].is_needed()) dequantized_[i] = node.Reserve<float>(node.input(i).size());
    }
    TWITE_ASSIGN(quantizer_, Quantizer::Create(node.output()));
    TWITE_TRY(CheckFloatAccumulation(matmul_->operands(), matmul_->depth(), node.output()));
    const int64_t depth = matmul_->depth();
    const int64_t columns = matmul_->columns();
    const MatrixView left = BatchMatMul::GetMatrixView(matmul_->lhs(), 0);
    const MatrixView right = BatchMatMul::GetMatrixView(matmul_->rhs(), 0);
    const int64_t rows_in_cache = tuning::kMaxGemmChunkBytes / kLaneBytes / depth;
    chunk_row_count_ = std::min(matmul_->rows(),
                                std::max(rows_in_cache - (rows_in_cache % tuning::kGemmRowMultiple),
                                         tuning::kGemmEfficientRowCount));
    panels_ = PanelLayout(columns, *config_);
    // The row count must not change the order of sums whose results are quantized.
    const bool has_few_rows =
        matmul_->rows() <= tuning::kMaxBatchGemvRowCount && !node.output().is_quantized();
    uses_gemv_ = right.row_stride == 1 && depth >= tuning::kMinBatchGemvDepth &&
                 (has_few_rows || columns <= tuning::kMaxNarrowGemvColumnCount);
    may_reassociate_ = has_few_rows && matmul_->rows() == 1;
    // Rows of the right operand that lie far apart would evict each other from the cache.
    packs_right_ =
        !uses_gemv_ &&
        ((right.column_stride != 1 && columns > 1) ||
         (matmul_->rows() > tuning::kGemmRowMultiple && right.row_stride > panels_.GetWidth(0)));
    if (packs_right_) panel_ = PerThreadScratch<float>(node, depth * panels_.GetWidth(0));
    if (left.column_stride != 1)
      left_rows_ = PerThreadScratch<float>(node, chunk_row_count_ * depth);
    if (quantizer_.needs_buffer())
      results_ = PerThreadScratch<float>(node, chunk_row_count_ * columns);
    can_stream_ = !dequantizers_[0].is_needed() && matmul_->lhs().IsContiguous() &&
                  matmul_->lhs().extent.NumElements() == node.input(0).size() &&
                  node.inputs[0] != node.inputs[1];
    set_tiling({.tile_granularity = columns,
                .cycles_per_element = 0.2F + (static_cast<float>(depth) / 24),
                .shared_bytes = depth * columns * kLaneBytes,
                .min_efficient_tile_size =
                    std::min(matmul_->rows(), tuning::kBatchMatMulEfficientRowCount) * columns});
    return absl::OkStatus();
  }

  bool CanStream(int input) const override { return input == 0 && can_stream_; }
  Range GetRequiredInputRange(Range output) const override {
    return {output.begin / matmul_->columns() * matmul_->depth(),
            output.end / matmul_->columns() * matmul_->depth()};
  }

  void BeginRun(Node& node) override {
    for (int i = 0; i < 2; ++i) {
      dequantizers_[i].Dequantize(node.input(i).data(), node.input(i).size(),
                                  node.scratch(dequantized_[i]).data());
    }
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    const int64_t rows = matmul_->rows();
    const int64_t columns = matmul_->columns();
    const int64_t depth = matmul_->depth();
    const auto get_operand = [&](int i, int64_t offset) {
      return dequantizers_[i].is_needed() ? node.scratch(dequantized_[i]).data() + offset
                                          : tile.GetInput<float>(node.input(i), offset);
    };
    std::byte* output = tile.output;
    for (int64_t row = tile.range.begin / columns, end = tile.range.end / columns; row < end;) {
      const int64_t count = std::min({chunk_row_count_, rows - (row % rows), end - row});
      MatrixView left = BatchMatMul::GetMatrixView(matmul_->lhs(), row / rows);
      const MatrixView right = BatchMatMul::GetMatrixView(matmul_->rhs(), row / rows);
      const float* a = get_operand(0, left.offset + (row % rows * left.row_stride));
      if (left.column_stride != 1) {
        float* copy = left_rows_.Get(node, tile.thread);
        CopyStrided2D({count, depth, left.row_stride}, {depth, 1, left.column_stride},
                      sizeof(float), a, copy);
        a = copy;
        left.row_stride = depth;
      }
      float* results = quantizer_.GetFloatBuffer(output, results_.Get(node, tile.thread));
      const float* b = get_operand(1, right.offset);
      if (uses_gemv_) {
        RunGemv(GemvParams{.depth = depth,
                           .values = a,
                           .rows = count,
                           .value_stride = left.row_stride,
                           .weights = b,
                           .columns = columns,
                           .weight_stride = right.column_stride,
                           .output = results,
                           .output_stride = columns});
      } else {
        RunGemm({count, left.row_stride * kLaneBytes, columns}, a, right, b,
                panel_.Get(node, tile.thread), results);
      }
      quantizer_.Quantize(results, count * columns, output);
      output += count * columns * node.output().element_size();
      row += count;
    }
  }

 private:
  using MatrixView = BatchMatMul::MatrixView;

  void RunGemm(const GemmParams::MLoop& rows, const float* a, const MatrixView& right,
               const float* b, float* packed, float* results) const {
    const int64_t depth = matmul_->depth();
    for (int64_t panel = 0; panel < panels_.count(); ++panel) {
      const float* weights = b + (panels_.GetFirstColumn(panel) * right.column_stride);
      const int64_t stride = packs_right_ ? panels_.GetWidth(panel) : right.row_stride;
      if (packs_right_) {
        CopyStrided2D({depth, stride, right.row_stride},
                      {panels_.GetColumnCount(panel), 1, right.column_stride}, sizeof(float),
                      weights, packed);
      }
      config_->microkernel(
          {.may_reassociate = may_reassociate_,
           .n = panels_.GetColumnCount(panel),
           .a = reinterpret_cast<const std::byte*>(a),
           .b = reinterpret_cast<const std::byte*>(packs_right_ ? packed : weights),
           .output = reinterpret_cast<std::byte*>(results + panels_.GetFirstColumn(panel)),
           .m_inner = rows,
           .k_inner = {depth, kLaneBytes, stride * kLaneBytes}});
    }
  }

  const BatchMatMul* matmul_ = nullptr;
  const GemmConfig* config_ = nullptr;
  PanelLayout panels_;
  int64_t chunk_row_count_ = 0;
  bool uses_gemv_ = false;
  bool packs_right_ = false;
  bool may_reassociate_ = false;
  bool can_stream_ = false;
  Dequantizer dequantizers_[2];
  Quantizer quantizer_;
  Scratch<float> dequantized_[2];
  PerThreadScratch<float> panel_;
  PerThreadScratch<float> left_rows_;
  PerThreadScratch<float> results_;
};

}  // namespace

StatusOrKernel CreateBatchMatMul(Node& node, const CpuBackend& backend) {
  return Create<BatchMatMulKernel>(node, backend);
}

}  // namespace twite::cpu
