// CONV_2D and DEPTHWISE_CONV_2D, on inputs of [batch, height, width, channels].
#include <cstdint>
#include <utility>

#include "interpreter/platform/tuning.h"
#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/neural/convolution.h"
#include "kernels/ops/neural/register.h"

namespace twite {
namespace {

class Convolution2D : public Convolution {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = {2, 3}, .types = kFloatComputeTypes, .optional_inputs = {2}};

 protected:
  // Computes the configuration except for the channel counts and the weight strides. In both
  // operators, axes 1 and 2 of the filter are the kernel's height and width.
  template <typename Options>
  absl::StatusOr<Config> ConfigureWindow(const Node& node, int channel_axis) const {
    const auto& options = GetBuiltinOptions<Options>(node);
    const Tensor& input = node.input(0);
    const Tensor& weights = node.input(1);
    TWITE_TRY(RequireRank(input, 4, "the input"));
    TWITE_TRY(RequireRank(weights, 4, "the filter"));
    Window window = {
        .batch = input.dim(0),
        .height = {input.dim(1), weights.dim(1), options.stride_h(),
                   options.dilation_h_factor() * fusion.height_dilation, fusion.padding_top},
        .width = {input.dim(2), weights.dim(2), options.stride_w(),
                  options.dilation_w_factor() * fusion.width_dilation, fusion.padding_left}};
    TWITE_TRY(window.height.ComputeOutputSize(options.padding(), fusion.padding_bottom));
    TWITE_TRY(window.width.ComputeOutputSize(options.padding(), fusion.padding_right));
    TWITE_ASSIGN(const Clamp clamp, Clamp::FromActivation(options.fused_activation_function()));
    const Shape shape = {window.batch, window.height.output, window.width.output,
                         weights.dim(channel_axis)};
    // Threads and pipelines split an image by rows, so an image of one row is treated as one
    // column, which has the same memory layout. With few input channels, contiguous taps matter
    // more.

    if (window.height.is_identity() && window.height.input == 1 &&
        window.width.input >= tuning::kMinRowAsColumnWidth && channel_axis == 0 &&
        weights.dim(3) >= tuning::kMinRowAsColumnChannelCount) {
      std::swap(window.height, window.width);
    }
    return Config{{window}, shape, channel_axis, clamp};
  }
};

// The filter is [output channels, height, width, input channels of a group].
class Conv2D final : public Convolution2D {
  absl::StatusOr<Config> Configure(Node& node) override {
    TWITE_ASSIGN(Config config, ConfigureWindow<schema::Conv2DOptions>(node, 0));
    const int64_t input_channels = node.input(0).dim(3);
    const int64_t output_channels = node.input(1).dim(0);
    Geometry& geometry = config.geometry;
    geometry.group_input_channels = node.input(1).dim(3);
    if (input_channels != geometry.group_input_channels) {
      TWITE_REQUIRE(input_channels > 0 && geometry.group_input_channels > 0 &&
                        input_channels % geometry.group_input_channels == 0,
                    "the input has ", input_channels,
                    " channels, which is not a multiple of the filter's ",
                    geometry.group_input_channels);
      geometry.groups = input_channels / geometry.group_input_channels;
    }
    TWITE_REQUIRE(output_channels % geometry.groups == 0, output_channels,
                  " output channels do not divide into ", geometry.groups, " groups");
    geometry.group_output_channels = output_channels / geometry.groups;
    geometry.output_stride = geometry.window.tap_count() * geometry.group_input_channels;
    geometry.tap_stride = geometry.group_input_channels;
    geometry.input_stride = 1;
    return config;
  }
};

// The filter is [1, height, width, output channels]. The depth multiplier is derived from that
// shape, because the option depth_multiplier is wrong in some models.
class DepthwiseConv2D final : public Convolution2D {
  absl::StatusOr<Config> Configure(Node& node) override {
    TWITE_ASSIGN(Config config, ConfigureWindow<schema::DepthwiseConv2DOptions>(node, 3));
    const int64_t input_channels = node.input(0).dim(3);
    const int64_t output_channels = node.input(1).dim(3);
    TWITE_REQUIRE(node.input(1).dim(0) == 1, "the filter's first dimension is ",
                  node.input(1).dim(0), ", but should be 1");
    TWITE_REQUIRE(input_channels > 0 ? output_channels % input_channels == 0 : output_channels == 0,
                  "the filter has ", output_channels,
                  " channels, which is not a multiple of the input's ", input_channels);
    Geometry& geometry = config.geometry;
    geometry.groups = input_channels;
    geometry.group_input_channels = 1;
    geometry.group_output_channels = input_channels > 0 ? output_channels / input_channels : 0;
    geometry.output_stride = 1;
    geometry.tap_stride = output_channels;
    return config;
  }
};

}  // namespace

void RegisterConvolutions2D(Registry& registry) {
  registry.Add<Conv2D>(schema::BuiltinOperator_CONV_2D);
  registry.Add<DepthwiseConv2D>(schema::BuiltinOperator_DEPTHWISE_CONV_2D);
}

}  // namespace twite
