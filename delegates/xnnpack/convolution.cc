// The XNNPACK kernel for convolutions, transposed convolutions and fully connected layers. XNNPACK
// has functions for each of those and each compute type, which share their trailing arguments.
#include "kernels/ops/neural/convolution.h"

#include <xnnpack.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "delegates/xnnpack/kernels.h"
#include "delegates/xnnpack/operator_kernel.h"
#include "delegates/xnnpack/special_values.h"
#include "delegates/xnnpack/weights_provider.h"
#include "kernels/common/enabled_types.h"
#include "kernels/microkernels/gemm/dynamic_quantization.h"
#include "kernels/ops/neural/accumulator_overflow.h"
#include "kernels/ops/neural/convolution_checks.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite::xnnpack {
namespace {

// These are the integer types that take one byte in memory.
constexpr TypeSet kOneByteTypes = kSubByteTypes | DataType::kInt8 | DataType::kUInt8;
constexpr bool kHasQuantizedWeights = IsTypeEnabled(kOneByteTypes);
constexpr bool kHasTransposedConvolutions =
    IsOperatorEnabled(schema::BuiltinOperator_TRANSPOSE_CONV) ||
    IsOperatorEnabled(kTransposeConvBiasName);

// Rejects a node that needs `feature`, which this selective build lacks.
absl::Status MakeExcludedError(std::string_view feature) {
  return Invalid("the node requires ", feature, ", which this selective build excludes");
}

// XNNPACK's functions for one compute type and one kind of operator.
template <typename Create, typename Reshape, typename Setup>
struct Functions {
  Create create;
  Reshape reshape;
  Setup setup;
};
template <typename Create, typename Reshape, typename Setup>
Functions(Create, Reshape, Setup) -> Functions<Create, Reshape, Setup>;

#define TWITE_XNN_FUNCTIONS(name) \
  Functions { xnn_create_##name, xnn_reshape_##name, xnn_setup_##name }
#define TWITE_XNN_FUNCTION_SETS(name)                        \
  std::tuple(TWITE_XNN_FUNCTIONS(fully_connected_nc_##name), \
             TWITE_XNN_FUNCTIONS(convolution2d_nhwc_##name), \
             TWITE_XNN_FUNCTIONS(deconvolution2d_nhwc_##name))

// Converts the weights or the bias to the typed pointer that a create function expects.
struct AnyPointer {
  template <typename T>
  operator const T*() const {  // NOLINT(google-explicit-constructor)
    return tensor == nullptr ? nullptr : tensor->data<T>();
  }

  const Tensor* tensor;
};

// An array argument with one scale for each output channel.
struct ScaleArray {
  operator const float*() const { return scales.data(); }  // NOLINT(google-explicit-constructor)

  absl::Span<const float> scales;
};

// These add one argument of XNNPACK's create function to the cache key of its packed weights.
void AddArgument(Fingerprint& key, int64_t value) { key.Add(value); }
void AddArgument(Fingerprint& key, std::same_as<float> auto value) { key.Add(FloatBits(value)); }
void AddArgument(Fingerprint& key, ScaleArray array) {
  key.AddBytes(array.scales.data(), array.scales.size() * sizeof(float));
}
// PackingContext adds the constants themselves.
void AddArgument(Fingerprint& /*key*/, AnyPointer /*constant*/) {}

class ConvolutionKernel final : public OperatorKernel {
 public:
  absl::Status Prepare(Node& node) {
    convolution_ = &node.op<Convolution>();
    TWITE_TRY(CheckParameters(node));
    TWITE_TRY(Initialize(node));
    if (!is_matrix()) TWITE_TRY(ReserveIndirectionBuffer(node, geometry().window.tap_count()));
    switch (convolution_->operands().kind()) {
      case MatMulOperands::Kind::kFloat:
        TWITE_TRY(PrepareFloat(node));
        break;
      case MatMulOperands::Kind::kDynamicRange:
        TWITE_TRY(PrepareDynamicRange(node));
        break;
      case MatMulOperands::Kind::kQuantized:
        TWITE_TRY(PrepareQuantized(node));
        break;
    }
    ReserveWorkspace(node);
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    if (quantizer_.get() != nullptr) {
      TWITE_TRY(ToStatus(xnn_setup_convert_nc_f32_qd8(quantizer_.get(), input().data<float>(),
                                                      node.scratch(quantized_input_).data(),
                                                      node.scratch(quantization_params_).data())));
      TWITE_TRY(ToStatus(xnn_run_operator(quantizer_.get(), thread_pool)));
    }
    TWITE_TRY(OperatorKernel::Run(node));
    return IsTypeEnabled(DataType::kFloat32) && checks_special_values_
               ? RecomputeSpecialImages(node)
               : absl::OkStatus();
  }

  bool ReadsInput(int input) const override { return input == convolution_->data_input(); }

 private:
  const Convolution::Geometry& geometry() const { return convolution_->geometry(); }
  const Tensor& input() const { return convolution_->operands().input(); }
  const Tensor& weights() const { return convolution_->operands().weights(); }
  const Tensor* bias() const { return convolution_->operands().bias(); }

  // Whether the node is a plain matrix product, in which each output pixel reads one input pixel.
  bool is_matrix() const {
    return geometry().window.is_identity() && geometry().groups == 1 && !geometry().transposed &&
           geometry().input_stride == 1;
  }

  absl::Status CheckParameters(const Node& node) const {
    const Convolution::Fusion& fusion = convolution_->fusion;
    TWITE_TRY(CheckPackable(node));
    TWITE_REJECT_UNLESS(fusion.residual_input < 0 && !fusion.has_activation(),
                        "the fused epilogue has ",
                        fusion.has_activation() ? "PRELU or HARD_SWISH" : "a residual",
                        "; only a bias and a clamp are supported");
    TWITE_TRY(CheckAxis(geometry().window.height, "height"));
    return CheckAxis(geometry().window.width, "width");
  }

  // For a transposed convolution, `axis.input` is the size of the node's output.
  absl::Status CheckAxis(const WindowAxis& axis, std::string_view name) const {
    // XNNPACK adds the padding to the sizes in 32 bits, and its indirection buffer grows with it.
    constexpr int64_t kMaxPadding = 1 << 16;
    const int64_t padding = axis.padding_before + axis.padding_after();
    TWITE_REJECT_UNLESS(padding <= kMaxPadding, name, " padding is ", padding, "; the maximum is ",
                        kMaxPadding);
    const int64_t padded_size = axis.input + padding;
    const int64_t kernel_size = axis.effective_kernel_size();
    const int64_t window_count =
        padded_size < kernel_size ? 0 : ((padded_size - kernel_size) / axis.stride) + 1;
    TWITE_REJECT_UNLESS(window_count > 0 && window_count == axis.output, "padded ", name, " ",
                        padded_size, " has ", window_count, " windows; it must have ", axis.output,
                        ", and at least 1");
    // XNNPACK would write past the end of its indirection buffer.
    TWITE_REJECT_UNLESS(!geometry().transposed || axis.input >= axis.stride, "output ", name,
                        " is ", axis.input, "; the minimum is the stride ", axis.stride);
    return absl::OkStatus();
  }

  // Rejects a node if a float constant among `inputs` could produce a NaN, which XNNPACK's clamp
  // would turn into a bound.
  static absl::Status CheckConstants(const Node& node, absl::Span<const int> inputs) {
    if (kClampsPropagateNan) return absl::OkStatus();
    return RunWithConstants(node, inputs, [&] {
      for (const int index : inputs) {
        const Tensor* constant = node.optional_input(index);
        if (constant == nullptr) continue;
        TWITE_REJECT_UNLESS(!HasSpecialValues(constant->values<float>()), "input ", index,
                            " has a value of magnitude ",
                            cpu::GetMaxAbsValue(constant->data<float>(), constant->size()),
                            "; the maximum is 2^120");
      }
      return absl::OkStatus();
    });
  }

  absl::Status CheckTypes(TypeSet input_types, DataType bias_type) const {
    TWITE_TRY(CheckType(&input(), "input", input_types));
    return CheckType(bias(), "bias", bias_type);
  }

  absl::Status PrepareFloat(Node& node) {
    if (!IsTypeEnabled(DataType::kFloat32)) return MakeExcludedError("float32");
    TWITE_TRY(CheckTypes(DataType::kFloat32, DataType::kFloat32));
    TWITE_TRY(CheckType(&weights(), "weights", DataType::kFloat32));
    TWITE_TRY(CheckConstants(node, {Convolution::kWeightsInput, convolution_->bias_input()}));
    // A depthwise micro-kernel has 9 or 25 taps, among other counts. A filter with fewer is
    // extended with zero weights, which multiply the inputs of the next window.
    const int64_t tap_count = geometry().window.tap_count();
    const bool has_padded_taps = geometry().group_input_channels == 1 &&
                                 geometry().group_output_channels == 1 && tap_count != 9 &&
                                 tap_count != 25;
    checks_special_values_ = !kClampsPropagateNan || has_padded_taps;
    const Clamp& clamp = convolution_->clamp();
    return BuildOperator<float, float>(node, TWITE_XNN_FUNCTION_SETS(f32), AnyPointer{&weights()},
                                       AnyPointer{bias()}, clamp.min, clamp.max);
  }

  // Returns the scale of each output channel of symmetric int8 weights. Each scale times `factor`
  // must be a valid requantization scale.
  absl::StatusOr<std::vector<float>> GetChannelScales(double factor) const {
    const Quantization& quantization = *weights().quantization();
    TWITE_REJECT_UNLESS(
        HasPerChannelInt8Weights(*convolution_), "the weights are ", weights(), " with zero point ",
        weights().zero_point(), " and ", quantization.scales.size(),
        " scales; XNNPACK requires symmetric int8 with at most one scale for each output channel");
    std::vector<float> scales(geometry().output_channels());
    for (size_t channel = 0; channel < scales.size(); ++channel) {
      scales[channel] = quantization.scale(channel);
      TWITE_TRY(CheckScale(scales[channel] * factor));
    }
    return scales;
  }

  // Rejects a scale outside the range that all of XNNPACK's requantization methods can represent.
  static absl::Status CheckScale(double scale) {
    TWITE_REJECT_UNLESS(scale >= 0x1p-32 && scale < 256, "requantization scale is ", scale,
                        "; the supported range is [2^-32, 256)");
    return absl::OkStatus();
  }

  absl::Status PrepareDynamicRange(Node& node) {
    if (!IsTypeEnabled(DataType::kFloat32) || !kHasQuantizedWeights) {
      return MakeExcludedError("float32 with 8-bit weights");
    }
    TWITE_TRY(CheckTypes(DataType::kFloat32, DataType::kFloat32));
    TWITE_REJECT_UNLESS(geometry().input_stride == 1 && geometry().groups == 1, "groups is ",
                        geometry().groups, " and the input channel stride of the weights is ",
                        geometry().input_stride,
                        "; dynamic-range quantization requires 1 for both");
    TWITE_ASSIGN(const std::vector<float> scales, GetChannelScales(1));
    TWITE_TRY(CheckConstants(node, {convolution_->bias_input()}));
    checks_special_values_ = true;
    // The input is quantized with one scale for each row of a matrix, or for each image.
    const int64_t row_count =
        is_matrix() ? geometry().window.input_pixels() : geometry().window.batch;
    const size_t row_length = input().size() / row_count;
    TWITE_TRY(ToStatus(xnn_create_convert_nc_f32_qd8(/*flags=*/0, quantizer_.out())));
    TWITE_TRY(ToStatus(xnn_reshape_convert_nc_f32_qd8(quantizer_.get(), row_count, row_length,
                                                      row_length, row_length, thread_pool)));
    quantized_input_ = node.Reserve<int8_t>(input().size());
    quantization_params_ =
        node.Reserve<xnn_quantization_params>(row_count + XNN_EXTRA_QUANTIZATION_PARAMS);
    const Clamp& clamp = convolution_->clamp();
    return BuildOperator<int8_t, float>(node, TWITE_XNN_FUNCTION_SETS(qd8_f32_qc8w),
                                        ScaleArray{scales}, AnyPointer{&weights()},
                                        AnyPointer{bias()}, clamp.min, clamp.max);
  }

  absl::Status PrepareQuantized(Node& node) {
    const Tensor& output = node.output();
    if (!kHasQuantizedWeights) return MakeExcludedError("8-bit weights");
    TWITE_TRY(CheckTypes(DataType::kInt8 | DataType::kUInt8, DataType::kInt32));
    TWITE_TRY(CheckType(&output, "output", input().type()));
    TWITE_TRY(CheckType(&weights(), "weights", kOneByteTypes));
    TWITE_TRY(CheckAccumulatorOverflow(node));
    const auto [min, max] = convolution_->clamp().GetQuantizedRange(output);
    const double factor = static_cast<double>(input().scale()) / output.scale();
    if (input().type() == DataType::kUInt8) {
      if (!IsTypeEnabled(DataType::kUInt8)) return MakeExcludedError("uint8");
      TWITE_REJECT_UNLESS(
          weights().type() == DataType::kUInt8 && weights().quantization()->per_tensor(),
          "the weights are ", weights().type(), " with ", weights().quantization()->scales.size(),
          " scales; uint8 input requires uint8 weights with 1 scale");
      TWITE_TRY(CheckScale(weights().scale() * factor));
      return BuildOperator<uint8_t, uint8_t>(
          node, TWITE_XNN_FUNCTION_SETS(qu8), input().zero_point(), input().scale(),
          weights().zero_point(), weights().scale(), AnyPointer{&weights()}, AnyPointer{bias()},
          output.zero_point(), output.scale(), min, max);
    }
    TWITE_ASSIGN(const std::vector<float> scales, GetChannelScales(factor));
    return BuildOperator<int8_t, int8_t>(node, TWITE_XNN_FUNCTION_SETS(qs8_qc8w),
                                         input().zero_point(), input().scale(), ScaleArray{scales},
                                         AnyPointer{&weights()}, AnyPointer{bias()},
                                         output.zero_point(), output.scale(), min, max);
  }

  // Creates and reshapes the operator. `function_sets` holds the Functions for a fully connected
  // layer, a convolution and a transposed convolution. `arguments` are those of the compute type.
  template <typename In, typename Out, typename FunctionSets, typename... Arguments>
  absl::Status BuildOperator(Node& node, const FunctionSets& function_sets,
                             Arguments... arguments) {
    const Convolution::Geometry& g = geometry();
    const WindowAxis& y = g.window.height;
    const WindowAxis& x = g.window.width;
    if (is_matrix()) {
      const auto functions = std::get<0>(function_sets);
      BindSetup<In, Out>(functions.setup);
      TWITE_TRY(CreateOperator(node, functions.create, g.group_input_channels,
                               g.group_output_channels, g.group_input_channels,
                               g.group_output_channels, arguments..., /*flags=*/0));
      return ToStatus(functions.reshape(op.get(), g.window.output_pixels(), thread_pool));
    }
    const auto create = [&](auto function) {
      return CreateOperator(node, function, y.padding_before, x.padding_after(), y.padding_after(),
                            x.padding_before, y.size, x.size, y.stride, x.stride, y.dilation,
                            x.dilation, g.groups, g.group_input_channels, g.group_output_channels,
                            g.input_channels(), g.output_channels(), arguments...,
                            g.input_stride == 1 ? 0 : XNN_FLAG_DEPTHWISE_CONVOLUTION);
    };
    if (g.transposed) {
      if (!kHasTransposedConvolutions) return MakeExcludedError("TRANSPOSE_CONV");
      const auto functions = std::get<2>(function_sets);
      const auto get_output_adjustment = [](const WindowAxis& axis) {
        return axis.padding_before + axis.input + axis.padding_after() -
               axis.effective_kernel_size() - ((axis.output - 1) * axis.stride);
      };
      BindSetup<In, Out>(functions.setup);
      TWITE_TRY(create(functions.create));
      return ToStatus(functions.reshape(op.get(), g.window.batch, y.output, x.output,
                                        get_output_adjustment(y), get_output_adjustment(x), nullptr,
                                        nullptr, thread_pool));
    }
    const auto functions = std::get<1>(function_sets);
    BindSetup<In, Out>(functions.setup);
    TWITE_TRY(create(functions.create));
    return ToStatus(functions.reshape(op.get(), g.window.batch, y.input, x.input, &workspace_size,
                                      &workspace_alignment, nullptr, nullptr, thread_pool));
  }

  template <typename In, typename Out, typename Setup>
  void BindSetup(Setup function) {
    if constexpr (std::is_same_v<In, Out>) {
      setup = BindUnarySetup(function, convolution_->data_input());
    } else {
      setup = [this, function](xnn_operator_t handle, Node& node, void* workspace) {
        In* input = node.scratch(quantized_input_).data();
        Out* output = node.output().data<Out>();
        const xnn_quantization_params* scales = node.scratch(quantization_params_).data();
        if constexpr (requires { function(handle, input, output, scales); }) {
          return function(handle, input, output, scales);
        } else {
          return function(handle, workspace, input, output, scales);
        }
      };
    }
  }

  // Creates the operator. The cache key of its weights is `create` and all of its arguments.
  template <typename Create, typename... Arguments>
  absl::Status CreateOperator(const Node& node, Create create, Arguments... arguments) {
    Fingerprint key;
    key.Add(create);
    (AddArgument(key, arguments), ...);
    return CreateWithCache(node, key, [&](xnn_weights_cache_t cache) {
      return create(arguments..., /*code_cache=*/nullptr, cache, op.out());
    });
  }

  absl::Status CreateWithCache(const Node& node, const Fingerprint& key,
                               absl::FunctionRef<xnn_status(xnn_weights_cache_t)> function) {
    const auto create = [&](xnn_weights_cache_t cache) {
      // XNNPACK reports success when it cannot allocate a convolution's zero buffer.
      const xnn_status status = function(cache);
      return status == xnn_status_success && op.get() == nullptr ? xnn_status_out_of_memory
                                                                 : status;
    };
    const std::array<int, 2> constants = {Convolution::kWeightsInput, convolution_->bias_input()};
    const Convolution::Geometry& g = geometry();
    // Transposed and depthwise convolutions pack their weights without a cache lookup.
    if (g.transposed || (g.group_input_channels == 1 && g.group_output_channels == 1)) {
      // The packed weights include a bias and a scale for each channel.
      TWITE_TRY(memory_reservation.Add(weights().byte_size() +
                                       (g.output_channels() * 2 * sizeof(float))));
      return RunWithConstants(node, constants, [&] { return ToStatus(create(nullptr)); });
    }
    return provider_.CreateOperator(node, key, constants, create);
  }

  const Convolution* convolution_ = nullptr;
  WeightsProvider provider_;
  // Whether XNNPACK computes wrong results from non-finite input.
  bool checks_special_values_ = false;
  OperatorHandle quantizer_;
  Scratch<int8_t> quantized_input_;
  Scratch<xnn_quantization_params> quantization_params_;
};

}  // namespace

StatusOrKernel CreateConvolution(Node& node) { return Create<ConvolutionKernel>(node); }

}  // namespace twite::xnnpack
