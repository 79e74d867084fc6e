#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/neural/convolution.h"
#include "kernels/ops/neural/microscaling.h"
#include "kernels/ops/neural/register.h"

namespace twite {
namespace {

// The weights are [output channels, depth]. The input is flattened to rows of `depth` elements.
class FullyConnected final : public Convolution {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = {2, 3}, .outputs = {1, 2}, .types = kFloatComputeTypes, .optional_inputs = {2}};

  bool has_standard_weights() const override {
    return !is_shuffled_ && !microscaling_.has_value() && !operands().requantizes_floats();
  }

  absl::Status Run(Node& node) override {
    if (is_shuffled_) return RunShuffled(node);
    if (!microscaling_.has_value()) return Convolution::Run(node);
    operands().Run(node, [&]<typename Sum>(const auto* input, const auto* /*weights*/, Sum* sums) {
      if constexpr (std::is_same_v<Sum, float>) {
        microscaling_->Accumulate(input, geometry().window.output_pixels(), node.input(1), sums);
      }
    });
    return ApplyEpilogue(node);
  }

 private:
  static constexpr int64_t kBlockRows = 4;
  static constexpr int64_t kBlockDepth = 16;

  absl::Status RunShuffled(Node& node) const {
    const int64_t depth = geometry().group_input_channels;
    const int64_t output_channels = geometry().group_output_channels;
    operands().Run(node, [&](const auto* input, const auto* /*weights*/, auto* sums) {
      for (int64_t i = 0; i < node.output().size(); ++i) {
        for (int64_t k = 0; k < depth; ++k) {
          sums[i] += input[(i / output_channels * depth) + k] *
                     GetShuffledWeight(node.input(1), i % output_channels, k);
        }
      }
    });
    std::fill_n(node.output(1).data(), node.output(1).byte_size(), std::byte{0});
    return ApplyEpilogue(node);
  }

  // Reads a weight in the legacy SHUFFLED4x16INT8 format, which stores uint8 weights in blocks of 4
  // by 16, as int8 values with the zero point subtracted.
  static int8_t GetShuffledWeight(const Tensor& weights, int64_t row, int64_t k) {
    const int64_t block = (row / kBlockRows * (weights.dim(1) / kBlockDepth)) + (k / kBlockDepth);
    return weights.data<int8_t>()[(((block * kBlockRows) + (row % kBlockRows)) * kBlockDepth) +
                                  (k % kBlockDepth)];
  }

  absl::Status CheckFormat(Node& node, schema::FullyConnectedOptionsWeightsFormat format) {
    is_shuffled_ = format != schema::FullyConnectedOptionsWeightsFormat_DEFAULT;
    TWITE_REQUIRE(node.num_outputs() == (is_shuffled_ ? 2 : 1), "the node has ", node.num_outputs(),
                  " outputs, but weights_format ", static_cast<int>(format), " requires ",
                  is_shuffled_ ? 2 : 1);
    if (!is_shuffled_) return absl::OkStatus();
    const Tensor& weights = node.input(1);
    TWITE_TRY(RequireType(node.input(0), DataType::kUInt8, "the input of shuffled weights"));
    TWITE_REQUIRE(weights.type() == DataType::kUInt8 && weights.dim(0) % kBlockRows == 0 &&
                      weights.dim(1) % kBlockDepth == 0,
                  "the shuffled weights are ", weights.type(), " of shape ", weights.shape(),
                  ", but should be uint8 in whole blocks of 4 by 16");
    // Output 1 is a workspace that only LiteRT uses.
    return node.SetOutput(1, DataType::kUInt8, node.input(0).shape());
  }

  absl::StatusOr<Config> Configure(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::FullyConnectedOptions>(node);
    const Tensor& input = node.input(0);
    const Tensor& weights = node.input(1);
    TWITE_TRY(RequireRank(weights, 2, "the weight matrix"));
    TWITE_TRY(CheckFormat(node, options.weights_format()));
    if (const auto spec = GetView(options.quant_spec()); !spec.empty()) {
      TWITE_ASSIGN(microscaling_, Microscaling::Create(spec, input, weights));
    }
    const int64_t depth = weights.dim(1);
    const bool last_axis_is_depth = input.rank() > 0 && input.dim(-1) == depth;
    TWITE_REQUIRE(
        last_axis_is_depth || !options.keep_num_dims(), "the input has shape ", input.shape(),
        ", but with keep_num_dims its last dimension should be the weights' depth of ", depth);
    TWITE_REQUIRE(last_axis_is_depth || (depth > 0 && input.size() % depth == 0), "the input's ",
                  input.size(), " elements are not a multiple of the weights' depth of ", depth);
    const int64_t row_count =
        last_axis_is_depth ? input.shape().Product(0, input.rank() - 1) : input.size() / depth;
    Shape shape =
        options.keep_num_dims() || fusion.keep_num_dims ? input.shape() : Shape{row_count, 0};
    shape.back() = weights.dim(0);
    TWITE_ASSIGN(const Clamp clamp, Clamp::FromActivation(options.fused_activation_function()));
    const Geometry geometry = {.window = {.width = {.input = row_count, .output = row_count}},
                               .group_input_channels = depth,
                               .group_output_channels = weights.dim(0),
                               .output_stride = depth,
                               .input_stride = 1};
    return Config{geometry, shape, 0, clamp};
  }

  bool is_shuffled_ = false;
  std::optional<Microscaling> microscaling_;
};

}  // namespace

void RegisterFullyConnected(Registry& registry) {
  registry.Add<FullyConnected>(schema::BuiltinOperator_FULLY_CONNECTED);
}

}  // namespace twite
