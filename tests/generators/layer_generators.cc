// Generators for convolution, pooling, matrix multiplication and recurrent nodes.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/common/float_view.h"
#include "tests/generators/node_generators.h"

namespace twite::test {
namespace {

using absl::StrCat;
using enum DataType;

// Returns the parameters of a layer, usually with a square window that is common in real models.
Layer GenerateLayerParams(RandomGraph& g, BuiltinOperator op, const Shape& image,
                          bool allow_dilation) {
  const auto generate_axis = [&] {
    return Layer::Axis{g.LogUniformInt(7), g.LogUniformInt(4),
                       allow_dilation && g.Bernoulli(1, 3) ? g.UniformInt(2, 4) : 1};
  };
  Layer layer = {.op = op,
                 .height = generate_axis(),
                 .width = generate_axis(),
                 .activation = g.GenerateFusedActivation()};
  if (!g.Bernoulli(1, 3))
    layer.height = layer.width = {g.Pick({1, 3, 3, 3, 2, 5}), g.Pick({1, 1, 2})};
  const auto fits = [](const Layer::Axis& axis, int64_t length) {
    return (axis.size - 1) * axis.dilation < length;
  };
  layer.same_padding =
      !fits(layer.height, image[1]) || !fits(layer.width, image[2]) || !g.Bernoulli(1, 3);
  return layer;
}

// Returns an output channel count that is small enough for the reference kernel to run quickly.
int64_t GenerateOutputChannelCount(RandomGraph& g, int64_t macs_per_channel) {
  return std::clamp<int64_t>(400 * g.elements() / macs_per_channel, 1, g.GenerateChannelCount());
}

void GenerateConvolution(RandomGraph& g, BuiltinOperator op) {
  const bool is_depthwise = op == BuiltinOperator_DEPTHWISE_CONV_2D;
  const int64_t groups = !is_depthwise && g.Bernoulli(1, 6) ? g.UniformInt(2, 4) : 1;
  const Shape image =
      g.GenerateImageShape(groups * std::max<int64_t>(g.GenerateChannelCount() / groups, 1));
  Layer layer = GenerateLayerParams(g, op, image, /*allow_dilation=*/true);
  layer.groups = groups;
  layer.output_channels =
      is_depthwise ? image[3] * (g.Bernoulli(1, 6) ? g.UniformInt(2, 3) : 1)
                   : groups * GenerateOutputChannelCount(
                                  g, image.NumElements() * layer.height.size * layer.width.size);
  if (!is_depthwise && g.Bernoulli(1, 8)) {
    layer.groups = image[3];
    layer.output_channels = image[3] * g.LogUniformInt(2);
  }
  layer.use_alternative_weight_type = g.Bernoulli(1, 4);
  g.AddOutput(g.AddLayer(g.AddInput(g.GenerateTensor(g.GenerateActivationType(), image)), layer));
}

void GeneratePool(RandomGraph& g, BuiltinOperator op) {
  const Shape image = g.GenerateImageShape(g.GenerateChannelCount());
  Layer layer = GenerateLayerParams(g, op, image, /*allow_dilation=*/false);
  if (g.Bernoulli(1, 5))
    layer = {.op = op, .height = {image[1]}, .width = {image[2]}, .same_padding = false};
  g.AddOutput(g.AddLayer(g.AddInput(g.GenerateTensor(g.GenerateActivationType(), image)), layer));
}

void GenerateConvolution3D(RandomGraph& g, BuiltinOperator op) {
  const int64_t channels = g.LogUniformInt(24);
  Shape volume = {g.LogUniformInt(2), g.LogUniformInt(6),
                  g.LogUniformInt(g.elements() > 10000 ? 24 : 8), g.LogUniformInt(12), channels};
  Shape conv_output_shape = {volume[0]};
  Shape shape;
  const bool same_padding = g.Bernoulli(1, 2);
  std::string options = StrCat("Conv3DOptions {padding: ", same_padding ? "SAME" : "VALID");
  for (const char* axis : {"d", "h", "w"}) {
    const int64_t dilation = g.Bernoulli(1, 4) ? 2 : 1;
    shape.push_back(g.UniformInt(1, 3));
    if (!same_padding) volume[shape.rank()] += (shape.back() - 1) * dilation;
    const int64_t stride = g.LogUniformInt(3);
    const int64_t kernel_extent = same_padding ? 0 : (shape.back() - 1) * dilation;
    conv_output_shape.push_back((volume[shape.rank()] - kernel_extent + stride - 1) / stride);
    absl::StrAppend(&options, ", stride_", axis, ": ", stride, ", dilation_", axis,
                    "_factor: ", dilation);
  }
  shape.Append({channels, g.LogUniformInt(40)});
  conv_output_shape.push_back(shape.back());
  const bool is_transposed = op == BuiltinOperator_CONV_3D_TRANSPOSE;
  const int channel_axis = is_transposed ? 3 : 4;
  const std::vector<TestTensor> filter = g.GenerateWeightsAndBias(
      F32(), shape, channel_axis, shape.NumElements() / shape[channel_axis], false);
  std::vector<int> inputs = {is_transposed ? g.AddInt32Vector(volume) : g.AddInput(F32(volume)),
                             g.Add(filter[0])};
  if (is_transposed) inputs.push_back(g.AddInput(F32(conv_output_shape)));
  inputs.push_back(g.Bernoulli(1, 4) ? -1 : g.Add(filter[1]));
  g.AddOutput(
      g.Op(op, inputs, F32(),
           StrCat(options, ", fused_activation_function: ", g.GenerateFusedActivation(), "}")));
}

// If `op` is CUSTOM, this generates MediaPipe's Convolution2DTransposeBias.
void GenerateTransposeConvolution(RandomGraph& g, BuiltinOperator op) {
  Shape image = g.GenerateImageShape(g.GenerateChannelCount());
  const Layer layer = GenerateLayerParams(g, op, image, /*allow_dilation=*/false);
  const auto& [y, x] = std::tie(layer.height, layer.width);
  image[1] = std::max<int64_t>(image[1] / y.stride, 1);
  image[2] = std::max<int64_t>(image[2] / x.stride, 1);
  const int64_t output_size = std::min(
      2 * image[3] + 8, GenerateOutputChannelCount(g, image.NumElements() * y.size * x.size));
  const int input = g.AddInput(g.GenerateTensor(g.GenerateActivationType(), image));
  const std::vector<TestTensor> filter =
      g.GenerateWeightsAndBias(g.GetTensor(input), {output_size, y.size, x.size, image[3]}, 0,
                               y.size * x.size * image[3], g.Bernoulli(1, 5));
  const TestTensor output = g.GenerateTensor(g.GetType(input));
  if (op == BuiltinOperator_CUSTOM) {
    const int32_t fields[] = {layer.same_padding ? 1 : 2, static_cast<int32_t>(x.stride),
                              static_cast<int32_t>(y.stride)};
    OpOptions options;
    options.bytes.resize(sizeof(fields));
    std::memcpy(options.bytes.data(), fields, sizeof(fields));
    g.AddOutput(g.Op("Convolution2DTransposeBias", {input, g.Add(filter[0]), g.Add(filter[1])},
                     output, options));
    return;
  }
  const auto generate_size = [&](int64_t input_length, const Layer::Axis& axis) {
    return ((input_length - 1) * axis.stride) + (layer.same_padding ? 1 : axis.size) +
           g.UniformInt(0, axis.stride - 1);
  };
  const int shape = g.AddInt32Vector(
      {image[0], generate_size(image[1], y), generate_size(image[2], x), output_size});
  g.AddOutput(g.Op(op, {shape, g.Add(filter[0]), input, g.Bernoulli(1, 4) ? -1 : g.Add(filter[1])},
                   output,
                   StrCat("TransposeConvOptions {padding: ", layer.same_padding ? "SAME" : "VALID",
                          ", stride_h: ", y.stride, ", stride_w: ", x.stride,
                          ", fused_activation_function: ", layer.activation, "}")));
}

void GenerateFullyConnected(RandomGraph& g, BuiltinOperator op) {
  if (g.Bernoulli(1, 4)) {
    GenerateLowBitLayer(g);
    return;
  }
  const int64_t depth = g.Bernoulli(1, 2) ? g.LogUniformInt(1200) : g.UniformInt(1, 600);
  const int64_t rows = g.Bernoulli(1, 3) ? 1 : g.LogUniformInt(g.elements() / depth + 4);
  const int64_t output_size =
      g.Bernoulli(1, 2) ? g.LogUniformInt(40)
                        : g.UniformInt(1, std::min<int64_t>(4 * g.elements() / depth + 1, 400));
  const int input = g.AddInput(g.GenerateTensor(g.GenerateActivationType(), {rows, depth}));
  const std::vector<TestTensor> filter = g.GenerateWeightsAndBias(
      g.GetTensor(input), {output_size, depth}, 0, depth, g.Bernoulli(1, 3));
  g.AddOutput(g.Op(op,
                   {input, g.Add(filter[0].Const(!g.Bernoulli(1, 6))),
                    g.Bernoulli(1, 4) ? -1 : g.Add(filter[1].Const(!g.Bernoulli(1, 8)))},
                   g.GenerateTensor(g.GetType(input)),
                   StrCat("FullyConnectedOptions {fused_activation_function: ",
                          g.GenerateFusedActivation(), "}")));
}

void GenerateBatchMatMul(RandomGraph& g, BuiltinOperator op) {
  const Shape batch = g.GenerateShape(g.UniformInt(0, 3), 6);
  const auto max_size = static_cast<int64_t>(1.5 * std::sqrt(g.elements() / batch.NumElements()));
  const auto generate_size = [&] {
    return g.Bernoulli(1, 2) ? g.LogUniformInt(max_size) : g.UniformInt(1, max_size);
  };
  const int64_t depth = generate_size();
  const DataType type = g.GenerateActivationType();
  const auto generate_operand = [&](bool is_depth_last) {
    Shape shape = g.GenerateBroadcastableShape(batch);
    shape.Append(is_depth_last ? Shape{generate_size(), depth} : Shape{depth, generate_size()});
    return g.GenerateTensor(type, shape);
  };
  const bool adj_x = g.Bernoulli(1, 3);
  const bool adj_y = g.Bernoulli(1, 2);
  TestTensor output = g.GenerateTensor(type);
  if (const auto quantization = output.quantization(); quantization != nullptr) {
    output = output.Quantized(quantization->scale() * 2 * std::sqrt(static_cast<float>(depth)),
                              quantization->zero_point());
  }
  g.AddOutput(g.Op(
      op, {g.AddInput(generate_operand(!adj_x)), g.AddOperand(generate_operand(adj_y))}, output,
      StrCat("BatchMatMulOptions {adj_x: ", FormatBool(adj_x), ", adj_y: ", FormatBool(adj_y),
             "}")));
}

// Adds the weights and state tensors of RNN and LSTM cells to a graph.
class RecurrentOperandBuilder {
 public:
  RecurrentOperandBuilder(RandomGraph& g, int64_t batch, int64_t depth)
      : g_(g),
        batch_(batch),
        depth_(depth),
        is_hybrid_(g.Bernoulli(1, 3)),
        is_constant_(!g.Bernoulli(1, 6)) {}

  void AddRnn() {
    const int64_t units = g_.GenerateChannelCount();
    weights.insert(weights.end(), {AddMatrix(units, depth_), AddMatrix(units, units),
                                   AddVector(units), AddState(units)});
  }

  void AddLstm(bool allow_layer_norm) {
    const int64_t units = g_.GenerateChannelCount();
    const bool has_input_gate = !g_.Bernoulli(1, 3);
    const bool has_peepholes = g_.Bernoulli(1, 3);
    const bool has_projection = g_.Bernoulli(1, 3);
    const int64_t output_size = has_projection ? g_.GenerateChannelCount() : units;
    const auto append_gates = [&](std::vector<int>& list, int gates, auto add_operand) {
      for (int gate = 0; gate < gates; ++gate)
        list.push_back(gate > 0 || has_input_gate ? add_operand() : -1);
    };
    append_gates(weights, 4, [&] { return AddMatrix(units, depth_); });
    append_gates(weights, 4, [&] { return AddMatrix(units, output_size); });
    append_gates(weights, 3, [&] { return has_peepholes ? AddVector(units) : -1; });
    append_gates(weights, 4, [&] { return AddVector(units); });
    weights.push_back(has_projection ? AddMatrix(output_size, units) : -1);
    weights.push_back(has_projection && g_.Bernoulli(1, 2) ? AddVector(output_size) : -1);
    states.insert(states.end(), {AddState(output_size), AddState(units)});
    // With few units the variance can be tiny, and layer normalization would amplify errors.
    if (allow_layer_norm && units > 8 && g_.Bernoulli(1, 4))
      append_gates(states, 4, [&] { return AddVector(units); });
  }

  std::vector<int> weights;
  std::vector<int> states;

 private:
  int AddMatrix(int64_t rows, int64_t columns) {
    return g_.Add(
        g_.GenerateWeightsAndBias(F32(), {rows, columns}, 0, 2 * columns, is_hybrid_)[0].Const(
            is_constant_ || is_hybrid_));
  }
  int AddVector(int64_t length) { return g_.Add(F32({length}).Between(-0.5, 0.5).Const()); }
  int AddState(int64_t length) { return g_.Add(F32({batch_, length}).Variable()); }

  RandomGraph& g_;
  int64_t batch_;
  int64_t depth_;
  bool is_hybrid_;
  bool is_constant_;
};

void GenerateRecurrent(RandomGraph& g, BuiltinOperator op) {
  const std::string_view name = EnumNameBuiltinOperator(op);
  const bool is_lstm = name.ends_with("LSTM");
  const bool is_sequence = name.find("SEQUENCE") != std::string_view::npos;
  const bool is_bidirectional = name.starts_with("BI");
  const bool time_major = g.Bernoulli(1, 2);
  const bool merge_outputs = is_bidirectional && g.Bernoulli(1, 2);
  const int64_t batch = g.LogUniformInt(6);
  const int64_t time_steps = g.LogUniformInt(g.elements() > 10000 ? 40 : 6);
  const int64_t depth = g.GenerateChannelCount();
  RecurrentOperandBuilder builder(g, batch, depth);
  for (int i = is_bidirectional ? 2 : 1; i > 0; --i)
    is_lstm ? builder.AddLstm(!is_bidirectional) : builder.AddRnn();
  std::vector<int> inputs = {g.AddInput(F32(!is_sequence ? Shape{batch, depth}
                                            : time_major ? Shape{time_steps, batch, depth}
                                                         : Shape{batch, time_steps, depth}))};
  inputs.insert(inputs.end(), builder.weights.begin(), builder.weights.end());
  inputs.insert(inputs.end(), builder.states.begin(), builder.states.end());
  const std::string options =
      StrCat(is_bidirectional         ? "Bidirectional"
             : is_sequence && is_lstm ? "Unidirectional"
                                      : "",
             is_sequence ? "Sequence" : "", is_lstm ? "LSTM" : "RNN",
             "Options {fused_activation_function: ", g.Pick({"TANH", "TANH", "RELU6", "NONE"}),
             is_lstm && g.Bernoulli(1, 2) ? ", cell_clip: 0.8, proj_clip: 0.4" : "",
             is_sequence ? StrCat(", time_major: ", FormatBool(time_major)) : "",
             merge_outputs ? ", merge_outputs: true}" : "}");
  for (const int output : g.MultiOp(
           op, inputs, std::vector(is_bidirectional && !merge_outputs ? 2 : 1, F32()), options))
    g.AddOutput(output);
}

}  // namespace

void GenerateLowBitLayer(RandomGraph& g) {
  const DataType type = g.Pick(
      {DataType::kInt4, DataType::kInt4, DataType::kUInt4, DataType::kInt2, DataType::kInt8});
  const int block_size = g.Pick({0, 0, 8, 16, 24, 32, 32, 128});
  const int64_t depth =
      block_size == 0 ? 2 * g.LogUniformInt(300) : block_size * g.LogUniformInt(9);
  const int64_t output_size = g.Bernoulli(1, 2) ? g.LogUniformInt(70) : g.UniformInt(1, 70);
  const auto [min, max] = GetIntegerRange(type);
  Quantization quantization = {.zero_points = {static_cast<int32_t>((min + max + 1) / 2)},
                               .block_size = block_size};
  quantization.scales.resize(output_size * (block_size == 0 ? 1 : depth / block_size));
  for (float& scale : quantization.scales) {
    scale =
        static_cast<float>(g.UniformReal(1, 3) / static_cast<double>(max - min) / std::sqrt(depth));
  }
  const int64_t rows = g.Bernoulli(1, 2) ? g.LogUniformInt(7) : g.UniformInt(4, 20);
  const int residual = g.Bernoulli(1, 3) ? g.AddInput(F32({rows, output_size})) : -1;
  const int result =
      g.Op(BuiltinOperator_FULLY_CONNECTED,
           {g.AddInput(F32({rows, depth})),
            g.Add(TestTensor(type, {output_size, depth}).Quantized(quantization).Const()),
            g.Bernoulli(1, 3) ? -1 : g.AddOperand(F32({output_size}))},
           F32({rows, output_size}));
  g.AddOutput(residual < 0 ? result : g.Op(BuiltinOperator_ADD, {result, residual}, F32()));
}

void AddLayerGenerators(NodeGeneratorList& list) {
  list.Add(GenerateConvolution, {BuiltinOperator_CONV_2D, BuiltinOperator_DEPTHWISE_CONV_2D});
  list.Add(GeneratePool, {BuiltinOperator_AVERAGE_POOL_2D, BuiltinOperator_L2_POOL_2D,
                          BuiltinOperator_MAX_POOL_2D});
  list.Add(GenerateConvolution3D, {BuiltinOperator_CONV_3D, BuiltinOperator_CONV_3D_TRANSPOSE});
  list.Add(GenerateTransposeConvolution, {BuiltinOperator_TRANSPOSE_CONV, BuiltinOperator_CUSTOM});
  list.Add(GenerateFullyConnected, {BuiltinOperator_FULLY_CONNECTED});
  list.Add(GenerateBatchMatMul, {BuiltinOperator_BATCH_MATMUL});
  list.Add(GenerateRecurrent,
           {BuiltinOperator_BIDIRECTIONAL_SEQUENCE_LSTM, BuiltinOperator_BIDIRECTIONAL_SEQUENCE_RNN,
            BuiltinOperator_LSTM, BuiltinOperator_RNN, BuiltinOperator_UNIDIRECTIONAL_SEQUENCE_LSTM,
            BuiltinOperator_UNIDIRECTIONAL_SEQUENCE_RNN});
}

}  // namespace twite::test
