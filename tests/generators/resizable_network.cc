#include "tests/generators/resizable_network.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace twite::test {
namespace {

class NetworkGenerator {
 public:
  NetworkGenerator(RandomGraph& graph, SubgraphBuilder& subgraph, NetworkPrecision precision)
      : graph_(graph),
        subgraph_(subgraph),
        is_dynamic_range_(precision == NetworkPrecision::kDynamicRange),
        activation_(graph.GenerateTensor(precision == NetworkPrecision::kInt8 ? DataType::kInt8
                                         : precision == NetworkPrecision::kInt16
                                             ? DataType::kInt16
                                             : DataType::kFloat32)) {}

  void Generate() {
    channel_count_ = graph_.Pick({3, 8, 16, 32, 64, 256, 448});
    int x = subgraph_.Add(activation_.Reshaped({1, 1, 1, channel_count_}));
    for (int64_t i = graph_.UniformInt(1, 4); i > 0; --i) x = AddLayer(x);
    subgraph_.SetOutputs({is_dynamic_range_ ? AddFullyConnected(x, /*is_quantized=*/true) : x});
  }

 private:
  int AddLayer(int x) {
    const bool is_quantized = is_dynamic_range_ && !graph_.Bernoulli(1, 3);
    switch (graph_.UniformInt(0, 8)) {
      case 0:
        return subgraph_.Op(BuiltinOperator_MAX_POOL_2D, {x}, activation_,
                            "Pool2DOptions {padding: SAME, stride_h: 1, stride_w: 1, "
                            "filter_height: 2, filter_width: 2}");
      case 1:
        return SubtractMean(x);
      case 2:
        return subgraph_.Op(BuiltinOperator_ADD, {x, AddConvolution(x, channel_count_, 1, false)},
                            activation_);
      case 3:
      case 4:
      case 5:
        return AddFullyConnected(x, is_quantized);
      default:
        return AddConvolution(x, ChooseOutputCount(), graph_.Pick({1, 1, 2}), is_quantized);
    }
  }

  // Equal counts are common, so that layers can share their weights.
  int64_t ChooseOutputCount() {
    return graph_.Bernoulli(1, 2) ? channel_count_ : graph_.Pick({2, 4, 8, 24, 32, 64});
  }

  // Returns the indices of the weights and the bias. Later layers of the same kind reuse them.
  std::vector<int> GetWeights(const Shape& shape, int channel_axis, bool is_quantized) {
    std::vector<int>& indices =
        weights_[absl::StrCat(shape, channel_axis, is_quantized ? "q" : "f")];
    if (!indices.empty()) return indices;
    const int64_t depth = shape.NumElements() / shape[channel_axis];
    std::vector<TestTensor> filter =
        graph_.GenerateWeightsAndBias(activation_, shape, channel_axis, depth, is_quantized);
    if (is_quantized && shape.rank() == 2 && depth % 32 == 0 && graph_.Bernoulli(1, 3)) {
      Quantization blockwise = {.block_size = graph_.Pick({16, 32, 32})};
      blockwise.scales.resize(shape.NumElements() / blockwise.block_size);
      for (float& scale : blockwise.scales) {
        scale = static_cast<float>(graph_.UniformReal(0.1, 0.3) / std::sqrt(depth));
      }
      filter[0] = TestTensor(DataType::kInt4, shape).Quantized(blockwise).Const();
    }
    return indices = {subgraph_.Add(filter[0]), subgraph_.Add(filter[1])};
  }

  int AddFullyConnected(int x, bool is_quantized) {
    const int64_t input_count = std::exchange(channel_count_, ChooseOutputCount());
    const std::vector<int> weights = GetWeights({channel_count_, input_count}, 0, is_quantized);
    return subgraph_.Op(BuiltinOperator_FULLY_CONNECTED, {x, weights[0], weights[1]}, activation_,
                        "FullyConnectedOptions {keep_num_dims: true}");
  }

  int AddConvolution(int x, int64_t output_count, int64_t stride, bool is_quantized) {
    const bool is_depthwise = output_count == channel_count_ && graph_.Bernoulli(1, 4);
    const bool is_wide = !is_depthwise && output_count * channel_count_ > 64 * 64;
    const int64_t width = is_wide ? 1 : graph_.Pick({1, 3, 3, 3, 5});
    const int64_t height = graph_.Bernoulli(1, 2) ? 1 : width;
    const std::vector<int> weights =
        GetWeights({is_depthwise ? 1 : output_count, height, width, channel_count_},
                   is_depthwise ? 3 : 0, is_quantized);
    channel_count_ = output_count;
    return subgraph_.Op(
        is_depthwise ? BuiltinOperator_DEPTHWISE_CONV_2D : BuiltinOperator_CONV_2D,
        {x, weights[0], weights[1]}, activation_,
        absl::StrCat(is_depthwise ? "Depthwise" : "", "Conv2DOptions {padding: SAME, stride_h: 1",
                     ", stride_w: ", stride, ", dilation_w_factor: ", graph_.Pick({1, 1, 1, 2}),
                     ", fused_activation_function: ", graph_.GenerateFusedActivation(), "}"));
  }

  int SubtractMean(int x) {
    const TestTensor axes = graph_.Bernoulli(1, 2) ? I32({1}, {3}) : I32({2}, {1, 2});
    const int mean = subgraph_.Op(BuiltinOperator_MEAN, {x, subgraph_.Add(axes.Const())},
                                  activation_, "ReducerOptions {keep_dims: true}");
    return subgraph_.Op(BuiltinOperator_SUB, {x, mean}, activation_);
  }

  RandomGraph& graph_;
  SubgraphBuilder& subgraph_;
  bool is_dynamic_range_;
  TestTensor activation_;
  int64_t channel_count_ = 0;
  std::map<std::string, std::vector<int>> weights_;
};

}  // namespace

void AddResizableNetwork(RandomGraph& graph, SubgraphBuilder& subgraph,
                         NetworkPrecision precision) {
  NetworkGenerator(graph, subgraph, precision).Generate();
}

Shape GenerateInputShape(RandomGenerator& random, int64_t channel_count) {
  // The row counts at which the GEMV, panel and tile kernels take over lie between 1 and 50.
  if (random.Bernoulli(1, 3)) {
    return {random.Bernoulli(1, 2) ? 1 : random.LogUniformInt(50), 1, 1, channel_count};
  }
  const int64_t batch = random.Bernoulli(1, 3) ? random.UniformInt(2, 3) : 1;
  // A one-dimensional convolution changes its layout at a length of 128.
  if (random.Bernoulli(1, 2)) return {batch, 1, random.Pick({2, 20, 127, 128, 150}), channel_count};
  // Winograd and the pipelines need larger images.
  const int64_t max_side = channel_count > 64 ? 8 : 36;
  return {batch, random.UniformInt(1, max_side), random.UniformInt(1, max_side), channel_count};
}

}  // namespace twite::test
