#ifndef TWITE_KERNELS_CPU_CONVOLUTION_PACKED_WEIGHTS_H_
#define TWITE_KERNELS_CPU_CONVOLUTION_PACKED_WEIGHTS_H_

#include <algorithm>
#include <cstdint>
#include <memory>

#include "interpreter/memory/mapped_buffer.h"
#include "kernels/common/packing.h"
#include "kernels/cpu/compute_type.h"
#include "kernels/microkernels/gemm/gemm_config.h"
#include "twite/memory.h"

namespace twite::cpu {

// Divides the n dimension of a GEMM into the fewest panels of at most nr columns, as evenly as
// whole vectors allow.
class PanelLayout {
 public:
  PanelLayout() = default;
  PanelLayout(int64_t column_count, const GemmConfig& config);

  int64_t count() const { return count_; }
  int64_t padded_column_count() const { return padded_column_count_; }
  int64_t GetFirstColumn(int64_t panel) const { return panel * width_; }
  int GetColumnCount(int64_t panel) const {
    return static_cast<int>(std::min(width_, column_count_ - GetFirstColumn(panel)));
  }
  // The column count, rounded up to whole vectors.
  int64_t GetWidth(int64_t panel) const {
    return std::min(width_, padded_column_count_ - GetFirstColumn(panel));
  }

 private:
  int64_t column_count_ = 0;
  int64_t padded_column_count_ = 0;
  int64_t width_ = 0;
  int64_t count_ = 0;
};

// A convolution's weights and epilogue arrays, packed for one GEMM micro-kernel.
//
// A panel of weights is [tap rows][runs][k groups of a run][columns][kr]. A run is a range of k
// that is contiguous in the input: the channels of one tap, or of all the taps of a filter row. A
// depthwise panel is [parts][tap rows / kr][tap columns][columns][kr].
class PackedWeights {
 public:
  // The taps of one filter axis that are packed: `count` of them, `stride` apart.
  struct TapRange {
    int64_t first = 0;
    int64_t stride = 1;
    int64_t count = 1;
  };
  struct Plan {
    const GemmConfig* config = nullptr;
    TapRange rows;
    TapRange columns;
    // The adjacent output pixels that one GEMM row computes, so that few channels fill a vector.
    int32_t pixel_count = 1;
    ComputeType compute_type = ComputeType::kFloat32;
    // Whether each column has an input channel of its own.
    bool is_depthwise = false;
    // Whether the taps of a filter row are adjacent in the input, and so form one run.
    bool joins_taps = false;
  };

  // Requires that CheckPackable accepts the node.
  static absl::StatusOr<std::shared_ptr<const PackedWeights>> Pack(const Node& node,
                                                                   const Plan& plan);

  const Plan& plan() const { return params_.plan; }
  const GemmConfig& config() const { return *params_.plan.config; }
  const PanelLayout& panels() const { return panels_; }
  int64_t group_count() const { return group_count_; }
  int64_t byte_size() const { return static_cast<int64_t>(panel_data_->weights.size()); }
  // Integer depthwise weights that do not fit int8 are the sum of two parts.
  int64_t part_count() const { return part_count_; }

  // Sets the members of `params` that describe B and the epilogue, for a sum over every tap.
  void BindPanel(int64_t group, int64_t panel, GemmParams& params) const;
  // Whether the weights have offsets, so that Epilogue::row_terms must hold the sums of A's rows.
  bool needs_row_sums() const { return panel_data_->ones.size() > 0; }
  // Sets `params` to compute those sums.
  void BindOnes(GemmParams& params) const;
  // For dynamic range: returns the int8 weight of a panel's column at a tap and an input channel.
  int8_t GetWeight(int64_t group, int64_t panel, int64_t column, int64_t tap_row,
                   int64_t tap_column, int64_t input) const;

 private:
  friend class WeightPacker;
  friend class EpilogueParamsPacker;

  // The indices of the constants in a PackingContext.
  enum Constant : uint8_t { kWeights, kBias, kPreluAlpha };

  // All that packing reads beside those constants, and therefore the cache key. It holds nothing
  // that depends on the size of the image, so that a resize finds the packed weights.
  struct Params {
    Plan plan;
    // These are from Convolution::Geometry.
    int64_t group_count = 1;
    int64_t group_input_count = 0;
    int64_t group_output_count = 0;
    int64_t output_stride = 0;
    int64_t tap_stride = 0;
    int64_t input_stride = 0;
    int32_t window_width = 1;
    ActivationQuantization activations;
    int64_t window_stride = 1;
  };

  // The part that nodes with the same weights share, whatever their scales and biases.
  struct PanelData {
    MappedBuffer weights;
    Memory column_sums;  // For integer weights.
    Memory ones;
  };

  static absl::Status PackAll(const Params& params, const PackingContext& context,
                              PackedWeights& packed);
  static absl::Status PackPanels(const Params& params, const PackingContext& context,
                                 PanelData& panel_data);
  absl::Status PackEpilogue(const PackingContext& context);
  void ComputeLayout(const Params& params, const Tensor& weights);
  void SetKLoops(int64_t width, GemmParams& params) const;

  // A packed column is a column's index among the padded columns of all groups.
  int64_t packed_column_count() const { return group_count_ * panels_.padded_column_count(); }
  int64_t GetPackedColumn(int64_t group, int64_t panel) const {
    return (group * panels_.padded_column_count()) + panels_.GetFirstColumn(panel);
  }
  int64_t k_group_count() const { return tap_row_count_ * run_count_ * run_length_ * part_count_; }
  int64_t GetByteOffset(int64_t packed_column) const {
    return packed_column * k_group_count() * group_bytes_;
  }

  Params params_;
  PanelLayout panels_;
  int64_t channel_count_ = 0;  // The outputs of a group, or all those of a depthwise filter.
  int64_t group_count_ = 1;
  int64_t tap_row_count_ = 1;
  int64_t run_count_ = 1;
  int64_t run_length_ = 1;  // In groups of kr.
  int64_t part_count_ = 1;
  int64_t group_bytes_ = 0;  // The size of kr weights.
  std::shared_ptr<const PanelData> panel_data_;
  // The per-column arrays to which `epilogue_` points.
  Memory epilogue_arrays_;
  Epilogue epilogue_;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_CONVOLUTION_PACKED_WEIGHTS_H_
