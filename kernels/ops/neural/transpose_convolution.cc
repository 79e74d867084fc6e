// Transposed 2-D convolutions. The filter is [output channels, height, width, input channels].
#include <algorithm>
#include <cstdint>
#include <optional>

#include "interpreter/graph/graph.h"
#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/neural/convolution.h"
#include "kernels/ops/neural/register.h"

namespace twite {
namespace {

absl::Status CheckOperands(const Tensor& input, const Tensor& weights) {
  TWITE_TRY(RequireRank(input, 4, "the input"));
  TWITE_TRY(RequireRank(weights, 4, "the filter"));
  TWITE_REQUIRE(input.dim(3) == weights.dim(3), "the input has ", input.dim(3),
                " channels, but the filter has ", weights.dim(3));
  return absl::OkStatus();
}

struct WindowOptions {
  schema::Padding padding;
  int64_t stride_height;
  int64_t stride_width;
};

// Returns the window of the forward convolution from `output` to the input. The window's output
// size is therefore the input size that `output` requires.
absl::StatusOr<Window> MakeWindow(const Shape& output, const Tensor& weights,
                                  const WindowOptions& options) {
  TWITE_TRY(output.Validate(1));
  TWITE_REQUIRE(output.rank() == 4 && output[3] == weights.dim(0), "the output's shape is ", output,
                ", but should be [batch,height,width,", weights.dim(0), "]");
  Window window = {.batch = output[0],
                   .height = {output[1], weights.dim(1), options.stride_height},
                   .width = {output[2], weights.dim(2), options.stride_width}};
  TWITE_TRY(window.height.ComputeOutputSize(options.padding));
  TWITE_TRY(window.width.ComputeOutputSize(options.padding));
  return window;
}

bool MatchesImageSize(const Window& window, const Shape& input) {
  return input.rank() == 4 && window.height.output == input[1] && window.width.output == input[2];
}

// Returns the shape of `tensor` in the model file, before any resize. It is the scalar shape for a
// tensor that is internal to an inlined composite.
Shape GetStoredShape(const Node& node, const Tensor& tensor) {
  const auto& tensors = node.graph().info().tensors;
  return tensor.index() < std::ssize(tensors) ? tensors[tensor.index()].shape : Shape();
}

// Adapts an output shape from the model file to a resized input, as LiteRT's XNNPACK delegate does:
// the batch size is the input's, and each further input pixel adds a stride, which leaves the
// padding unchanged. Returns nothing where the stored shapes contradict each other.
std::optional<Shape> AdaptOutputShape(const Tensor& input, const Tensor& weights,
                                      const Shape& stored_input, const Shape& stored_output,
                                      const WindowOptions& options) {
  const absl::StatusOr<Window> window = MakeWindow(stored_output, weights, options);
  if (!window.ok()) return std::nullopt;
  if (!MatchesImageSize(*window, input.shape())) {
    const bool is_adaptable = options.padding == schema::Padding_VALID
                                  ? window->height.output > 0 && window->width.output > 0
                                  : MatchesImageSize(*window, stored_input);
    if (!is_adaptable) return std::nullopt;
  }
  const auto adapt = [](const WindowAxis& axis, int64_t input_size) {
    return std::max<int64_t>(axis.input + ((input_size - axis.output) * axis.stride), 0);
  };
  return Shape{input.dim(0), adapt(window->height, input.dim(1)),
               adapt(window->width, input.dim(2)), stored_output[3]};
}

absl::StatusOr<Convolution::Geometry> MakeTransposedGeometry(const Tensor& input,
                                                             const Tensor& weights,
                                                             const Shape& output,
                                                             const WindowOptions& options) {
  TWITE_ASSIGN(const Window window, MakeWindow(output, weights, options));
  const Shape expected = {window.batch, window.height.output, window.width.output, input.dim(3)};
  TWITE_REQUIRE(input.shape() == expected, "output shape ", output, " requires an input of shape ",
                expected, ", but the input has shape ", input.shape());
  return Convolution::Geometry{.window = window,
                               .transposed = true,
                               .group_input_channels = weights.dim(3),
                               .group_output_channels = weights.dim(0),
                               .output_stride = window.tap_count() * weights.dim(3),
                               .tap_stride = weights.dim(3),
                               .input_stride = 1};
}

// The inputs are the output's shape, the filter, the input and the bias.
class TransposeConv final : public Convolution {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {3, 4},
                                         .types = kFloatComputeTypes,
                                         .typed_input = 2,
                                         .optional_inputs = {3},
                                         .shape_inputs = {0}};

  TransposeConv() : Convolution(/*data_input=*/2, /*bias_input=*/3) {}

 private:
  absl::StatusOr<Config> Configure(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::TransposeConvOptions>(node);
    TWITE_TRY(CheckOperands(node.input(2), node.input(1)));
    const WindowOptions window = {options.padding(), options.stride_h(), options.stride_w()};
    const Tensor& shape_input = node.input(0);
    TWITE_ASSIGN(Shape shape, ReadIntegers(shape_input, "the output's shape"));
    // Only a shape stored in the file is adapted. A computed shape must match the current input.
    if (shape_input.is_constant() &&
        node.graph().constants().GetStoredInfo(shape_input) != nullptr) {
      if (!stored_input_shape_.has_value())
        stored_input_shape_ = GetStoredShape(node, node.input(2));
      shape = AdaptOutputShape(node.input(2), node.input(1), *stored_input_shape_, shape, window)
                  .value_or(shape);
    }
    TWITE_ASSIGN(const Geometry geometry,
                 MakeTransposedGeometry(node.input(2), node.input(1), shape, window));
    TWITE_ASSIGN(const Clamp clamp, Clamp::FromActivation(options.fused_activation_function()));
    return Config{geometry, shape, 0, clamp};
  }

  // The first Check records this, because a pass may replace the input with a tensor that is not in
  // the model file.
  std::optional<Shape> stored_input_shape_;
};

// MediaPipe's variant, which has no input for the output's shape.
class TransposeConvBias final : public Convolution {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3, .types = kFloatComputeTypes, .pure = true};

 private:
  absl::StatusOr<Config> Configure(Node& node) override {
    const Tensor& input = node.input(0);
    const Tensor& weights = node.input(1);
    TWITE_TRY(CheckOperands(input, weights));
    TWITE_ASSIGN(const Shape fields, ReadWindowStruct(node.custom_options(), 3));
    const WindowOptions window = {.padding = static_cast<schema::Padding>(fields[0]),
                                  .stride_height = fields[2],
                                  .stride_width = fields[1]};
    TWITE_REQUIRE(window.stride_height > 0 && window.stride_width > 0, "the strides are ",
                  window.stride_height, " and ", window.stride_width, ", but should be positive");
    // This applies where the model file has no usable output shape.
    const auto get_default_size = [&](int axis, int64_t stride) {
      if (window.padding == schema::Padding_SAME || input.dim(axis) == 0) {
        return input.dim(axis) * stride;
      }
      return ((input.dim(axis) - 1) * stride) + weights.dim(axis);
    };
    const Shape shape =
        AdaptOutputShape(input, weights, GetStoredShape(node, input),
                         GetStoredShape(node, node.output()), window)
            .value_or(Shape{input.dim(0), get_default_size(1, window.stride_height),
                            get_default_size(2, window.stride_width), weights.dim(0)});
    TWITE_ASSIGN(const Geometry geometry, MakeTransposedGeometry(input, weights, shape, window));
    return Config{geometry, shape};
  }
};

}  // namespace

void RegisterTransposeConvolutions(Registry& registry) {
  registry.Add<TransposeConv>(schema::BuiltinOperator_TRANSPOSE_CONV);
  registry.AddCustom<TransposeConvBias>(kTransposeConvBiasName);
}

}  // namespace twite
