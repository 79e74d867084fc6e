#include "tests/fuzz/model_mutator.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "twite/model.h"
#include "twite/schema/model_generated.h"

namespace twite::test {
namespace {

// Parses `copy`, which stays valid, and writes each mutation at the same offset in `file`.
class ModelMutator {
 public:
  ModelMutator(absl::Span<uint8_t> file, const std::vector<uint8_t>& copy, const Model& model,
               RandomGenerator& random)
      : file_(file),
        copy_(copy.data()),
        root_(*schema::GetModel(copy_)),
        random_(random),
        subgraph_index_(random.UniformInt(0, std::ssize(model.subgraphs()) - 1)),
        subgraph_(model.subgraphs()[subgraph_index_]) {}

  void MutateOnce() {
    if (subgraph_.tensors.empty() || subgraph_.operators.empty()) return;
    (this->*random_.Pick({&ModelMutator::MutateDimensions, &ModelMutator::MutateDimensions,
                          &ModelMutator::MutateRank, &ModelMutator::MutateTypes,
                          &ModelMutator::MutateQuantization, &ModelMutator::MutateConstant,
                          &ModelMutator::MutateConstant, &ModelMutator::MutateOption,
                          &ModelMutator::MutateOption, &ModelMutator::MutateOperandIndices,
                          &ModelMutator::MutateOperator, &ModelMutator::MutateAnyWord}))();
  }

 private:
  template <typename T>
  void Write(const void* address, T value) {
    const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(copy_);
    if (offset <= file_.size() - sizeof(T)) std::memcpy(&file_[offset], &value, sizeof(T));
  }

  // A field with its default value is absent from the file, and is left unchanged.
  template <typename T>
  void WriteField(const void* table, flatbuffers::voffset_t field, T value) {
    Write(static_cast<const flatbuffers::Table*>(table)->GetAddressOf(field), value);
  }

  template <typename T>
  void WriteElement(const flatbuffers::Vector<T>* vector, T value) {
    if (vector == nullptr || vector->size() == 0) return;
    Write(vector->Data() + (random_.UniformInt(0, vector->size() - 1) * sizeof(T)), value);
  }

  int64_t PickTensorIndex() { return random_.UniformInt(0, std::ssize(subgraph_.tensors) - 1); }
  const schema::Tensor& GetTensor(int64_t index) const {
    return *root_.subgraphs()->Get(subgraph_index_)->tensors()->Get(index);
  }
  const OperatorInfo& PickOperator() {
    return subgraph_.operators[random_.UniformInt(0, std::ssize(subgraph_.operators) - 1)];
  }

  // Shortens the buffer of constant `index` if `shape` and `type` need fewer bytes.
  void ShrinkBuffer(int64_t index, const Shape& shape, DataType type) {
    const absl::Span<const uint8_t> stored = subgraph_.tensors[index].stored;
    if (stored.empty() || !shape.Validate(1).ok()) return;
    const uint64_t size = ((shape.NumElements() * StoredBits(type)) + 7) / 8;
    if (size < stored.size()) Write(stored.data() - sizeof(uint32_t), static_cast<uint32_t>(size));
  }

  // Changes a dimension in one tensor, or in all tensors so that their shapes stay compatible.
  void MutateDimensions() {
    const int64_t chosen = PickTensorIndex();
    if (subgraph_.tensors[chosen].shape.empty()) return;
    const Shape& dimensions = subgraph_.tensors[chosen].shape;
    const int64_t old_size =
        dimensions[static_cast<int>(random_.UniformInt(0, dimensions.rank() - 1))];
    const auto new_value = static_cast<int32_t>(
        random_.Bernoulli(1, 3)
            ? GetBoundaryInteger(random_)
            : random_.Pick<int64_t>(
                  {0, 1, old_size - 1, old_size + 1, 2 * old_size, random_.LogUniformInt(100)}));
    const bool is_single_tensor = random_.Bernoulli(1, 2);
    for (int64_t index = 0; index < std::ssize(subgraph_.tensors); ++index) {
      if (is_single_tensor && index != chosen) continue;
      Shape shape = subgraph_.tensors[index].shape;
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] != old_size || random_.Bernoulli(1, 8)) continue;
        shape[axis] = new_value;
        Write(GetTensor(index).shape()->data() + axis, new_value);
      }
      ShrinkBuffer(index, shape, subgraph_.tensors[index].type);
    }
  }

  void MutateRank() {
    const int64_t index = PickTensorIndex();
    const TensorInfo& tensor = subgraph_.tensors[index];
    const auto rank = static_cast<int>(random_.UniformInt(0, tensor.shape.rank()));
    Write(GetTensor(index).shape(), rank);
    ShrinkBuffer(index, tensor.shape.Slice(0, rank), tensor.type);
  }

  void MutateTypes() {
    const int64_t chosen = PickTensorIndex();
    const auto new_value = static_cast<DataType>(random_.UniformInt(0, kNumDataTypes - 1));
    const bool is_single_tensor = random_.Bernoulli(1, 2);
    for (int64_t index = 0; index < std::ssize(subgraph_.tensors); ++index) {
      const TensorInfo& tensor = subgraph_.tensors[index];
      if (is_single_tensor ? index != chosen : tensor.type != subgraph_.tensors[chosen].type)
        continue;
      WriteField(&GetTensor(index), schema::Tensor::VT_TYPE, static_cast<int8_t>(new_value));
      ShrinkBuffer(index, tensor.shape, new_value);
    }
  }

  void MutateQuantization() {
    const schema::QuantizationParameters* parameters = GetTensor(PickTensorIndex()).quantization();
    if (parameters == nullptr) return;
    if (random_.Bernoulli(1, 2)) {
      WriteElement(parameters->scale(), GetBoundaryFloat(random_));
    } else if (random_.Bernoulli(1, 2)) {
      WriteElement<int64_t>(parameters->zero_point(), GetBoundaryInteger(random_));
    } else if (random_.Bernoulli(1, 2)) {
      WriteField(parameters, schema::QuantizationParameters::VT_QUANTIZED_DIMENSION,
                 GetBoundaryInteger(random_));
    } else {
      const auto count = random_.Pick<uint32_t>({0, 1});
      Write(parameters->scale(), count);
      Write(parameters->zero_point(), count);
    }
  }

  void MutateConstant() {
    const TensorInfo& tensor = subgraph_.tensors[PickTensorIndex()];
    const int64_t word_count = std::ssize(tensor.stored) / 4;
    if (word_count == 0) return;
    const int64_t word = random_.UniformInt(0, word_count - 1);
    if (tensor.type == DataType::kFloat32) {
      Write(&tensor.stored[4 * word], GetBoundaryFloat(random_));
    } else if (tensor.type == DataType::kInt64) {
      Write(&tensor.stored[word / 2 * 8],
            random_.Pick<int64_t>({INT64_MIN, INT64_MAX, int64_t{1} << 32,
                                   GetBoundaryInteger(random_), GetBoundaryInteger(random_)}));
    } else {
      Write(&tensor.stored[4 * word], GetBoundaryInteger(random_));
    }
  }

  // Returns the options table of `op`, or null if the verifier has not checked one.
  static const flatbuffers::Table* GetBuiltinOptions(const schema::Operator& op) {
    const auto is_known = [](int type, int last) { return type > 0 && type <= last; };
    return static_cast<const flatbuffers::Table*>(
        is_known(op.builtin_options_type(), schema::BuiltinOptions_MAX) ? op.builtin_options()
        : is_known(op.builtin_options_2_type(), schema::BuiltinOptions2_MAX)
            ? op.builtin_options_2()
            : nullptr);
  }

  void MutateOption() {
    const schema::Operator& op = *PickOperator().source;
    const flatbuffers::Table* table = GetBuiltinOptions(op);
    if (table == nullptr) {
      WriteElement(op.custom_options(), static_cast<uint8_t>(GetBoundaryInteger(random_)));
      return;
    }
    const int field_count =
        (flatbuffers::ReadScalar<flatbuffers::voffset_t>(table->GetVTable()) / 2) - 2;
    if (field_count <= 0) return;
    const uint8_t* address = table->GetAddressOf(
        flatbuffers::FieldIndexToOffset(random_.UniformInt(0, field_count - 1)));
    if (reinterpret_cast<uintptr_t>(address) % 4 != 0 || random_.Bernoulli(1, 4)) {
      Write(address, static_cast<int8_t>(random_.UniformInt(-1, 6)));
    } else if (random_.Bernoulli(1, 4)) {
      Write(address, GetBoundaryFloat(random_));
    } else {
      Write(address, GetBoundaryInteger(random_));
    }
  }

  void MutateOperandIndices() {
    const OperatorInfo& op = PickOperator();
    const absl::Span<const int32_t> list =
        random_.Pick({op.inputs, op.inputs, op.outputs, subgraph_.inputs, subgraph_.outputs});
    if (list.empty()) return;
    if (random_.Bernoulli(1, 5)) {
      Write(list.data() - 1, static_cast<uint32_t>(list.size() - 1));
    } else {
      Write(&list[random_.UniformInt(0, std::ssize(list) - 1)],
            static_cast<int32_t>(random_.Bernoulli(1, 4) ? -1 : PickTensorIndex()));
    }
  }

  void MutateOperator() {
    const schema::OperatorCode* code =
        root_.operator_codes()->Get(PickOperator().source->opcode_index());
    const auto new_value = static_cast<int32_t>(random_.UniformInt(0, schema::BuiltinOperator_MAX));
    WriteField(code, schema::OperatorCode::VT_BUILTIN_CODE, new_value);
    WriteField(code, schema::OperatorCode::VT_DEPRECATED_BUILTIN_CODE,
               static_cast<int8_t>(std::min(new_value, INT8_MAX)));
  }

  void MutateAnyWord() {
    Write(copy_ + (4 * random_.UniformInt(0, std::ssize(file_) / 4)), GetBoundaryInteger(random_));
  }

  absl::Span<uint8_t> file_;
  const uint8_t* copy_;
  const schema::Model& root_;
  RandomGenerator& random_;
  int64_t subgraph_index_;
  const SubgraphInfo& subgraph_;
};

}  // namespace

int32_t GetBoundaryInteger(RandomGenerator& random) {
  if (random.Bernoulli(1, 2)) return static_cast<int32_t>(random.UniformInt(-3, 9));
  return random.Pick({INT32_MIN, INT32_MIN + 1, -65536, -129, -128, 17, 64, 127, 128, 255, 256,
                      1000, 32767, 65536, 1 << 20, 1 << 30, INT32_MAX - 1, INT32_MAX});
}

float GetBoundaryFloat(RandomGenerator& random) {
  using Limits = std::numeric_limits<float>;
  return random.Pick({Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), Limits::max(),
                      Limits::min(), Limits::denorm_min(), 0.0F, -1.0F, 1.0F, 1e-20F, 1e-10F, 1e-5F,
                      300.0F, 3e9F, -3e9F, 1e20F});
}

bool MutateModel(absl::Span<uint8_t> file, RandomGenerator& random) {
  const std::vector<uint8_t> copy(file.begin(), file.end());
  const auto model = Model::FromBuffer(copy);
  if (!model.ok()) return false;
  ModelMutator mutator(file, copy, **model, random);
  for (int64_t i = random.LogUniformInt(4); i > 0; --i) mutator.MutateOnce();
  return true;
}

}  // namespace twite::test
