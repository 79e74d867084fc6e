// The kernel of SUM, MEAN, the REDUCE_ operators and the fused mean square.
#include "kernels/microkernels/reduce/reduce.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "interpreter/graph/graph.h"
#include "interpreter/platform/tuning.h"
#include "kernels/common/enabled_types.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/reduce/reduction_kernel.h"
#include "kernels/microkernels/gemm/dynamic_quantization.h"
#include "kernels/ops/fused/mean_square.h"

namespace twite::cpu {
namespace {

using enum schema::BuiltinOperator;

ReduceOp GetReduceOp(schema::BuiltinOperator code) {
  if (code == kMeanSquare) return ReduceOp::kSumOfSquares;
  switch (code) {
    case BuiltinOperator_REDUCE_MAX:
    case BuiltinOperator_REDUCE_ANY:
      return ReduceOp::kMaximum;
    case BuiltinOperator_REDUCE_MIN:
    case BuiltinOperator_REDUCE_ALL:
      return ReduceOp::kMinimum;
    case BuiltinOperator_REDUCE_PROD:
      return ReduceOp::kProduct;
    default:
      return ReduceOp::kSum;
  }
}

// Computes result `index` of a float32 sum or product as the reference kernel does: a sum in double
// precision, and a product in the order of the elements.
float ReduceSequentially(ReduceOp op, const ReduceParams& params, int64_t index, int64_t divisor) {
  const float* input = static_cast<const float*>(params.input) +
                       (index / params.channel_count * params.positions.stride) +
                       (index % params.channel_count);
  const float center = params.centers == nullptr ? 0 : params.centers[index];
  double sum = 0;
  float product = 1;
  for (int64_t row = 0; row < params.rows.count; ++row) {
    for (int64_t column = 0; column < params.columns.count; ++column) {
      const float value =
          input[(row * params.rows.stride) + (column * params.columns.stride)] - center;
      if (op == ReduceOp::kProduct) {
        product *= value;
      } else {
        sum += op == ReduceOp::kSumOfSquares ? value * value : value;
      }
    }
  }
  return op == ReduceOp::kProduct ? product
                                  : static_cast<float>(sum / static_cast<double>(divisor));
}

// The partial results in the lanes of a vector may overflow, or those of a product underflow, where
// the reference kernel's do not. This recomputes sums that are not finite and products that are not
// normal.
void RecomputeOutOfRange(ReduceOp op, const ReduceParams& params, int64_t count, int64_t divisor,
                         float* results) {
  if (op == ReduceOp::kMaximum || op == ReduceOp::kMinimum) return;
  if (op != ReduceOp::kProduct && std::isfinite(GetMaxAbsValue(results, count))) return;
  for (int64_t i = 0; i < count; ++i) {
    if (op == ReduceOp::kProduct ? !std::isnormal(results[i]) : !std::isfinite(results[i])) {
      results[i] = ReduceSequentially(op, params, i, divisor);
    }
  }
}

// Views the input as [outer, outer_reduced, middle, reduced, inner], so it supports one or two
// groups of adjacent reduced axes.
class ReduceKernel final : public ReductionKernel {
 public:
  absl::Status Prepare(Node& node) {
    const Tensor& input = node.input(0);
    op_ = GetReduceOp(node.code());
    if (node.code() == kMeanSquare) {
      const auto& mean_square = node.op<MeanSquare>();
      reduced_size_ = mean_square.sizes.reduced;
      inner_size_ = mean_square.sizes.inner;
      divisor_ = mean_square.divisor;
      centers_ = node.optional_input(1);
    } else {
      TWITE_TRY(ReadSizes(node.op<Reduce>().loop()));
    }
    const int64_t term_count = outer_reduced_size_ * reduced_size_;
    if (node.code() == BuiltinOperator_MEAN) {
      TWITE_REJECT_UNLESS(!kIndexTypes.contains(input.type()), "input type is ", input.type(),
                          "; the SIMD MEAN kernel supports float32 and quantized types");
      divisor_ = term_count;
    }
    if (op_ == ReduceOp::kSum && input.is_quantized()) {
      const double gain = std::sqrt(term_count) / static_cast<double>(divisor_);
      TWITE_TRY(CheckFloatRounding(gain * GetMaxAbsValue(input), node.output()));
    }
    set_tiling(
        {.cycles_per_element = tuning::kReduceCyclesPerElement * static_cast<float>(term_count)});
    if (IsTypeEnabled(DataType::kFloat32) && op_ != ReduceOp::kSumOfSquares) PlanFirstStage(node);
    return PrepareReduction(node, op_, /*reduces_innermost_axis=*/inner_size_ == 1, {},
                            std::min(tuning::kReduceBlockSize, node.output().size()));
  }

  bool ReadsInput(int input) const override { return input == 0 || centers_ != nullptr; }

  Range GetRequiredInputRange(Range output) const override {
    const int64_t output_stride = middle_size_ * inner_size_;
    const int64_t input_stride = outer_reduced_size_ * reduced_size_ * output_stride;
    return {output.begin / output_stride * input_stride,
            CeilDiv(output.end, output_stride) * input_stride};
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    const int64_t position_stride = reduced_size_ * inner_size_;
    for (int64_t index = tile.range.begin; index < tile.range.end;) {
      const int64_t max_count = std::min(tuning::kReduceBlockSize, tile.range.end - index);
      const int64_t channel = index % inner_size_;
      const int64_t channel_count = std::min(max_count, inner_size_ - channel);
      int64_t position = index / inner_size_;
      int64_t position_count = channel_count == inner_size_ ? max_count / inner_size_ : 1;
      if (outer_reduced_size_ > 1) {
        position_count = std::min(position_count, middle_size_ - (position % middle_size_));
        position += position / middle_size_ * middle_size_ * (outer_reduced_size_ - 1);
      }
      const ReduceParams params = {
          .input = tile.GetInput(node.input(0), (position * position_stride) + channel),
          .positions = {position_count, position_stride},
          .channel_count = channel_count,
          .rows = {outer_reduced_size_, middle_size_ * position_stride},
          .columns = {reduced_size_, inner_size_},
          .centers = centers_ == nullptr ? nullptr : tile.GetInput<float>(*centers_, index)};
      const ReduceParams last_stage =
          partials_per_result_ > 1 ? RunFirstStage(node, tile.thread, params) : params;
      const int64_t result_count = last_stage.positions.count * channel_count;
      std::byte* output = tile.output + ((index - tile.range.begin) * node.output().element_size());
      RunReduction(node, tile.thread, last_stage, divisor_, output);
      if (IsTypeEnabled(DataType::kFloat32) && node.input(0).type() == DataType::kFloat32 &&
          node.output().type() == DataType::kFloat32) {
        RecomputeOutOfRange(op_, params, result_count, divisor_, reinterpret_cast<float*>(output));
      }
      index += result_count;
    }
  }

 private:
  // The collapsed axes of `loop` alternate between kept axes and reduced axes, along which the
  // output stride is 0. An outermost kept axis is `outer`, whose size is not stored.
  absl::Status ReadSizes(const StridedLoop& loop) {
    const absl::Span<const StridedLoop::Axis> outer_axes = loop.outer_axes();
    const int64_t first = loop.row_strides()[0] == 0 ? 1 : 0;
    const int64_t group_count = (first + 1 + std::ssize(outer_axes)) / 2;
    TWITE_REJECT_UNLESS(group_count <= 2, "the reduced axes form ", group_count,
                        " groups of adjacent axes; the SIMD kernel supports at most ", int64_t{2});
    const std::array<int64_t*, 4> sizes = {&inner_size_, &reduced_size_, &middle_size_,
                                           &outer_reduced_size_};
    for (int64_t i = first; i < 2 * group_count; ++i) {
      *sizes[i] = i == first ? loop.row_length() : outer_axes[i - first - 1].length;
    }
    return absl::OkStatus();
  }

  // If the results fill few lanes, a first stage treats several consecutive indices of the reduced
  // axis as additional channels. The second stage then reduces those partial results.
  void PlanFirstStage(Node& node) {
    // Two stages change the order of a sum. Before a quantization, which can amplify the rounding
    // difference, that order must not depend on the batch size.
    if (node.input(0).type() != DataType::kFloat32 || outer_reduced_size_ > 1 ||
        inner_size_ > tuning::kMaxTwoStageReduceInnerSize ||
        (inner_size_ == 1 && (node.output().size() > tuning::kMaxTwoStageReduceRowCount ||
                              node.graph().PrecedesQuantization(node)))) {
      return;
    }
    int64_t partials_per_result = std::min(tuning::kMaxReducePartialCount / inner_size_,
                                           reduced_size_ / tuning::kMinReduceTermsPerPartial);
    while (partials_per_result > 1 && reduced_size_ % partials_per_result != 0) {
      --partials_per_result;
    }
    if (partials_per_result * inner_size_ < tuning::kMinReducePartialCount) return;
    partials_per_result_ = partials_per_result;
    first_stage_microkernel_ =
        FindReduceMicrokernel(op_, DataType::kFloat32, /*reduces_innermost_axis=*/false);
    partials_ = PerThreadScratch<float>(node, tuning::kMaxReducePartialCount);
  }

  // Runs the first stage for the first position of `params`, and returns the parameters of the
  // second stage.
  ReduceParams RunFirstStage(const Node& node, int thread, ReduceParams params) const {
    float* partials = partials_.Get(node, thread);
    const int64_t partial_count = partials_per_result_ * inner_size_;
    first_stage_microkernel_({.input = params.input,
                              .output = partials,
                              .channel_count = partial_count - inner_size_ + params.channel_count,
                              .columns = {reduced_size_ / partials_per_result_, partial_count}});
    params.input = partials;
    params.positions.count = 1;
    params.columns.count = partials_per_result_;
    return params;
  }

  ReduceOp op_ = ReduceOp::kSum;
  int64_t outer_reduced_size_ = 1;
  int64_t middle_size_ = 1;
  int64_t reduced_size_ = 1;
  int64_t inner_size_ = 1;
  int64_t divisor_ = 1;
  const Tensor* centers_ = nullptr;

  int64_t partials_per_result_ = 1;  // It is 1 if there is only one stage.
  ReduceMicrokernel first_stage_microkernel_ = nullptr;
  PerThreadScratch<float> partials_;
};

}  // namespace

StatusOrKernel CreateReduce(Node& node) { return Create<ReduceKernel>(node); }

}  // namespace twite::cpu
