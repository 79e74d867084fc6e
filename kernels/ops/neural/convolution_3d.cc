// CONV_3D and CONV_3D_TRANSPOSE, on inputs of [batch, depth, height, width, channels].
#include <cstdint>
#include <utility>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/neural/convolution.h"
#include "kernels/ops/neural/register.h"

namespace twite {
namespace {

constexpr TypeSet kTypes = kFloatComputeTypes - kQuantizedTypes;

// Returns the geometry of the forward convolution of an image of shape `image_shape`. The filter is
// [depth, height, width, input channels, output channels].
absl::StatusOr<Convolution::Geometry> MakeForwardGeometry(const Node& node,
                                                          const Shape& image_shape) {
  const auto& options = GetBuiltinOptions<schema::Conv3DOptions>(node);
  const Tensor& weights = node.input(1);
  TWITE_TRY(RequireRank(weights, 5, "the filter"));
  TWITE_REQUIRE(image_shape.rank() == 5 && image_shape[4] == weights.dim(3), "shape ", image_shape,
                " should have rank 5, and the filter's ", weights.dim(3), " channels");
  Window window = {
      image_shape[0],
      {image_shape[1], weights.dim(0), options.stride_d(), options.dilation_d_factor()},
      {image_shape[2], weights.dim(1), options.stride_h(), options.dilation_h_factor()},
      {image_shape[3], weights.dim(2), options.stride_w(), options.dilation_w_factor()}};
  for (WindowAxis* axis : {&window.depth, &window.height, &window.width}) {
    TWITE_TRY(axis->ComputeOutputSize(options.padding()));
  }
  return Convolution::Geometry{.window = window,
                               .group_input_channels = weights.dim(3),
                               .group_output_channels = weights.dim(4),
                               .output_stride = 1,
                               .tap_stride = weights.dim(3) * weights.dim(4),
                               .input_stride = weights.dim(4)};
}

Shape GetForwardOutputShape(const Convolution::Geometry& geometry) {
  const Window& window = geometry.window;
  return {window.batch, window.depth.output, window.height.output, window.width.output,
          geometry.group_output_channels};
}

absl::StatusOr<Clamp> ReadActivation(const Node& node) {
  return Clamp::FromActivation(
      GetBuiltinOptions<schema::Conv3DOptions>(node).fused_activation_function());
}

class Conv3D final : public Convolution {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {2, 3}, .types = kTypes, .optional_inputs = {2}};

 private:
  absl::StatusOr<Config> Configure(Node& node) override {
    TWITE_ASSIGN(const Geometry geometry, MakeForwardGeometry(node, node.input(0).shape()));
    TWITE_ASSIGN(const Clamp clamp, ReadActivation(node));
    return Config{geometry, GetForwardOutputShape(geometry), 4, clamp};
  }
};

// The inputs are the output's shape, the filter, the input and the bias.
class Conv3DTranspose final : public Convolution {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {3, 4},
                                         .types = kTypes,
                                         .typed_input = 2,
                                         .optional_inputs = {3},
                                         .shape_inputs = {0}};

  Conv3DTranspose() : Convolution(/*data_input=*/2, /*bias_input=*/3) {}

 private:
  absl::StatusOr<Config> Configure(Node& node) override {
    TWITE_ASSIGN(const Shape shape, ReadIntegers(node.input(0), "the output's shape"));
    TWITE_TRY(shape.Validate(1));
    TWITE_ASSIGN(Geometry geometry, MakeForwardGeometry(node, shape));
    TWITE_REQUIRE(node.input(2).shape() == GetForwardOutputShape(geometry), "output shape ", shape,
                  " requires an input of shape ", GetForwardOutputShape(geometry),
                  ", but the input has shape ", node.input(2).shape());
    TWITE_ASSIGN(const Clamp clamp, ReadActivation(node));
    geometry.transposed = true;
    std::swap(geometry.group_input_channels, geometry.group_output_channels);
    std::swap(geometry.input_stride, geometry.output_stride);
    return Config{geometry, shape, 3, clamp};
  }
};

}  // namespace

void RegisterConvolutions3D(Registry& registry) {
  registry.Add<Conv3D>(schema::BuiltinOperator_CONV_3D);
  registry.Add<Conv3DTranspose>(schema::BuiltinOperator_CONV_3D_TRANSPOSE);
}

}  // namespace twite
