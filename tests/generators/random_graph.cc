#include "tests/generators/random_graph.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

namespace twite::test {
namespace {

using enum DataType;

int64_t ComputeOutputSize(int64_t input, const Layer::Axis& axis, bool same_padding) {
  const int64_t effective_kernel_size = same_padding ? 1 : ((axis.size - 1) * axis.dilation) + 1;
  return ((input - effective_kernel_size) / axis.stride) + 1;
}

std::string DescribeTensor(const TestTensor& tensor) {
  std::string text = absl::StrCat(tensor.role() == TestTensor::Role::kConstant ? "const " : "",
                                  tensor.name(), ":", tensor.type(), tensor.shape());
  if (const auto& quantization = tensor.quantization(); quantization != nullptr) {
    absl::StrAppend(&text, "(", quantization->scale(), quantization->per_tensor() ? "" : "...", ",",
                    quantization->zero_point(), ")");
  }
  return text;
}

}  // namespace

RandomGraph::RandomGraph(uint64_t seed, const GraphOptions& options,
                         absl::Span<const uint8_t> fuzzer_bytes)
    : ModelBuilder(seed), RandomGenerator(seed, fuzzer_bytes), options_(options) {}

Shape RandomGraph::GenerateShape(int64_t rank, int64_t max_elements) {
  Shape shape;
  for (int64_t axis = 1; axis <= rank; ++axis) {
    // The last axis usually takes most of the remaining elements, or large tensors would be rare.
    shape.push_back(axis == rank && !Bernoulli(1, 4)
                        ? UniformInt((max_elements + 3) / 4, max_elements)
                        : LogUniformInt(max_elements));
    max_elements /= shape.back();
  }
  Shuffle(shape);
  return shape;
}

Shape RandomGraph::GenerateBroadcastableShape(const Shape& shape) {
  if (Bernoulli(1, 3)) return shape;
  Shape result = shape.Slice(static_cast<int>(UniformInt(0, shape.rank())), shape.rank());
  for (int64_t& dimension : result) dimension = Bernoulli(1, 3) ? 1 : dimension;
  return result;
}

int RandomGraph::GenerateAxis(const Shape& shape) {
  return static_cast<int>(UniformInt(0, shape.rank() - 1));
}

Shape RandomGraph::GenerateImageShape(int64_t channels) {
  const int64_t batch = Bernoulli(1, 4) ? UniformInt(2, 3) : 1;
  const int64_t pixels = std::max<int64_t>(elements() / channels / batch, 16);
  const Shape plane = GenerateShape(2, pixels);
  if (Bernoulli(1, 3)) return {batch, plane[0], plane[1], channels};
  const auto side = static_cast<int64_t>(std::sqrt(pixels));
  return {batch, UniformInt(side / 2, side), UniformInt(side / 2, side), channels};
}

int64_t RandomGraph::GenerateChannelCount() {
  const int64_t max_channels = elements() > 10000 ? 200 : 70;
  return Bernoulli(1, 3)   ? 8 * LogUniformInt(max_channels / 8)
         : Bernoulli(1, 2) ? LogUniformInt(max_channels)
                           : UniformInt(1, max_channels);
}

DataType RandomGraph::GenerateActivationType() {
  return Pick({kFloat32, kFloat32, kFloat32, kFloat32, kInt8, kInt8, kUInt8, kInt16, kFloat16});
}

std::string RandomGraph::GenerateFusedActivation() {
  return Pick({"NONE", "NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1"});
}

TestTensor RandomGraph::GenerateTensor(DataType type, const Shape& shape) {
  const TestTensor tensor(type, shape);
  if (!kQuantizedTypes.contains(type)) return tensor;
  double range = Bernoulli(1, 4) ? 2 : UniformReal(1.5, 3);
  if (options_.extreme_scales && Bernoulli(1, 2))
    range *= std::exp2(Bernoulli(1, 2) ? UniformInt(-8, 8) : UniformInt(-20, 20));
  if (type == kInt16) return tensor.Quantized(static_cast<float>(range / 32768));
  const int64_t offset = Bernoulli(1, 8) ? Pick({-128, 0, 127}) : UniformInt(-30, 30);
  return tensor.Quantized(static_cast<float>(range / 128),
                          static_cast<int32_t>(offset + (type == kUInt8 ? 128 : 0)));
}

TestTensor RandomGraph::MakeTensorLike(int index, const Shape& shape) const {
  const TestTensor tensor(GetType(index), shape);
  const auto& quantization = tensors()[index].quantization();
  return quantization == nullptr ? tensor : tensor.Quantized(*quantization);
}

TestTensor RandomGraph::InsertSpecialValues(const TestTensor& tensor) {
  if (!options_.special_values || tensor.type() != kFloat32 || tensor.has_values()) return tensor;
  Tensor values = *tensor.ToTensor(UniformInt(0, 1 << 20));
  auto* data = values.data<float>();
  for (int64_t i = UniformInt(1, 4); i > 0 && values.size() > 0; --i) {
    data[UniformInt(0, values.size() - 1)] =
        static_cast<float>(Pick({kNaN, kInf, -kInf, 0.0, -0.0}));
  }
  return F32(tensor.shape(), std::vector<float>(data, data + values.size()));
}

int RandomGraph::AddInput(const TestTensor& tensor) {
  const int input = Add(InsertSpecialValues(tensor));
  if (tensor.shape().empty() || Bernoulli(1, 2)) return input;
  const int copy = Op(BuiltinOperator_REVERSE_V2, {input, AddInt32Vector({0})},
                      MakeTensorLike(input, tensor.shape()));
  if (Bernoulli(1, 6)) AddOutput(copy);
  return copy;
}

int RandomGraph::AddOperand(const TestTensor& tensor) {
  return Bernoulli(1, 2) ? Add(tensor.Const()) : AddInput(tensor);
}

int RandomGraph::AddInt32Vector(const Shape& values) {
  return Add(I32({values.rank()}, std::vector<int64_t>(values.begin(), values.end())).Const());
}

int RandomGraph::AddInt32Scalar(int64_t value) { return Add(I32({}, {value}).Const()); }

void RandomGraph::AddOutput(int index) {
  std::vector<int> indices = outputs();
  if (std::count(indices.begin(), indices.end(), index) == 0) indices.push_back(index);
  SetOutputs(indices);
}

std::vector<TestTensor> RandomGraph::GenerateWeightsAndBias(const TestTensor& input,
                                                            const Shape& shape, int channel_axis,
                                                            int64_t reduction_size,
                                                            bool use_alternative_weight_type) {
  const double limit = std::sqrt(2 / static_cast<double>(reduction_size));
  const int64_t channels = shape[channel_axis];
  const bool is_float = input.quantization() == nullptr;
  const TestTensor float_bias = TestTensor(input.type(), {channels}).Between(-0.5, 0.5).Const();
  if (is_float && (!use_alternative_weight_type || input.type() != kFloat32)) {
    return {TestTensor(input.type(), shape).Between(-limit, limit).Const(), float_bias};
  }
  const DataType type = input.type() == kUInt8                           ? kUInt8
                        : use_alternative_weight_type && Bernoulli(1, 3) ? kInt4
                                                                         : kInt8;
  const double max_quantized = type == kInt4 ? 7 : 127;
  Quantization quantization = {.axis = channel_axis};
  quantization.scales.resize(type == kUInt8 || Bernoulli(1, 4) ? 1 : channels);
  for (float& scale : quantization.scales) {
    scale = static_cast<float>(limit / max_quantized * UniformReal(0.5, 1.2));
  }
  if (type == kUInt8) quantization.zero_points = {static_cast<int32_t>(UniformInt(110, 146))};
  TestTensor weights = TestTensor(type, shape).Quantized(quantization).Const();
  if (type != kUInt8) weights = weights.Between(-max_quantized, max_quantized);
  if (is_float) return {weights, float_bias};
  const double max_bias =
      std::floor(std::min(0.5 * max_quantized / limit / input.quantization()->scale(), 1e9));
  const DataType bias_type = input.type() == kInt16 ? kInt64 : kInt32;
  const TestTensor biases = TestTensor(bias_type, {channels}).Const();
  // Converters saturate the bias of a channel whose weights are nearly zero.
  if (options_.extreme_scales && Bernoulli(1, 8)) {
    const double near_limit = INT32_MAX - LogUniformInt(1 << 24);
    return {weights, Bernoulli(1, 2) ? biases.Between(near_limit, INT32_MAX)
                                     : biases.Between(INT32_MIN, -near_limit)};
  }
  return {weights, biases.Between(-max_bias, max_bias)};
}

int RandomGraph::AddLayer(int input, const Layer& layer) {
  const Shape shape = GetShape(input);
  const auto& [op, output_channels, y, x, groups, same_padding, activation,
               use_alternative_weight_type] = layer;
  const Shape result = {shape[0], ComputeOutputSize(shape[1], y, same_padding),
                        ComputeOutputSize(shape[2], x, same_padding),
                        output_channels > 0 ? output_channels : shape[3]};
  const std::string fields =
      absl::StrCat("{padding: ", same_padding ? "SAME" : "VALID", ", stride_h: ", y.stride,
                   ", stride_w: ", x.stride, ", fused_activation_function: ", activation);
  if (op == BuiltinOperator_AVERAGE_POOL_2D || op == BuiltinOperator_L2_POOL_2D ||
      op == BuiltinOperator_MAX_POOL_2D) {
    return Op(op, {input}, MakeTensorLike(input, result),
              absl::StrCat("Pool2DOptions ", fields, ", filter_height: ", y.size,
                           ", filter_width: ", x.size, "}"));
  }
  const bool is_depthwise = op == BuiltinOperator_DEPTHWISE_CONV_2D;
  const int64_t reduction_size = is_depthwise ? 1 : shape[3] / groups;
  const std::vector<TestTensor> filter = GenerateWeightsAndBias(
      tensors()[input],
      is_depthwise ? Shape{1, y.size, x.size, result[3]}
                   : Shape{result[3], y.size, x.size, reduction_size},
      is_depthwise ? 3 : 0, y.size * x.size * reduction_size, use_alternative_weight_type);
  return Op(
      op, {input, Add(filter[0]), Bernoulli(1, 8) ? -1 : Add(filter[1])},
      GenerateTensor(GetType(input), result),
      absl::StrCat(is_depthwise ? "Depthwise" : "", "Conv2DOptions ", fields,
                   ", dilation_h_factor: ", y.dilation, ", dilation_w_factor: ", x.dilation, "}"));
}

std::string RandomGraph::ToString() const {
  std::string text;
  const auto append = [&](const std::vector<int>& indices) {
    for (const int index : indices) {
      absl::StrAppend(&text, " ", index < 0 ? "null" : DescribeTensor(tensors()[index]));
    }
  };
  for (const NodeData& node : nodes()) {
    absl::StrAppend(&text, "  ", EnumNameBuiltinOperator(node.op.builtin), node.op.custom_name);
    append(node.inputs);
    text += " ->";
    append(node.outputs);
    absl::StrAppend(&text, " ", node.options.text, "\n");
  }
  text += "  outputs:";
  append(outputs());
  return text;
}

}  // namespace twite::test
