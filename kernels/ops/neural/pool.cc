#include "kernels/ops/neural/pool.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/neural/register.h"

namespace twite {

absl::StatusOr<Window> MakePoolWindow(const Tensor& input, schema::Padding padding, int64_t height,
                                      int64_t width, int64_t stride_height, int64_t stride_width) {
  TWITE_TRY(RequireRank(input, 4, "the input"));
  Window window = {.batch = input.dim(0),
                   .height = {input.dim(1), height, stride_height},
                   .width = {input.dim(2), width, stride_width}};
  TWITE_TRY(window.height.ComputeOutputSize(padding));
  TWITE_TRY(window.width.ComputeOutputSize(padding));
  return window;
}

absl::StatusOr<Shape> Pool::InferOutputShape(Node& node) {
  const auto& options = GetBuiltinOptions<schema::Pool2DOptions>(node);
  TWITE_ASSIGN(window_,
               MakePoolWindow(node.input(0), options.padding(), options.filter_height(),
                              options.filter_width(), options.stride_h(), options.stride_w()));
  TWITE_ASSIGN(clamp_, Clamp::FromActivation(options.fused_activation_function()));
  return Shape{window_.batch, window_.height.output, window_.width.output, node.input(0).dim(3)};
}

void Pool::Compute(const Node& node, absl::Span<const float> input,
                   absl::Span<float> output) const {
  const bool is_max = node.code() == schema::BuiltinOperator_MAX_POOL_2D;
  const bool is_l2 = node.code() == schema::BuiltinOperator_L2_POOL_2D;
  const int64_t channel_count = node.input(0).dim(3);
  for (int64_t pixel = 0; pixel < window_.output_pixels(); ++pixel) {
    const absl::Span<float> results = output.subspan(pixel * channel_count, channel_count);
    std::fill(results.begin(), results.end(), is_max ? -Clamp::kInfinity : 0.0F);
    int64_t valid_tap_count = 0;
    window_.ForEachTap(pixel, [&](int64_t /*tap*/, int64_t input_pixel) {
      ++valid_tap_count;
      for (int64_t c = 0; c < channel_count; ++c) {
        const float value = input[(input_pixel * channel_count) + c];
        if (!is_max) {
          results[c] += is_l2 ? value * value : value;
        } else if (value > results[c] || std::isnan(value)) {
          results[c] = value;
        }
      }
    });
    for (float& result : results) {
      if (!is_max) result /= static_cast<float>(valid_tap_count);
      result = clamp_(is_l2 ? std::sqrt(result) : result);
    }
  }
}

void RegisterPools(Registry& registry) {
  registry.Add<Pool>(schema::BuiltinOperator_AVERAGE_POOL_2D);
  registry.Add<Pool>(schema::BuiltinOperator_L2_POOL_2D);
  registry.Add<Pool>(schema::BuiltinOperator_MAX_POOL_2D);
}

}  // namespace twite
