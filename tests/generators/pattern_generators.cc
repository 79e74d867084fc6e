#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/common/float_view.h"
#include "tests/generators/generators.h"

namespace twite::test {
namespace {

using absl::StrCat;
using enum DataType;

DataType GenerateCommonType(RandomGraph& g) {
  return g.Pick({kFloat32, kFloat32, kFloat32, kInt8, kInt8, kUInt8});
}

// With probability 1/10, makes tensor `index` a graph output, so that no pass may eliminate it.
int MaybeAddOutput(RandomGraph& g, int index) {
  if (g.Bernoulli(1, 10)) g.AddOutput(index);
  return index;
}

int AddBinary(RandomGraph& g, BuiltinOperator op, int x, int y) {
  std::string options;
  if (op == BuiltinOperator_ADD || op == BuiltinOperator_MUL) {
    options =
        StrCat(op == BuiltinOperator_ADD ? "Add" : "Mul", "Options {fused_activation_function: ",
               g.Bernoulli(1, 2) ? "NONE" : g.GenerateFusedActivation(), "}");
  }
  std::vector<int> inputs = {x, y};
  if (op != BuiltinOperator_PRELU) g.Shuffle(inputs);
  return g.Op(op, inputs, g.GenerateTensor(g.GetType(x), g.GetShape(x)), options);
}

// Adds an activation that is continuous and has a small slope, so input errors are not amplified.
int AddActivation(RandomGraph& g, int x) {
  const TestTensor result = g.Bernoulli(1, 2) ? g.MakeTensorLike(x, g.GetShape(x))
                                              : g.GenerateTensor(g.GetType(x), g.GetShape(x));
  if (g.Bernoulli(1, 8))
    return AddBinary(g, BuiltinOperator_MUL, x, g.Op(BuiltinOperator_LOGISTIC, {x}, result));
  if (g.Bernoulli(1, 8))
    return g.Op(BuiltinOperator_LEAKY_RELU, {x}, result, "LeakyReluOptions {alpha: 0.2}");
  return g.Op(
      g.Pick({BuiltinOperator_RELU, BuiltinOperator_RELU6, BuiltinOperator_RELU_N1_TO_1,
              BuiltinOperator_RELU_0_TO_1, BuiltinOperator_HARD_SWISH, BuiltinOperator_LOGISTIC,
              BuiltinOperator_TANH, BuiltinOperator_GELU, BuiltinOperator_ABS}),
      {x}, result);
}

int AddScaleOrShift(RandomGraph& g, int x) {
  const Shape shape = g.Bernoulli(1, 4) ? Shape() : Shape{g.GetShape(x).back()};
  return AddBinary(g,
                   g.Pick({BuiltinOperator_ADD, BuiltinOperator_MUL, BuiltinOperator_PRELU,
                           BuiltinOperator_SUB}),
                   x, g.Add(g.GenerateTensor(g.GetType(x), shape).Const()));
}

int AddImagePadding(RandomGraph& g, int x) {
  const std::vector<int64_t> paddings = {0,
                                         0,
                                         g.UniformInt(0, 2),
                                         g.UniformInt(0, 2),
                                         g.UniformInt(0, 2),
                                         g.UniformInt(0, 2),
                                         0,
                                         g.Bernoulli(1, 10) ? 1 : 0};
  Shape shape = g.GetShape(x);
  for (int axis = 0; axis < 4; ++axis) shape[axis] += paddings[2 * axis] + paddings[(2 * axis) + 1];
  return g.Op(BuiltinOperator_PAD, {x, g.Add(I32({4, 2}, paddings).Const())},
              g.MakeTensorLike(x, shape));
}

int AddConvolution(RandomGraph& g, int x, int64_t output_channels, int64_t size,
                   int64_t stride = 1) {
  return g.AddLayer(
      x, {.op = output_channels > 0 ? BuiltinOperator_CONV_2D : BuiltinOperator_DEPTHWISE_CONV_2D,
          .output_channels = output_channels,
          .height = {size, stride},
          .width = {size, stride},
          .activation = g.Bernoulli(1, 2) ? "NONE" : g.GenerateFusedActivation()});
}

int AddImageInput(RandomGraph& g, DataType type, int64_t channels) {
  const int64_t batch = g.Bernoulli(1, 5) ? 2 : 1;
  const auto side = std::max<int64_t>(std::lround(std::sqrt(g.elements() / channels / batch)), 6);
  return g.AddInput(g.GenerateTensor(
      type, {batch, g.UniformInt(side / 2, side * 3 / 2), g.UniformInt(side / 2, side), channels}));
}

// Returns the largest magnitude that the quantized `tensor` can represent.
double GetMaxAbsValue(const TestTensor& tensor) {
  const auto [min, max] = GetIntegerRange(tensor.type());
  const int32_t zero_point = tensor.quantization()->zero_point();
  return tensor.quantization()->scale() *
         static_cast<double>(std::max(max - zero_point, zero_point - min));
}

// Returns an error bound in quantization steps. Each node may add one step of rounding error, and
// propagates the errors of its inputs.
double ComputeMaxErrorInSteps(const RandomGraph& g) {
  std::vector<double> errors(g.tensors().size());
  double max_error = 1;
  for (const SubgraphBuilder::NodeData& node : g.nodes()) {
    const bool multiplies =
        node.op.builtin == BuiltinOperator_MUL || node.op.builtin == BuiltinOperator_PRELU;
    const float step = g.tensors()[node.outputs[0]].quantization()->scale();
    double error = step;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] < 0) continue;
      error += errors[node.inputs[i]] *
               (multiplies ? std::max(GetMaxAbsValue(g.tensors()[node.inputs[1 - i]]), 1.0) : 1);
    }
    errors[node.outputs[0]] = error;
    max_error = std::max(max_error, error / step);
  }
  return max_error;
}

void FinalizeGraph(RandomGraph& g, int x) {
  g.AddOutput(x);
  g.set_tolerance_scale(g.GetType(x) == kFloat32 ? static_cast<double>(g.nodes().size())
                                                 : ComputeMaxErrorInSteps(g));
}

void GenerateConvolutionAndNeighbours(RandomGraph& g) {
  int x = AddImageInput(g, GenerateCommonType(g), g.LogUniformInt(40));
  if (g.Bernoulli(1, 2)) x = MaybeAddOutput(g, AddImagePadding(g, x));
  const int64_t size = g.Pick({1, 3, 3});
  const bool is_depthwise = g.Bernoulli(1, 3);
  x = g.AddLayer(x,
                 {.op = is_depthwise ? BuiltinOperator_DEPTHWISE_CONV_2D : BuiltinOperator_CONV_2D,
                  .output_channels = is_depthwise ? 0 : g.LogUniformInt(40),
                  .height = {size, g.LogUniformInt(2)},
                  .width = {size, g.LogUniformInt(2)},
                  .same_padding = g.Bernoulli(1, 2),
                  .activation = g.Bernoulli(1, 4) ? g.GenerateFusedActivation() : "NONE"});
  if (const Shape shape = g.GetShape(x); g.Bernoulli(1, 4)) {
    const Shape flat = {shape[0], shape[1] * shape[2], shape[3]};
    x = g.Op(BuiltinOperator_RESHAPE, {MaybeAddOutput(g, x), g.AddInt32Vector(flat)},
             g.MakeTensorLike(x, flat));
  }
  for (int64_t i = g.UniformInt(1, 3); i > 0; --i) {
    MaybeAddOutput(g, x);
    x = g.Bernoulli(1, 3)   ? AddBinary(g, BuiltinOperator_ADD, x,
                                        g.AddOperand(g.GenerateTensor(g.GetType(x), g.GetShape(x))))
        : g.Bernoulli(1, 2) ? AddScaleOrShift(g, x)
                            : AddActivation(g, x);
  }
  FinalizeGraph(g, x);
}

// Every convolution kernel must either apply a fused activation or reject the fusion.
void GenerateAnyLayerAndActivation(RandomGraph& g) {
  FindGenerator(g.Pick({"CONV_2D", "CONV_3D", "CONV_3D_TRANSPOSE", "DEPTHWISE_CONV_2D",
                        "FULLY_CONNECTED", "TRANSPOSE_CONV"}))
      ->generate(g);
  const int x = g.outputs().back();
  if (g.GetType(x) != kFloat32) return;
  g.SetOutputs({g.Bernoulli(1, 2) ? g.Op(BuiltinOperator_HARD_SWISH, {x}, F32())
                                  : g.Op(BuiltinOperator_LEAKY_RELU, {x}, F32(),
                                         "LeakyReluOptions {alpha: 0.2}")});
  g.set_tolerance_scale(2);
}

// Generates a causal 1D convolution in the form that Keras exports.
void GenerateSequenceConvolution(RandomGraph& g) {
  const Shape shape = {g.Bernoulli(1, 4) ? 2 : 1,
                       g.Bernoulli(1, 3) ? g.UniformInt(130, 200) : g.UniformInt(3, 40),
                       g.UniformInt(1, 30)};
  const int64_t size = g.UniformInt(1, 4);
  const int input = g.AddInput(g.GenerateTensor(GenerateCommonType(g), shape));
  const auto add_reshape = [&](int x, const Shape& new_shape) {
    return MaybeAddOutput(g, g.Op(BuiltinOperator_RESHAPE, {x, g.AddInt32Vector(new_shape)},
                                  g.MakeTensorLike(x, new_shape)));
  };
  const Shape padded = {shape[0], shape[1] + size - 1, shape[2]};
  const int paddings = g.Add(I32({3, 2}, std::vector<int64_t>{0, 0, size - 1, 0, 0, 0}).Const());
  int x = MaybeAddOutput(
      g, g.Op(BuiltinOperator_PAD, {input, paddings}, g.MakeTensorLike(input, padded)));
  x = g.AddLayer(add_reshape(x, {padded[0], 1, padded[1], padded[2]}),
                 {.width = {size}, .same_padding = false});
  FinalizeGraph(g,
                AddActivation(g, AddBinary(g, BuiltinOperator_ADD, add_reshape(x, shape), input)));
}

// Generates a 3x3 convolution with enough channels for the Winograd kernel.
void GenerateWideConvolution(RandomGraph& g) {
  const int64_t channels = g.UniformInt(16, 70);
  int x = g.AddInput(
      F32({g.Bernoulli(1, 4) ? 2 : 1, g.UniformInt(7, 36), g.UniformInt(7, 36), channels}));
  const int residual = x;
  if (g.Bernoulli(1, 4)) x = AddImagePadding(g, x);
  x = g.AddLayer(x, {.output_channels = g.Bernoulli(1, 2) ? channels : g.UniformInt(16, 70),
                     .height = {3},
                     .width = {3},
                     .same_padding = !g.Bernoulli(1, 4),
                     .activation = g.GenerateFusedActivation()});
  if (g.GetShape(x) == g.GetShape(residual)) x = AddBinary(g, BuiltinOperator_ADD, x, residual);
  FinalizeGraph(g, g.Bernoulli(1, 3) ? AddScaleOrShift(g, x) : x);
}

void GenerateElementwiseDag(RandomGraph& g) {
  const DataType type = GenerateCommonType(g);
  const Shape shape = g.GenerateShape(g.UniformInt(1, 4));
  std::vector<int> values = {g.AddInput(g.GenerateTensor(type, shape))};
  for (int64_t i = g.Bernoulli(1, 10) ? 30 : g.UniformInt(2, 8); i > 0; --i) {
    const int x = g.Bernoulli(1, 4) ? g.Pick(values) : values.back();
    const int y = g.Bernoulli(1, 2)
                      ? g.Pick(values)
                      : g.AddOperand(g.GenerateTensor(type, g.GenerateBroadcastableShape(shape)));
    const BuiltinOperator op =
        g.Pick({BuiltinOperator_ADD, BuiltinOperator_SUB, BuiltinOperator_MUL,
                BuiltinOperator_MAXIMUM, BuiltinOperator_MINIMUM});
    values.push_back(
        MaybeAddOutput(g, g.Bernoulli(1, 2) ? AddActivation(g, x) : AddBinary(g, op, x, y)));
  }
  FinalizeGraph(g, values.back());
}

void GenerateSelectAsPrelu(RandomGraph& g) {
  const Shape shape = g.GenerateShape(g.UniformInt(1, 4));
  const int x = g.AddInput(F32(shape));
  const int threshold = g.Add(F32({}, {g.Bernoulli(1, 5) ? 0.25 : 0.0}).Const());
  const int condition = MaybeAddOutput(g, g.Op(BuiltinOperator_GREATER, {x, threshold}, Bool()));
  // `alpha` stays finite, because PRELU ignores it at x = 0 and the pattern does not.
  const int alpha = g.Add(F32(g.GenerateBroadcastableShape(shape)).Const(g.Bernoulli(1, 2)));
  const int product = MaybeAddOutput(g, AddBinary(g, BuiltinOperator_MUL, x, alpha));
  g.AddOutput(g.Op(g.Pick({BuiltinOperator_SELECT, BuiltinOperator_SELECT_V2}),
                   {condition, x, product}, F32()));
}

void GenerateBroadcastOperand(RandomGraph& g) {
  const Shape shape = g.GenerateShape(g.UniformInt(1, 4));
  const DataType type = GenerateCommonType(g);
  const int x = g.AddInput(
      g.GenerateTensor(type, g.Bernoulli(1, 2) ? g.GenerateBroadcastableShape(shape) : shape));
  const int source = g.AddInput(g.GenerateTensor(type, g.GenerateBroadcastableShape(shape)));
  const int expanded = g.GetShape(source).empty()
                           ? g.Op(BuiltinOperator_FILL, {g.AddInt32Vector(shape), source},
                                  g.MakeTensorLike(source, shape))
                           : g.Op(BuiltinOperator_BROADCAST_TO, {source, g.AddInt32Vector(shape)},
                                  g.MakeTensorLike(source, shape));
  g.AddOutput(AddBinary(g, g.Pick({BuiltinOperator_ADD, BuiltinOperator_SUB, BuiltinOperator_MUL}),
                        MaybeAddOutput(g, expanded), x));
}

// Generates layer, RMS or instance normalization in the decompositions that converters emit.
void GenerateNormalization(RandomGraph& g) {
  Shape shape = g.GenerateShape(g.UniformInt(1, 3), g.elements() / 16);
  shape.push_back(g.Bernoulli(1, 6) ? shape.back() : g.UniformInt(2, 70));
  const Shape reduced_axes = shape.rank() == 4 && g.Bernoulli(1, 3) ? Shape{1, 2}
                             : g.Bernoulli(1, 6)                    ? Shape{0}
                                                                    : Shape{shape.rank() - 1};
  Shape reduced_shape = shape;
  for (const int64_t axis : reduced_axes) reduced_shape[axis] = 1;
  const auto add_node = [&](BuiltinOperator op, const std::vector<int>& inputs) {
    return MaybeAddOutput(g, g.Op(op, inputs, F32()));
  };
  const auto add_scalar = [&](double value) { return g.Add(F32({}, {value}).Const()); };
  const auto add_mean = [&](int values) {
    const bool uses_sum = g.Bernoulli(1, 3);
    const bool keep_dims = !g.Bernoulli(1, 3);
    int x = g.Op(uses_sum ? BuiltinOperator_SUM : BuiltinOperator_MEAN,
                 {values, g.AddInt32Vector(reduced_axes)}, F32(),
                 keep_dims ? "ReducerOptions {keep_dims: true}" : "");
    const int64_t count = shape.NumElements() / reduced_shape.NumElements();
    if (uses_sum && !g.Bernoulli(1, 8))
      x = add_node(BuiltinOperator_DIV, {x, add_scalar(static_cast<double>(count))});
    return keep_dims ? x : add_node(BuiltinOperator_RESHAPE, {x, g.AddInt32Vector(reduced_shape)});
  };
  const int x = g.AddInput(F32(shape));
  const int mean = add_mean(x);
  const int centered = g.Bernoulli(1, 4) ? x : add_node(BuiltinOperator_SUB, {x, mean});
  int variance =
      add_mean(g.Bernoulli(1, 3)   ? add_node(BuiltinOperator_SQUARED_DIFFERENCE, {x, mean})
               : g.Bernoulli(1, 2) ? add_node(BuiltinOperator_SQUARE, {centered})
                                   : add_node(BuiltinOperator_MUL, {centered, centered}));
  if (g.Bernoulli(1, 3)) {
    const bool is_correction = g.Bernoulli(1, 2);
    if (!is_correction) variance = add_mean(add_node(BuiltinOperator_SQUARE, {x}));
    const int square =
        add_node(BuiltinOperator_SQUARE, {is_correction ? add_mean(centered) : mean});
    variance = add_node(BuiltinOperator_RELU, {add_node(BuiltinOperator_SUB, {variance, square})});
  }
  const int padded = add_node(BuiltinOperator_ADD, {variance, add_scalar(0.1)});
  const auto add_channel_operand = [&] { return g.AddOperand(F32({shape.back()})); };
  int result = 0;
  if (g.Bernoulli(1, 3)) {
    result = add_node(BuiltinOperator_DIV, {centered, add_node(BuiltinOperator_SQRT, {padded})});
  } else if (const int factor = add_node(BuiltinOperator_RSQRT, {padded}); g.Bernoulli(1, 2)) {
    result = add_node(BuiltinOperator_MUL, {factor, centered});
  } else {
    const int scales =
        g.Bernoulli(1, 3) ? factor : add_node(BuiltinOperator_MUL, {factor, add_channel_operand()});
    const int shift = add_node(BuiltinOperator_MUL, {mean, scales});
    const int offsets =
        g.Bernoulli(1, 3)
            ? add_node(BuiltinOperator_NEG, {shift})
            : add_node(BuiltinOperator_SUB,
                       {g.Bernoulli(1, 3) ? add_scalar(0) : add_channel_operand(), shift});
    result = add_node(BuiltinOperator_ADD, {add_node(BuiltinOperator_MUL, {x, scales}), offsets});
  }
  result = g.Op(BuiltinOperator_RESHAPE, {result, g.AddInt32Vector(shape)}, F32(shape));
  for (int64_t i = g.UniformInt(0, 2); i > 0; --i) result = AddScaleOrShift(g, result);
  FinalizeGraph(g, result);
}

void GenerateDeadBranch(RandomGraph& g) {
  const int x = g.AddInput(F32(g.GenerateShape(2)));
  g.Op(BuiltinOperator_SIGN, {AddActivation(g, x)}, F32());
  FinalizeGraph(g, AddActivation(g, x));
}

void GenerateAttention(RandomGraph& g) {
  const int64_t heads = g.LogUniformInt(4);
  const int64_t depth = g.UniformInt(1, 40);
  const int64_t length = g.UniformInt(1, std::min<int64_t>(g.elements() / heads / depth + 1, 100));
  const int x = g.AddInput(F32({1, length, heads * depth}));
  const auto add_projection = [&](int input) {
    const std::vector<TestTensor> filter =
        g.GenerateWeightsAndBias(F32(), {heads * depth, heads * depth}, 0, heads * depth, false);
    return g.Op(BuiltinOperator_FULLY_CONNECTED, {input, g.Add(filter[0]), g.Add(filter[1])},
                F32(g.GetShape(x)), "FullyConnectedOptions {keep_num_dims: true}");
  };
  const auto add_head_projection = [&](const Shape& permutation) {
    const int split = g.Op(BuiltinOperator_RESHAPE,
                           {add_projection(x), g.AddInt32Vector({1, length, heads, depth})}, F32());
    return MaybeAddOutput(
        g, g.Op(BuiltinOperator_TRANSPOSE, {split, g.AddInt32Vector(permutation)}, F32()));
  };
  const bool adj_y = g.Bernoulli(1, 2);
  int scores = g.Op(BuiltinOperator_BATCH_MATMUL,
                    {add_head_projection({0, 2, 1, 3}),
                     add_head_projection(adj_y ? Shape{0, 2, 1, 3} : Shape{0, 2, 3, 1})},
                    F32(), adj_y ? "BatchMatMulOptions {adj_y: true}" : "");
  scores =
      g.Op(BuiltinOperator_MUL, {scores, g.Add(F32({}, {1 / std::sqrt(depth)}).Const())}, F32());
  if (g.Bernoulli(1, 2))
    scores = g.Op(BuiltinOperator_ADD, {scores, g.AddOperand(F32({1, 1, 1, length}))}, F32());
  const int weights =
      MaybeAddOutput(g, g.Op(BuiltinOperator_SOFTMAX, {scores}, F32(), "SoftmaxOptions {beta: 1}"));
  int context =
      g.Op(BuiltinOperator_BATCH_MATMUL, {weights, add_head_projection({0, 2, 1, 3})}, F32());
  context = g.Op(BuiltinOperator_TRANSPOSE, {context, g.AddInt32Vector({0, 2, 1, 3})}, F32());
  context = g.Op(BuiltinOperator_RESHAPE, {context, g.AddInt32Vector(g.GetShape(x))}, F32());
  FinalizeGraph(g, AddBinary(g, BuiltinOperator_ADD, add_projection(context), x));
}

int AddSqueezeAndExcitation(RandomGraph& g, int x) {
  const Shape shape = g.GetShape(x);
  const TestTensor pooled = g.GenerateTensor(g.GetType(x), {shape[0], 1, 1, shape[3]});
  const int mean = g.Op(BuiltinOperator_MEAN, {x, g.AddInt32Vector({1, 2})}, pooled,
                        "ReducerOptions {keep_dims: true}");
  return AddBinary(g, BuiltinOperator_MUL, x,
                   g.Op(BuiltinOperator_LOGISTIC, {AddConvolution(g, mean, shape[3], 1)}, pooled));
}

int AddImageBlock(RandomGraph& g, int x) {
  const Shape shape = g.GetShape(x);
  const int64_t channels = shape[3];
  const int64_t stride = g.Bernoulli(1, 5) ? 2 : 1;
  switch (g.UniformInt(0, 11)) {
    case 0:
    case 1: {
      const int expanded =
          MaybeAddOutput(g, AddConvolution(g, x, g.UniformInt(channels, 48 + channels), 1));
      const int projected =
          AddConvolution(g, AddConvolution(g, expanded, 0, g.Pick({3, 3, 5}), stride), channels, 1);
      return stride == 1 ? AddBinary(g, BuiltinOperator_ADD, projected, x) : projected;
    }
    case 2:
      return AddConvolution(g, x, g.UniformInt(12, 28), 3, stride);
    case 3:
      return AddConvolution(g, x, g.UniformInt(4, 40), 1, stride);
    case 4:
      return AddConvolution(g, g.Bernoulli(1, 2) ? AddImagePadding(g, x) : x, 0, 3, stride);
    case 5:
      return g.AddLayer(
          x, {.op = g.Pick({BuiltinOperator_MAX_POOL_2D, BuiltinOperator_AVERAGE_POOL_2D}),
              .height = {g.UniformInt(2, 3), stride},
              .width = {g.UniformInt(2, 3), stride}});
    case 6:
      return AddScaleOrShift(g, x);
    case 7:
      return AddSqueezeAndExcitation(g, x);
    case 8: {
      const int pooled =
          g.AddLayer(x, {.op = BuiltinOperator_MAX_POOL_2D, .height = {3}, .width = {3}});
      if (channels > 32) return AddBinary(g, BuiltinOperator_ADD, pooled, x);
      return g.Op(BuiltinOperator_CONCATENATION, {x, pooled},
                  g.MakeTensorLike(x, {shape[0], shape[1], shape[2], 2 * channels}),
                  "ConcatenationOptions {axis: 3}");
    }
    case 9: {
      const Shape size = {shape[1] + g.UniformInt(0, shape[1] / 2),
                          shape[2] + g.UniformInt(0, shape[2] / 2)};
      return g.Op(
          g.Pick({BuiltinOperator_RESIZE_BILINEAR, BuiltinOperator_RESIZE_NEAREST_NEIGHBOR}),
          {x, g.AddInt32Vector(size)}, g.MakeTensorLike(x, {shape[0], size[0], size[1], channels}));
    }
    default:
      return AddActivation(g, x);
  }
}

void GenerateImageNetwork(RandomGraph& g) {
  int x = AddImageInput(g, GenerateCommonType(g), g.Pick({3, 8, 16, 17, 24}));
  for (int64_t i = g.UniformInt(2, 5); i > 0; --i) x = MaybeAddOutput(g, AddImageBlock(g, x));
  FinalizeGraph(g, x);
}

}  // namespace

const std::vector<GraphGenerator>& GetPatternGenerators() {
  static const auto& generators = *new std::vector<GraphGenerator>([] {
    std::vector<GraphGenerator> result = {
        {"AnyLayerAndActivation", GenerateAnyLayerAndActivation},
        {"Attention", GenerateAttention},
        {"BroadcastOperand", GenerateBroadcastOperand},
        {"ConvolutionAndNeighbours", GenerateConvolutionAndNeighbours},
        {"DeadBranch", GenerateDeadBranch},
        {"ElementwiseDag", GenerateElementwiseDag},
        {"ImageNetwork", GenerateImageNetwork},
        {"Normalization", GenerateNormalization},
        {"SelectAsPrelu", GenerateSelectAsPrelu},
        {"SequenceConvolution", GenerateSequenceConvolution},
        {"RandomDag", GenerateRandomDag},
        {"WideConvolution", GenerateWideConvolution},
    };
    for (GraphGenerator& generator : GetLayoutGenerators()) result.push_back(std::move(generator));
    for (GraphGenerator& generator : GetSubgraphGenerators())
      result.push_back(std::move(generator));
    return result;
  }());
  return generators;
}

const GraphGenerator* FindGenerator(std::string_view name) {
  if (name == "Tangle") name = "RandomDag";
  if (name == "NestedJoins") name = "NestedConcatenations";
  if (name == "ElementwiseWeb") name = "ElementwiseDag";
  if (name == "ProductOfCopies") name = "BatchMatMulOfCopies";
  for (const std::vector<GraphGenerator>* generators :
       {&GetNodeGenerators(), &GetPatternGenerators()}) {
    for (const GraphGenerator& generator : *generators) {
      if (generator.name == name) return &generator;
    }
  }
  return nullptr;
}

}  // namespace twite::test
