#ifndef TWITE_KERNELS_OPS_NEURAL_CONVOLUTION_H_
#define TWITE_KERNELS_OPS_NEURAL_CONVOLUTION_H_

#include <cstdint>
#include <string_view>

#include "kernels/common/clamp.h"
#include "kernels/common/window.h"
#include "kernels/ops/neural/matmul_operands.h"
#include "twite/operator.h"

namespace twite {

inline constexpr std::string_view kTransposeConvBiasName = "Convolution2DTransposeBias";

// The base of the regular, depthwise, transposed and 3-D convolutions, and of FULLY_CONNECTED,
// which is a convolution with a 1x1 kernel.
class Convolution : public Operator {
 public:
  struct Geometry {
    int64_t input_channels() const { return groups * group_input_channels; }
    int64_t output_channels() const { return groups * group_output_channels; }
    // Returns the index of the weight for output channel `output`, kernel tap `tap`, and input
    // channel `input` within the group.
    int64_t GetWeightIndex(int64_t output, int64_t tap, int64_t input) const {
      return (output * output_stride) + (tap * tap_stride) + (input * input_stride);
    }

    // For a transposed convolution, the window's input is the node's output, and vice versa.
    Window window;
    bool transposed = false;
    int64_t groups = 1;
    int64_t group_input_channels = 0;
    int64_t group_output_channels = 0;
    // These are the strides of the weights, in elements, by output channel, tap and input channel.
    int64_t output_stride = 0;
    int64_t tap_stride = 0;
    int64_t input_stride = 0;
  };

  // The adjacent nodes that passes have fused into this one. The padding applies first. After the
  // bias come the residual, the activation and the clamp, in that order.
  struct Fusion {
    bool has_activation() const { return prelu_alpha_input >= 0 || has_hard_swish; }

    // This zero padding is added to the height and the width of the input.
    int64_t padding_top = 0;
    int64_t padding_bottom = 0;
    int64_t padding_left = 0;
    int64_t padding_right = 0;
    // These multiply the dilation factors in the options.
    int64_t height_dilation = 1;
    int64_t width_dilation = 1;
    // This is the index of a float32 input, with the output's shape, that is added to the output,
    // or -1.
    int residual_input = -1;
    // This is the index of a float32 input with the PRELU alpha of each channel, or -1.
    int prelu_alpha_input = -1;
    // HARD_SWISH requires float32 and excludes PRELU.
    bool has_hard_swish = false;
    Clamp clamp;
    // For FULLY_CONNECTED, this has the effect of the option keep_num_dims.
    bool keep_num_dims = false;
    // Whether the output reaches an operator, such as a comparison, that can turn a rounding error
    // into a large one. Equal windows must then give equal outputs, which Winograd does not ensure.
    bool has_discontinuous_consumer = false;
  };

  absl::Status Check(Node& node) final;
  absl::Status Run(Node& node) override;
  uint64_t MultiplyAccumulates(const Node& node) const override;

  const Geometry& geometry() const { return geometry_; }
  const MatMulOperands& operands() const { return operands_; }
  int data_input() const { return data_input_; }
  static constexpr int kWeightsInput = 1;
  int bias_input() const { return bias_input_; }
  // Returns the operator's fused activation composed with `fusion.clamp`.
  const Clamp& clamp() const { return clamp_; }
  // Returns whether the weights have the layout in geometry() and need no special arithmetic.
  virtual bool has_standard_weights() const { return true; }

  // The node must be checked again after this changes.
  Fusion fusion;

 protected:
  struct Config {
    Geometry geometry;
    Shape output_shape;
    // This axis of the weights corresponds to the output channels.
    int channel_axis = 0;
    Clamp clamp;
  };

  explicit Convolution(int data_input = 0, int bias_input = 2)
      : data_input_(data_input), bias_input_(bias_input) {}

  // Checks the options and the shapes of the input and the weights, and returns the configuration.
  virtual absl::StatusOr<Config> Configure(Node& node) = 0;

  // Applies the fused operations and the clamp to the output, after the bias has been added.
  absl::Status ApplyEpilogue(Node& node) const;

 private:
  void ApplyFusion(Node& node) const;

  int data_input_;
  int bias_input_;
  Geometry geometry_;
  MatMulOperands operands_;
  Clamp clamp_;
};

// Returns the operator of `node` if it is a builtin Convolution, and null otherwise.
Convolution* AsConvolution(const Node& node);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_NEURAL_CONVOLUTION_H_
