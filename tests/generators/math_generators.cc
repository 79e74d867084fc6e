// Generators for elementwise, reduction, normalization, resize and FFT nodes.
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/generators/node_generators.h"

namespace twite::test {
namespace {

using absl::StrCat;
using enum DataType;

DataType GenerateInputType(RandomGraph& g, BuiltinOperator op) {
  const bool supports_integers =
      op == BuiltinOperator_ABS || op == BuiltinOperator_ADD || op == BuiltinOperator_SUB ||
      op == BuiltinOperator_MUL || op == BuiltinOperator_NEG || op == BuiltinOperator_MAXIMUM ||
      op == BuiltinOperator_MINIMUM || op == BuiltinOperator_SUM || op == BuiltinOperator_SIGN ||
      op == BuiltinOperator_ADD_N || op == BuiltinOperator_SQUARED_DIFFERENCE ||
      op == BuiltinOperator_REDUCE_MAX || op == BuiltinOperator_REDUCE_MIN;
  return supports_integers && g.Bernoulli(1, 4) ? g.Pick({kInt32, kInt64})
                                                : g.GenerateActivationType();
}

std::vector<int> AddBroadcastOperands(RandomGraph& g, DataType type) {
  const Shape shape = g.GenerateShape(g.UniformInt(0, 5));
  std::vector<int> inputs = {
      g.AddInput(
          g.GenerateTensor(type, g.Bernoulli(1, 5) ? g.GenerateBroadcastableShape(shape) : shape)),
      g.AddOperand(g.GenerateTensor(type, g.GenerateBroadcastableShape(shape)))};
  if (g.Bernoulli(1, 10)) inputs[1] = inputs[0];
  g.Shuffle(inputs);
  return inputs;
}

void GenerateUnary(RandomGraph& g, BuiltinOperator op) {
  const bool needs_positive_input =
      op == BuiltinOperator_LOG || op == BuiltinOperator_SQRT || op == BuiltinOperator_RSQRT;
  TestTensor input =
      g.GenerateTensor(GenerateInputType(g, op), g.GenerateShape(g.UniformInt(0, 4)));
  if (kFloatTypes.contains(input.type())) {
    const double limit = g.Pick({1e-3, 1.0, 4.0, 30.0, 200.0, 1e4});
    input = input.Between(needs_positive_input && !g.Bernoulli(1, 4) ? 0 : -limit, limit);
  } else if (needs_positive_input) {
    input = input.Quantized(input.quantization()->scale()).Between(1, 127);
  }
  std::string options;
  if (op == BuiltinOperator_GELU)
    options = StrCat("GeluOptions {approximate: ", FormatBool(g.Bernoulli(1, 2)), "}");
  if (op == BuiltinOperator_LEAKY_RELU)
    options = StrCat("LeakyReluOptions {alpha: ", g.UniformReal(-1, 2), "}");
  TestTensor output = g.GenerateTensor(input.type());
  if ((op == BuiltinOperator_LOGISTIC || op == BuiltinOperator_TANH) && g.Bernoulli(1, 4)) {
    input = I16(input.shape()).Quantized(g.Pick({3e-5F, 0x1p-12F, 1e-3F}));
    output = I16().Quantized(0x1p-15F);
  }
  g.AddOutput(g.Op(op, {g.AddInput(input)}, output, options));
}

void GenerateBinary(RandomGraph& g, BuiltinOperator op) {
  const char* table = op == BuiltinOperator_ADD   ? "Add"
                      : op == BuiltinOperator_SUB ? "Sub"
                      : op == BuiltinOperator_MUL ? "Mul"
                      : op == BuiltinOperator_DIV ? "Div"
                                                  : nullptr;
  DataType type = GenerateInputType(g, op);
  // A random quantized divisor would contain zeros.
  if (op == BuiltinOperator_DIV && kQuantizedTypes.contains(type)) type = kFloat32;
  const std::string options =
      table == nullptr
          ? ""
          : StrCat(table, "Options {fused_activation_function: ", g.GenerateFusedActivation(), "}");
  g.AddOutput(g.Op(op, AddBroadcastOperands(g, type), g.GenerateTensor(type), options));
}

void GenerateComparison(RandomGraph& g, BuiltinOperator op) {
  g.AddOutput(g.Op(op,
                   AddBroadcastOperands(g, g.Bernoulli(1, 3) ? g.Pick({kInt32, kInt64})
                                                             : g.GenerateActivationType()),
                   Bool()));
}

void GenerateLogical(RandomGraph& g, BuiltinOperator op) {
  std::vector<int> inputs = AddBroadcastOperands(g, kBool);
  if (op == BuiltinOperator_LOGICAL_NOT) inputs.pop_back();
  g.AddOutput(g.Op(op, inputs, Bool()));
}

void GeneratePower(RandomGraph& g, BuiltinOperator op) {
  const Shape shape = g.GenerateShape(2);
  const int base = g.AddInput(F32(shape).Between(g.Bernoulli(1, 3) ? -3 : 0, 3));
  const int exponent =
      g.Bernoulli(1, 2)
          ? g.Add(F32({}, {g.Pick({2.0, 3.0, 0.5, -1.0})}).Const())
          : g.AddOperand(F32(g.GenerateBroadcastableShape(shape)).Between(-1, g.Pick({4, 9})));
  g.AddOutput(g.Op(op, {base, exponent}, F32()));
}

void GenerateAddN(RandomGraph& g, BuiltinOperator op) {
  const DataType type = GenerateInputType(g, op);
  const Shape shape = g.GenerateShape(g.UniformInt(0, 3));
  std::vector<int> inputs = {g.AddInput(g.GenerateTensor(type, shape))};
  for (int64_t i = g.LogUniformInt(12); i > 0; --i)
    inputs.push_back(g.AddOperand(g.GenerateTensor(type, shape)));
  g.AddOutput(g.Op(op, inputs, g.GenerateTensor(type)));
}

void GenerateComplexPart(RandomGraph& g, BuiltinOperator op) {
  const double limit = g.Pick({1e-3, 1.0, 1e3, 1e25});
  g.AddOutput(g.Op(op, {g.AddInput(C64(g.GenerateShape(2)).Between(-limit, limit))}, F32()));
}

void GenerateConversion(RandomGraph& g, BuiltinOperator op) {
  const Shape shape = g.GenerateShape(g.UniformInt(1, 3));
  const auto generate_quantized = [&] {
    return g.GenerateTensor(g.Pick({kInt8, kUInt8, kInt16}), shape);
  };
  const auto generate_unquantized = [&] {
    return TestTensor(g.Pick({kFloat32, kFloat32, kInt32, kInt32, kBool, kUInt8, kInt8, kInt16,
                              kInt64, kInt64, kUInt16, kUInt32, kFloat16}),
                      shape);
  };
  if (op == BuiltinOperator_QUANTIZE) {
    g.AddOutput(
        g.Op(op, {g.AddInput(g.Bernoulli(1, 2) ? F32(shape).Between(-5, 5) : generate_quantized())},
             generate_quantized()));
  } else if (op == BuiltinOperator_DEQUANTIZE) {
    g.AddOutput(
        g.Op(op, {g.AddInput(g.Bernoulli(1, 4) ? F16(shape) : generate_quantized())}, F32()));
  } else {
    TestTensor input = generate_unquantized();
    const double limit = g.Pick({2.0, 300.0, 1e5, 1e10, 1e20});
    if (input.type() == kFloat32) input = input.Between(-limit, limit);
    g.AddOutput(g.Op(op, {g.AddInput(input)}, generate_unquantized()));
  }
}

void GenerateReduction(RandomGraph& g, BuiltinOperator op) {
  // A long reduced axis with few inner channels has its own code path.
  const bool is_long = g.Bernoulli(1, 4);
  const Shape shape = is_long ? Shape{g.LogUniformInt(3), g.elements() / 100 * g.UniformInt(30, 64),
                                      g.LogUniformInt(4)}
                              : g.GenerateShape(g.UniformInt(1, 5));
  const int first = is_long ? 1 : g.GenerateAxis(shape);
  Shape axes = {g.Bernoulli(1, 2) ? first : first - shape.rank()};
  for (int axis = first + 1; axis < shape.rank(); ++axis) {
    if (!is_long && g.Bernoulli(1, 2)) axes.push_back(axis);
  }
  TestTensor values = g.GenerateTensor(GenerateInputType(g, op), shape);
  if (op == BuiltinOperator_REDUCE_PROD) values = F32(shape).Between(0.99, 1.01);
  if (op == BuiltinOperator_REDUCE_ALL || op == BuiltinOperator_REDUCE_ANY) {
    // Nearly all elements are the identity value. Otherwise every output would be the same.
    std::vector<int> flags(shape.NumElements());
    for (int& flag : flags)
      flag = g.Bernoulli(1, shape[first] + 1) == (op == BuiltinOperator_REDUCE_ANY) ? 1 : 0;
    values = Bool(shape, flags);
  }
  const int input = g.AddInput(values);
  // The rounding error of a sum or product grows with the square root of its length.
  if ((op == BuiltinOperator_SUM || op == BuiltinOperator_REDUCE_PROD) &&
      g.GetType(input) == kFloat32) {
    g.set_tolerance_scale(1 + (std::sqrt(shape.NumElements()) / 30));
  }
  g.AddOutput(g.Op(op, {input, g.AddInt32Vector(axes)},
                   g.Bernoulli(1, 2) ? g.MakeTensorLike(input) : g.GenerateTensor(g.GetType(input)),
                   StrCat("ReducerOptions {keep_dims: ", FormatBool(g.Bernoulli(1, 2)), "}")));
}

void GenerateArgMinMax(RandomGraph& g, BuiltinOperator op) {
  const Shape shape = g.GenerateShape(g.UniformInt(1, 4));
  const bool is_int64 = g.Bernoulli(1, 2);
  g.AddOutput(g.Op(op,
                   {g.AddInput(g.GenerateTensor(g.GenerateActivationType(), shape)),
                    g.AddInt32Scalar(g.Bernoulli(1, 2) ? g.GenerateAxis(shape) : -1)},
                   is_int64 ? I64() : I32(),
                   StrCat(op == BuiltinOperator_ARG_MAX ? "ArgMax" : "ArgMin",
                          "Options {output_type: ", is_int64 ? "INT64}" : "INT32}")));
}

void GenerateSoftmax(RandomGraph& g, BuiltinOperator op) {
  TestTensor input =
      g.GenerateTensor(g.GenerateActivationType(), g.GenerateShape(g.UniformInt(1, 4)));
  TestTensor output(input.type());
  const bool is_log = op == BuiltinOperator_LOG_SOFTMAX;
  if (input.quantization() == nullptr) {
    input = input.Between(-g.Pick({1.0, 10.0, 200.0}), 10);
  } else if (input.type() == kInt16) {
    output = output.Quantized(is_log ? 0x1p-11F : 0x1p-15F);
  } else {
    output = output.Quantized(is_log ? 0x1p-4F : 0x1p-8F,
                              (is_log ? 255 : 0) - (input.type() == kInt8 ? 128 : 0));
  }
  g.AddOutput(
      g.Op(op, {g.AddInput(input)}, output,
           is_log ? "" : StrCat("SoftmaxOptions {beta: ", g.Pick({1.0, 1.0, 0.3, 2.5}), "}")));
}

void GenerateL2Normalization(RandomGraph& g, BuiltinOperator op) {
  const int input = g.AddInput(g.GenerateTensor(g.Pick({kFloat32, kFloat32, kInt8, kUInt8}),
                                                g.GenerateShape(g.UniformInt(1, 4))));
  const TestTensor output(g.GetType(input));
  g.AddOutput(g.Op(op, {input},
                   output.type() == kFloat32
                       ? output
                       : output.Quantized(0x1p-7F, output.type() == kUInt8 ? 128 : 0)));
}

void GenerateLocalResponseNormalization(RandomGraph& g, BuiltinOperator op) {
  const DataType type = g.GenerateActivationType();
  g.AddOutput(g.Op(op, {g.AddInput(g.GenerateTensor(type, g.GenerateShape(4)))},
                   g.GenerateTensor(type),
                   StrCat("LocalResponseNormalizationOptions {radius: ", g.LogUniformInt(30) - 1,
                          ", bias: ", g.UniformReal(0.5, 2), ", alpha: ", g.Pick({1e-4, 0.2}),
                          ", beta: ", g.Pick({0.5, 0.75, 1.0}), "}")));
}

void GenerateResize(RandomGraph& g, BuiltinOperator op) {
  const Shape image = g.GenerateImageShape(g.LogUniformInt(70));
  const auto generate_size = [&](int64_t input_size) {
    return g.Bernoulli(1, 3) ? 2 * input_size : g.UniformInt(1, (2 * input_size) + 1);
  };
  const int input = g.AddInput(g.GenerateTensor(g.GenerateActivationType(), image));
  // Source coordinates are floats, so their rounding error grows with the size of the axis.
  if (g.GetType(input) == kFloat32)
    g.set_tolerance_scale(1 + (static_cast<double>(image[1] + image[2]) / 100));
  g.AddOutput(g.Op(
      op, {input, g.AddInt32Vector({generate_size(image[1]), generate_size(image[2])})},
      g.MakeTensorLike(input),
      StrCat(op == BuiltinOperator_RESIZE_BILINEAR ? "ResizeBilinear" : "ResizeNearestNeighbor",
             "Options ", g.Pick({"{}", "{align_corners: true}", "{half_pixel_centers: true}"}))));
}

// The FFT generators use only finite inputs. With an infinite input, which bins are infinite and
// which are NaN depends on the order of the additions.
void GenerateRfft2D(RandomGraph& g, BuiltinOperator op) {
  const Shape lengths = {int64_t{1} << (g.Bernoulli(1, 2) ? 0 : g.UniformInt(1, 4)),
                         int64_t{1} << g.UniformInt(1, g.elements() > 10000 ? 10 : 6)};
  const Shape shape = {g.LogUniformInt(g.elements() / lengths.NumElements()),
                       g.UniformInt(1, lengths[0] + 1), g.UniformInt(1, lengths[1] + 2)};
  g.AddOutput(g.Op(op, {g.Add(F32(shape)), g.AddInt32Vector(lengths)}, C64()));
}

void GenerateAudioSpectrogram(RandomGraph& g) {
  const int64_t window_size = 1 + g.LogUniformInt(g.elements() > 10000 ? 600 : 100);
  const int64_t stride = g.UniformInt(1, window_size);
  const int64_t frame_count = g.LogUniformInt(40);
  const int64_t sample_count = window_size + (frame_count * stride) - g.UniformInt(1, stride);
  const int input = g.Add(F32({sample_count, g.LogUniformInt(3)}));
  const std::string options = StrCat("{window_size: ", window_size, ", stride: ", stride,
                                     ", magnitude_squared: ", FormatBool(g.Bernoulli(1, 2)), "}");
  g.AddOutput(g.Op("AudioSpectrogram", {input}, F32(), options));
}

}  // namespace

void AddMathGenerators(NodeGeneratorList& list) {
  list.Add(GenerateUnary,
           {BuiltinOperator_ABS,          BuiltinOperator_CEIL,       BuiltinOperator_COS,
            BuiltinOperator_ELU,          BuiltinOperator_EXP,        BuiltinOperator_FLOOR,
            BuiltinOperator_GELU,         BuiltinOperator_HARD_SWISH, BuiltinOperator_LEAKY_RELU,
            BuiltinOperator_LOG,          BuiltinOperator_LOGISTIC,   BuiltinOperator_NEG,
            BuiltinOperator_RELU,         BuiltinOperator_RELU6,      BuiltinOperator_RELU_0_TO_1,
            BuiltinOperator_RELU_N1_TO_1, BuiltinOperator_ROUND,      BuiltinOperator_RSQRT,
            BuiltinOperator_SIGN,         BuiltinOperator_SIN,        BuiltinOperator_SQRT,
            BuiltinOperator_SQUARE,       BuiltinOperator_TANH});
  list.Add(GenerateBinary, {BuiltinOperator_ADD, BuiltinOperator_DIV, BuiltinOperator_MAXIMUM,
                            BuiltinOperator_MINIMUM, BuiltinOperator_MUL, BuiltinOperator_PRELU,
                            BuiltinOperator_SQUARED_DIFFERENCE, BuiltinOperator_STABLEHLO_ADD,
                            BuiltinOperator_STABLEHLO_MAXIMUM, BuiltinOperator_STABLEHLO_MINIMUM,
                            BuiltinOperator_STABLEHLO_MULTIPLY, BuiltinOperator_SUB});
  list.Add(GenerateComparison,
           {BuiltinOperator_EQUAL, BuiltinOperator_GREATER, BuiltinOperator_GREATER_EQUAL,
            BuiltinOperator_LESS, BuiltinOperator_LESS_EQUAL, BuiltinOperator_NOT_EQUAL});
  list.Add(GenerateLogical,
           {BuiltinOperator_LOGICAL_AND, BuiltinOperator_LOGICAL_NOT, BuiltinOperator_LOGICAL_OR});
  list.Add(GeneratePower, {BuiltinOperator_POW});
  list.Add(GenerateComplexPart,
           {BuiltinOperator_COMPLEX_ABS, BuiltinOperator_IMAG, BuiltinOperator_REAL});
  list.Add(GenerateAddN, {BuiltinOperator_ADD_N});
  list.Add(GenerateConversion,
           {BuiltinOperator_CAST, BuiltinOperator_DEQUANTIZE, BuiltinOperator_QUANTIZE});
  list.Add(GenerateReduction,
           {BuiltinOperator_MEAN, BuiltinOperator_REDUCE_ALL, BuiltinOperator_REDUCE_ANY,
            BuiltinOperator_REDUCE_PROD, BuiltinOperator_REDUCE_MAX, BuiltinOperator_REDUCE_MIN,
            BuiltinOperator_SUM});
  list.Add(GenerateArgMinMax, {BuiltinOperator_ARG_MAX, BuiltinOperator_ARG_MIN});
  list.Add(GenerateSoftmax, {BuiltinOperator_LOG_SOFTMAX, BuiltinOperator_SOFTMAX});
  list.Add(GenerateLocalResponseNormalization, {BuiltinOperator_LOCAL_RESPONSE_NORMALIZATION});
  list.Add(GenerateL2Normalization, {BuiltinOperator_L2_NORMALIZATION});
  list.Add(GenerateResize,
           {BuiltinOperator_RESIZE_BILINEAR, BuiltinOperator_RESIZE_NEAREST_NEIGHBOR});
  list.Add(GenerateRfft2D, {BuiltinOperator_RFFT2D});
  list.generators.push_back({"AudioSpectrogram", GenerateAudioSpectrogram});
}

}  // namespace twite::test
