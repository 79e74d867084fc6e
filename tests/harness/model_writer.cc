#include "tests/harness/model_writer.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/harness/schema_text.h"

namespace twite::test {
namespace {

using Bytes = std::vector<uint8_t>;

Bytes CopyBytes(const void* data, size_t size) {
  return {static_cast<const uint8_t*>(data), static_cast<const uint8_t*>(data) + size};
}

Bytes EncodeStrings(absl::Span<const std::string_view> strings) {
  const auto count = static_cast<uint32_t>(strings.size());
  std::vector<uint32_t> header = {count, static_cast<uint32_t>((count + 2) * sizeof(uint32_t))};
  for (const std::string_view string : strings) header.push_back(header.back() + string.size());
  Bytes bytes = CopyBytes(header.data(), header.size() * sizeof(uint32_t));
  for (const std::string_view string : strings) {
    bytes.insert(bytes.end(), string.begin(), string.end());
  }
  return bytes;
}

Bytes PackSubByte(absl::Span<const uint8_t> elements, size_t bits) {
  Bytes bytes(((elements.size() * bits) + 7) / 8);
  for (size_t i = 0; i < elements.size(); ++i) {
    bytes[i * bits / 8] |= (elements[i] & ((1U << bits) - 1)) << (i * bits % 8);
  }
  return bytes;
}

Bytes EncodeConstant(const Tensor& tensor) {
  if (tensor.type() == DataType::kString) return EncodeStrings(tensor.values<std::string_view>());
  return kSubByteTypes.contains(tensor.type())
             ? PackSubByte(tensor.values<uint8_t>(), StoredBits(tensor.type()))
             : CopyBytes(tensor.data(), tensor.byte_size());
}

}  // namespace

ModelWriter::ModelWriter(uint64_t seed) : seed_(seed), buffers_({CreateBuffer(builder_)}) {}

absl::StatusOr<uint32_t> ModelWriter::WriteBuffer(const TestTensor& constant) {
  TWITE_ASSIGN(const Tensor tensor, constant.ToTensor((seed_ << 32) + buffers_.size()));
  const Bytes bytes = EncodeConstant(tensor);
  buffers_.push_back(CreateBufferDirect(builder_, &bytes));
  return buffers_.size() - 1;
}

auto ModelWriter::WriteQuantization(const TestTensor& tensor) -> Offset<QuantizationParameters> {
  if (tensor.quantization() == nullptr) return 0;
  const Quantization& q = *tensor.quantization();
  std::vector<int64_t> zero_points(q.zero_points.begin(), q.zero_points.end());
  if (zero_points.size() == 1) zero_points.resize(q.scales.size(), q.zero_points[0]);
  if (q.block_size == 0) {
    return CreateQuantizationParametersDirect(builder_, nullptr, nullptr, &q.scales, &zero_points,
                                              QuantizationDetails_NONE, 0, q.axis);
  }
  const auto first = static_cast<int>(tensors_.size());
  tensors_.push_back(F32({std::ssize(q.scales)}, q.scales).Const());
  std::vector<float> float_zero_points(zero_points.size());
  for (size_t i = 0; i < zero_points.size(); ++i) {
    float_zero_points[i] = static_cast<float>(zero_points[i]) + q.zero_point_fraction(i);
  }
  const Shape shape = {std::ssize(zero_points)};
  tensors_.push_back(q.zero_point_fractions.empty() ? I32(shape, zero_points).Const()
                                                    : F32(shape, float_zero_points).Const());
  return CreateQuantizationParameters(
      builder_, 0, 0, 0, 0, QuantizationDetails_BlockwiseQuantization,
      CreateBlockwiseQuantization(builder_, first, first + 1, q.block_size).Union());
}

auto ModelWriter::WriteTensor(const TestTensor& tensor) -> absl::StatusOr<Offset<schema::Tensor>> {
  uint32_t buffer = 0;
  if (tensor.role() == TestTensor::Role::kConstant) {
    TWITE_ASSIGN(buffer, WriteBuffer(tensor));
  }
  const std::vector<int32_t> shape(tensor.shape().begin(), tensor.shape().end());
  const std::vector<int32_t> signature(tensor.shape_signature().begin(),
                                       tensor.shape_signature().end());
  return CreateTensorDirect(builder_, &shape, static_cast<TensorType>(tensor.type()), buffer,
                            tensor.name().c_str(), WriteQuantization(tensor),
                            tensor.role() == TestTensor::Role::kVariable, 0,
                            signature.empty() ? nullptr : &signature);
}

// Embeds `flatbuffer` and returns its root table, which stays valid because offsets are relative.
auto ModelWriter::WriteTable(const Bytes& flatbuffer) -> Offset<void> {
  builder_.ForceVectorAlignment(flatbuffer.size(), 1, alignof(uint64_t));
  const flatbuffers::uoffset_t vector = builder_.CreateVector(flatbuffer).o;
  const auto root = flatbuffers::ReadScalar<flatbuffers::uoffset_t>(flatbuffer.data());
  // Builder offsets count from the end of the buffer, and a vector starts with its length field.
  return static_cast<flatbuffers::uoffset_t>(vector - sizeof(flatbuffers::uoffset_t) - root);
}

auto ModelWriter::WriteNode(const SubgraphBuilder::NodeData& node)
    -> absl::StatusOr<Offset<schema::Operator>> {
  const BuiltinOperator code = node.op.builtin;
  opcodes_.push_back(CreateOperatorCodeDirect(
      builder_,
      static_cast<int8_t>(std::min(code, BuiltinOperator_PLACEHOLDER_FOR_GREATER_OP_CODES)),
      code == BuiltinOperator_CUSTOM ? node.op.custom_name.c_str() : nullptr, /*version=*/1, code));

  TWITE_ASSIGN(const OpOptions options, SerializeOptions(node.options));
  const bool has_options = options.type != BuiltinOptions_NONE;
  const bool has_options_2 = options.second_type != BuiltinOptions2_NONE;
  const bool is_custom = !has_options && !has_options_2;
  const Offset<void> table = is_custom || options.bytes.empty() ? 0 : WriteTable(options.bytes);
  return CreateOperatorDirect(builder_, opcodes_.size() - 1, &node.inputs, &node.outputs,
                              options.type, has_options ? table : 0,
                              is_custom && !options.bytes.empty() ? &options.bytes : nullptr,
                              CustomOptionsFormat_FLEXBUFFERS, nullptr, &node.intermediates, 0, 0,
                              options.second_type, has_options_2 ? table : 0);
}

absl::Status ModelWriter::AddSubgraph(const SubgraphBuilder& subgraph) {
  tensors_ = subgraph.tensors();
  std::vector<Offset<schema::Tensor>> tensors;
  // Writing a blockwise tensor appends its scales to `tensors_`, so WriteTensor() gets a copy.
  while (tensors.size() < tensors_.size()) {
    TWITE_ASSIGN(const auto tensor, WriteTensor(TestTensor(tensors_[tensors.size()])));
    tensors.push_back(tensor);
  }
  std::vector<Offset<schema::Operator>> nodes;
  for (const SubgraphBuilder::NodeData& node : subgraph.nodes()) {
    TWITE_ASSIGN(nodes.emplace_back(), WriteNode(node));
  }
  subgraphs_.push_back(
      CreateSubGraphDirect(builder_, &tensors, &subgraph.inputs(), &subgraph.outputs(), &nodes));
  return absl::OkStatus();
}

void ModelWriter::AddSignature(const ModelBuilder::Signature& signature) {
  const auto write = [&](const std::vector<std::pair<std::string, int>>& names) {
    std::vector<Offset<TensorMap>> maps;
    maps.reserve(names.size());
    for (const auto& [name, index] : names) {
      maps.push_back(CreateTensorMapDirect(builder_, name.c_str(), index));
    }
    return maps;
  };
  const std::vector<Offset<TensorMap>> inputs = write(signature.inputs);
  const std::vector<Offset<TensorMap>> outputs = write(signature.outputs);
  signatures_.push_back(CreateSignatureDefDirect(builder_, &inputs, &outputs, signature.key.c_str(),
                                                 signature.subgraph));
}

Bytes ModelWriter::Finish() {
  FinishModelBuffer(builder_,
                    CreateModelDirect(builder_, /*version=*/3, &opcodes_, &subgraphs_, nullptr,
                                      &buffers_, nullptr, nullptr, &signatures_));
  return CopyBytes(builder_.GetBufferPointer(), builder_.GetSize());
}

}  // namespace twite::test
