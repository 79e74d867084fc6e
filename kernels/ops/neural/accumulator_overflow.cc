#include "kernels/ops/neural/accumulator_overflow.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "kernels/common/blocked_loop.h"
#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"
#include "kernels/common/packing.h"
#include "kernels/ops/neural/convolution.h"

namespace twite {
namespace {

struct Interval {
  bool FitsInt32WithBias(int64_t bias) const {
    return bias >= INT32_MIN - min && bias <= INT32_MAX - max;
  }

  int64_t min = 0;
  int64_t max = 0;
};

// Returns the largest possible distance of a quantized value of `tensor` from its zero point.
int64_t GetMaxQuantizedMagnitude(const Tensor& tensor) {
  const auto [min, max] = GetIntegerRange(tensor.type());
  const auto [min_value, max_value] = std::ranges::minmax(tensor.quantization()->zero_points);
  return std::max(max - min_value, max_value - min);
}

// Returns the range of the sum of products for output channel `channel`, over all inputs.
template <typename Weight>
Interval ComputeAccumulatorRange(const Convolution& convolution, int64_t channel) {
  const Convolution::Geometry& geometry = convolution.geometry();
  const Tensor& input = convolution.operands().input();
  const Tensor& weights = convolution.operands().weights();
  const int32_t zero_point = weights.quantization()->zero_point(channel);
  int32_t sum = 0;
  int32_t absolute_sum = 0;
  for (int64_t tap = 0; tap < geometry.window.tap_count(); ++tap) {
    // The weights of one tap are contiguous.
    const Weight* row = weights.data<Weight>() + geometry.GetWeightIndex(channel, tap, 0);
    ForEachInBlocks(geometry.group_input_channels, [&](int64_t i) {
      sum += row[i] - zero_point;
      absolute_sum += std::abs(row[i] - zero_point);
    });
  }
  const int64_t positive_sum = (int64_t{sum} + absolute_sum) / 2;
  const int64_t negative_sum = sum - positive_sum;
  const auto [min, max] = GetIntegerRange(input.type());
  const int64_t min_value = min - input.zero_point();
  const int64_t max_value = max - input.zero_point();
  return {(positive_sum * min_value) + (negative_sum * max_value),
          (positive_sum * max_value) + (negative_sum * min_value)};
}

}  // namespace

absl::Status CheckAccumulatorOverflow(const Node& node) {
  // The sum of the weights must also fit in int32, because this check and the kernels compute it.
  constexpr int64_t kMaxDepth = INT32_MAX / 255;

  const auto& convolution = node.op<Convolution>();
  const Convolution::Geometry& geometry = convolution.geometry();
  const Tensor& weights = convolution.operands().weights();
  const Tensor* bias = convolution.operands().bias();
  const int64_t depth = geometry.window.tap_count() * geometry.group_input_channels;
  TWITE_REJECT_UNLESS(depth <= kMaxDepth, "the accumulation depth is ", depth,
                      "; int32 accumulators support at most ", kMaxDepth);
  const auto all_channels_fit = [&](auto get_range) {
    for (int64_t channel = 0; channel < geometry.output_channels(); ++channel) {
      if (!get_range(channel).FitsInt32WithBias(bias == nullptr ? 0 : GetIntegerAt(*bias, channel)))
        return false;
    }
    return true;
  };
  return RunWithConstants(node, {convolution.bias_input()}, [&] {
    // A bound from the types alone is enough for most layers, and avoids reading the weights.
    const int64_t max_sum = depth * GetMaxQuantizedMagnitude(convolution.operands().input()) *
                            GetMaxQuantizedMagnitude(weights);
    const Interval type_bound = {-max_sum, max_sum};
    if (all_channels_fit([&](int64_t /*channel*/) { return type_bound; })) return absl::OkStatus();
    TWITE_REJECT_UNLESS(weights.is_constant(),
                        "an int32 accumulator could overflow with non-constant weights at depth ",
                        depth);
    const auto compute_range = weights.type() == DataType::kUInt8 ? ComputeAccumulatorRange<uint8_t>
                                                                  : ComputeAccumulatorRange<int8_t>;
    return RunWithConstants(node, {Convolution::kWeightsInput}, [&] {
      TWITE_REJECT_UNLESS(
          all_channels_fit([&](int64_t channel) { return compute_range(convolution, channel); }),
          "an int32 accumulator could overflow with these weights and biases at depth ", depth);
      return absl::OkStatus();
    });
  });
}

}  // namespace twite
