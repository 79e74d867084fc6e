#include "twite/tensor_buffer.h"

#include <cstdint>
#include <string_view>
#include <utility>

namespace twite {
namespace {

absl::StatusOr<Tensor> CloneTensor(const Tensor& source) {
  Tensor copy(source.type(), source.quantization());
  TWITE_TRY(copy.CopyFrom(source));
  return copy;
}

absl::Status CheckType(DataType type) {
  TWITE_REQUIRE(type != DataType::kResource && type != DataType::kVariant,
                "a buffer holds numbers, bools or strings, not ", type);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TensorBuffer> TensorBuffer::Create(const Shape& shape, DataType type) {
  TWITE_TRY(CheckType(type));
  TWITE_ASSIGN(Tensor tensor, Tensor::Zeros(type, shape));
  return TensorBuffer(std::move(tensor));
}

absl::StatusOr<TensorBuffer> TensorBuffer::FromTensor(const Tensor& tensor) {
  TWITE_TRY(CheckType(tensor.type()));
  TWITE_ASSIGN(Tensor copy, CloneTensor(tensor));
  return TensorBuffer(std::move(copy));
}

absl::StatusOr<int64_t> TensorBuffer::GetFlatIndex(const Shape& index) const {
  TWITE_REQUIRE(index.rank() == tensor_.rank(), "index ", index, " should have an entry for each ",
                "axis of shape ", shape());
  int64_t flat_index = 0;
  for (int axis = 0; axis < index.rank(); ++axis) {
    if (index[axis] < 0 || index[axis] >= tensor_.dim(axis)) {
      return Error(absl::StatusCode::kOutOfRange, "index ", index, " is out of range for shape ",
                   shape());
    }
    flat_index = (flat_index * tensor_.dim(axis)) + index[axis];
  }
  return flat_index;
}

absl::Status TensorBuffer::Set(const Scalar& value, const Shape& index) {
  TWITE_ASSIGN(const int64_t flat_index, GetFlatIndex(index));
  TWITE_TRY(value.Store(type(), tensor_.data(), flat_index));
  if (type() == DataType::kString) {
    std::string_view& string = tensor_.data<std::string_view>()[flat_index];
    string = strings_[flat_index].assign(string);
  }
  return absl::OkStatus();
}

absl::StatusOr<Scalar> TensorBuffer::Get(const Shape& index) const {
  TWITE_ASSIGN(const int64_t flat_index, GetFlatIndex(index));
  return Scalar::Load(type(), tensor_.data(), flat_index);
}

absl::StatusOr<Tensor> TensorBuffer::ToTensor() const { return CloneTensor(tensor_); }

absl::Status TensorBuffer::Feed(Runner& runner, int input_index) const {
  // Check the type first, so that an error does not change the shape of the input.
  if (input_index >= 0 && input_index < std::ssize(runner.inputs())) {
    const Tensor& input = *runner.inputs()[input_index];
    TWITE_REQUIRE(input.type() == type(), "input '", runner.input_names()[input_index], "' is ",
                  input, ", but the buffer is ", tensor_);
  }
  TWITE_TRY(runner.ResizeInput(input_index, shape()));
  return runner.inputs()[input_index]->CopyFrom(tensor_);
}

}  // namespace twite
