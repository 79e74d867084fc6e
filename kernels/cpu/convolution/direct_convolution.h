#ifndef TWITE_KERNELS_CPU_CONVOLUTION_DIRECT_CONVOLUTION_H_
#define TWITE_KERNELS_CPU_CONVOLUTION_DIRECT_CONVOLUTION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "interpreter/graph/tiled_kernel.h"
#include "kernels/cpu/convolution/input_packer.h"
#include "kernels/cpu/convolution/packed_weights.h"

namespace twite::cpu {

// The implicit-GEMM driver: applies one packed filter to rows of an image. A convolution has one
// DirectConvolution, and a transposed convolution has one for each phase of its stride.
//
// A float32 input is read in place, and taps that fall on padding are skipped. Other inputs go
// through an InputPacker, unless the micro-kernel can read them and there is no padding.
class DirectConvolution {
 public:
  struct Layout {
    WindowAxis height;
    WindowAxis width;
    // The strides of the output, in elements.
    int64_t row_stride = 0;
    int64_t pixel_stride = 0;
  };
  struct CachedGemmCalls;
  // Some output rows of one image.
  struct Task {
    Range rows;
    InputPacker::Rows input;  // The rows that GetInputRows(rows) gives.
    std::byte* output;        // The first of `rows`.
    Range panels;             // An empty range selects all panels.
    // The residual, the activation and the output type. The packed weights supply the rest.
    Epilogue epilogue;
    std::byte* workspace;
    // If it is not null, it receives the task's micro-kernel calls.
    CachedGemmCalls* cache = nullptr;
    // For a float32 filter that is not depthwise: the output columns. An empty range selects all.
    Range columns;
  };
  struct CachedGemmCalls {
    Task task = {};
    std::vector<GemmParams> calls;
  };

  absl::Status Prepare(const Node& node, const Layout& layout, PackedWeights::Plan plan);

  const Layout& layout() const { return layout_; }
  const PackedWeights& weights() const { return *single_pixel_.weights; }
  const GemmConfig& config() const { return weights().config(); }
  bool can_split_panels() const {
    return multi_pixel_.weights == nullptr && weights().group_count() == 1;
  }
  // The size of the lists of segments, which grow with the padding.
  size_t heap_bytes() const {
    return sizeof(OutputSegment) *
           (single_pixel_.segments.capacity() + multi_pixel_.segments.capacity() +
            remainder_.segments.capacity());
  }
  // Returns the number of micro-kernel calls for a whole image, or 0 if they cannot be cached.
  int64_t CountCacheableCalls() const;
  Range GetInputRows(Range output_rows) const;
  int64_t GetWorkspaceBytes(int64_t output_row_count) const;
  static Range GetPanelRange(const Task& task, const PackedWeights& weights) {
    return task.panels.size() > 0 ? task.panels : Range{0, weights.panels().count()};
  }

  void Run(const Task& task) const;
  // Repeats a cached task on the present contents of its input.
  void RunCachedGemmCalls(const CachedGemmCalls& cache) const;

 private:
  // Consecutive output positions along one axis, for which the same taps lie within the input.
  struct OutputSegment {
    int64_t first;
    int64_t count;
    Range taps;
  };
  // One packing of the weights, and the output columns that it computes.
  struct Variant {
    std::shared_ptr<const PackedWeights> weights;
    std::vector<OutputSegment> segments;
  };
  // The location of the GEMM's A operand. Offsets and strides are in bytes.
  struct InputView {
    const std::byte* data;
    // The offset of the first tap of the task's first pixel, which may lie in the padding.
    int64_t origin;
    int64_t pixel_stride;
    int64_t output_row_stride;
    int64_t tap_row_stride;
    // For dynamic range: whether a value that was quantized may be NaN or infinite.
    bool has_non_finite = false;
  };
  enum class Microkernel : uint8_t { kGemm, kDepthwiseF32, kDepthwiseInt8 };

  OutputSegment GetSegment(const WindowAxis& axis, int64_t position, int64_t end) const;
  int32_t ChoosePixelCount(const PackedWeights::Plan& plan, int64_t channel_count) const;
  absl::Status PrepareMultiPixel(const Node& node, const PackedWeights::Plan& plan);
  bool ReadsInPlace(Range output_rows) const;
  // Packs the input if necessary, and sets the members of `params` that depend on its format.
  InputView PrepareInput(const Task& task, GemmParams& params) const;
  void RunVariant(const Variant& variant, const Task& task, const InputView& input,
                  GemmParams& params) const;
  void RunGemmPanel(const Variant& variant, const Task& task, const InputView& input,
                    GemmParams& params) const;
  void RunDepthwiseF32Panel(const Task& task, const InputView& input, GemmParams& params) const;
  // Narrows `params`, which starts at the task's first pixel and covers all taps, to a rectangle.
  void SetTileOffsets(const PackedWeights& weights, const OutputSegment& rows,
                      const OutputSegment& columns, const InputView& input,
                      GemmParams& params) const;
  // For dynamic range: overwrites the outputs whose window holds NaN or infinity.
  void RecomputeNonFinite(const Task& task) const;
  void RecomputeNonFinitePixel(const Task& task, int64_t y, int64_t x, int64_t group,
                               int64_t panel) const;

  Layout layout_;
  InputPacker input_packer_;
  int64_t input_channel_count_ = 0;
  int64_t group_output_count_ = 0;
  bool is_signed_ = false;
  int32_t zero_point_ = 0;
  bool skips_padding_ = false;
  bool may_reassociate_ = false;
  Microkernel microkernel_ = Microkernel::kGemm;
  Variant single_pixel_;
  // If the weights are also packed for several pixels in each GEMM row: that variant, and the
  // columns that it leaves to the single-pixel weights.
  Variant multi_pixel_;
  Variant remainder_;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_CONVOLUTION_DIRECT_CONVOLUTION_H_
