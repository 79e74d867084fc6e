// The kernel of SOFTMAX, LOG_SOFTMAX, L2_NORMALIZATION and LOCAL_RESPONSE_NORMALIZATION, which all
// normalize the innermost axis.
#include "kernels/microkernels/normalization/normalization.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "interpreter/platform/tuning.h"
#include "kernels/common/options.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/row_kernel.h"

namespace twite::cpu {
namespace {

bool IsLocalResponseNorm(const Node& node) {
  constexpr auto kCode = schema::BuiltinOperator_LOCAL_RESPONSE_NORMALIZATION;
  return IsOperatorEnabled(kCode) && node.code() == kCode;
}

// Returns the largest square of an element for which base = bias + alpha * (sum of squares), and
// base^-beta, are normal floats. Rejects options for which float32 is not accurate at any input.
absl::StatusOr<float> ComputeMaxSquare(const LocalResponseParams& params) {
  constexpr double kMaxValue = 0x1p100;
  constexpr float kMaxBeta = 16;
  const double max_base = std::pow(kMaxValue, 1 / std::max(std::abs(params.beta), 1.0F));
  TWITE_REJECT_UNLESS(std::abs(params.beta) <= kMaxBeta, "beta is ", double{params.beta},
                      "; the SIMD kernel supports a magnitude of at most 16");
  TWITE_REJECT_UNLESS(params.bias >= 1 / max_base && params.bias < max_base, "bias is ",
                      double{params.bias}, "; for this beta the SIMD kernel supports ",
                      1 / max_base, " to ", max_base);
  // The upper bound on alpha ensures that squares that underflow do not affect the result.
  TWITE_REJECT_UNLESS(params.alpha >= 0 && params.alpha <= params.bias * 0x1p80, "alpha is ",
                      double{params.alpha}, "; the SIMD kernel supports 0 to bias * 2^80");
  const double headroom = max_base - params.bias;
  const double max_sum = params.alpha * kMaxValue > headroom ? headroom / params.alpha : kMaxValue;
  return static_cast<float>(max_sum / static_cast<double>((2 * params.radius) + 1));
}

class NormalizationKernel final : public RowKernel {
 public:
  absl::Status Prepare(Node& node) {
    const Tensor& input = node.input(0);
    Clamp clamp;
    if (node.code() == schema::BuiltinOperator_L2_NORMALIZATION) {
      TWITE_ASSIGN(clamp,
                   Clamp::FromActivation(
                       GetBuiltinOptions<schema::L2NormOptions>(node).fused_activation_function()));
    }
    if (node.code() == schema::BuiltinOperator_SOFTMAX) {
      softmax_beta_ = GetBuiltinOptions<schema::SoftmaxOptions>(node).beta();
    }
    TWITE_REJECT_UNLESS(softmax_beta_ > 0 && softmax_beta_ < 1e30F, "beta is ",
                        double{softmax_beta_}, "; the SIMD kernel requires 0 < beta < 1e30");
    TWITE_ASSIGN(quantizer_, Quantizer::Create(node.output(), clamp));
    TWITE_TRY(PrepareRows(node, input.rank() == 0 ? 1 : input.dim(-1)));
    if (IsLocalResponseNorm(node)) {
      const auto& options = GetBuiltinOptions<schema::LocalResponseNormalizationOptions>(node);
      local_response_ = {std::min<int64_t>(options.radius(), row_length() - 1), options.bias(),
                         options.alpha(), options.beta()};
      TWITE_ASSIGN(local_response_.max_square, ComputeMaxSquare(local_response_));
    }
    scratch_ = PerThreadScratch<float>(
        node,
        std::max(row_length() + (2 * local_response_.radius) + kVectorBytes, kSoftmaxScratchSize));
    set_tiling({.tile_granularity = row_length(),
                .cycles_per_element = tuning::kNormalizationCyclesPerElement});
    return absl::OkStatus();
  }

  bool CanOverwriteInput(int /*input*/) const override { return true; }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    const int64_t length = row_length();
    float* scratch = scratch_.Get(node, tile.thread);
    const auto normalize = [&](const float* values, int64_t row_offset, int64_t row_count,
                               float* buffer) {
      std::byte* output = tile.output + (row_offset * length * node.output().element_size());
      float* results = quantizer_.GetFloatBuffer(output, buffer);
      if (node.code() == schema::BuiltinOperator_L2_NORMALIZATION) {
        RunL2Norm(values, row_count, length, results);
      } else if (IsLocalResponseNorm(node)) {
        RunLocalResponseNorm(values, row_count, length, local_response_, scratch, results);
      } else {
        RunSoftmax(values, row_count, length, softmax_beta_,
                   node.code() == schema::BuiltinOperator_LOG_SOFTMAX, scratch, results);
      }
      quantizer_.Quantize(results, row_count * length, output);
    };
    ForEachBlock(node, tile, {tile.range.begin / length, tile.range.end / length}, normalize);
  }

 private:
  float softmax_beta_ = 1;
  LocalResponseParams local_response_;
  Quantizer quantizer_;
  PerThreadScratch<float> scratch_;
};

}  // namespace

StatusOrKernel CreateNormalization(Node& node) { return Create<NormalizationKernel>(node); }

}  // namespace twite::cpu
