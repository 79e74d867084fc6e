#include "twite/tensor.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"

namespace twite {

Tensor::Tensor() = default;
Tensor::Tensor(Tensor&& other) noexcept = default;
Tensor& Tensor::operator=(Tensor&& other) noexcept = default;
Tensor::~Tensor() = default;

Tensor::Tensor(DataType type, std::shared_ptr<const Quantization> quantization,
               std::string_view name)
    : type_(type),
      element_size_(static_cast<uint8_t>(ElementSize(type))),
      quantization_(std::move(quantization)),
      name_(name) {}

absl::StatusOr<Tensor> Tensor::Zeros(DataType type, const Shape& shape) {
  Tensor tensor(type);
  TWITE_TRY(tensor.SetShape(shape));
  TWITE_TRY(tensor.Allocate());
  return tensor;
}

absl::Status Tensor::CheckElementType(DataType type) const {
  TWITE_REQUIRE(type == type_ || type == StorageType(type_), "tensor '", name_, "' is ", *this,
                ", not ", type);
  return absl::OkStatus();
}

absl::Status Tensor::CheckReadable(DataType type) const {
  TWITE_TRY(CheckElementType(type));
  if (data_ != nullptr) return absl::OkStatus();
  return Error(absl::StatusCode::kFailedPrecondition, "tensor '", name_, "' has no value yet");
}

absl::Status Tensor::WriteElements(DataType type, const void* elements, size_t count) {
  TWITE_TRY(CheckElementType(type));
  TWITE_REQUIRE(!is_constant(), "tensor '", name_, "' is a constant");
  TWITE_REQUIRE(count == static_cast<size_t>(size_), "tensor '", name_, "' is ", *this,
                " and requires ", size_, " values, not ", count);
  TWITE_TRY(Allocate());
  if (count > 0) std::memmove(data_, elements, byte_size());
  return CopyStringData();
}

absl::Status Tensor::CopyFrom(const Tensor& source) {
  TWITE_TRY(source.CheckReadable(source.type_));
  if (shape_ != source.shape_) TWITE_TRY(SetShape(source.shape_));
  return WriteElements(source.type_, source.data_, source.size_);
}

absl::Status Tensor::SetShape(const Shape& shape) {
  TWITE_TRY(shape.Validate(element_size_));
  if (is_quantized() && !quantization_->per_tensor()) {
    const Quantization& q = *quantization_;
    const auto scale_count = static_cast<int64_t>(q.scales.size());
    const bool matches_shape = q.block_size > 0
                                   ? shape.NumElements() == scale_count * q.block_size
                                   : q.axis < shape.rank() && shape[q.axis] == scale_count;
    TWITE_REQUIRE(matches_shape, "the ", scale_count, " scales of tensor '", name_,
                  "' do not match shape ", shape,
                  q.block_size > 0 ? " in blocks of " : " along axis ",
                  q.block_size > 0 ? q.block_size : q.axis);
  }
  shape_ = shape;
  size_ = shape_.NumElements();
  data_ = nullptr;
  return absl::OkStatus();
}

absl::Status Tensor::Allocate() {
  if (data_ != nullptr) return absl::OkStatus();
  TWITE_TRY(memory_.Reserve(byte_size()));
  data_ = memory_.data();
  if (type_ == DataType::kString) std::fill_n(data<std::string_view>(), size_, std::string_view());
  return absl::OkStatus();
}

absl::Status Tensor::CopyStringData() {
  if (type_ != DataType::kString || data_ == nullptr) return absl::OkStatus();
  const absl::Span<std::string_view> strings = values<std::string_view>();
  size_t total = 0;
  for (const std::string_view string : strings) total += string.size();
  absl::Status status = total <= kMaxTensorBytes
                            ? spare_characters_.Reserve(total)
                            : Invalid(total, " bytes of strings are above the limit of ",
                                      kMaxTensorBytes >> 30, " GiB for a tensor");
  if (!status.ok()) {
    std::fill(strings.begin(), strings.end(), std::string_view());
    return status;
  }
  char* next = spare_characters_.data<char>();
  for (std::string_view& string : strings) {
    string = {next, string.copy(next, string.size())};
    next += string.size();
  }
  std::swap(characters_, spare_characters_);
  return absl::OkStatus();
}

std::string Tensor::ToString() const { return absl::StrCat(type_, shape_); }

bool HasSameTypeAndQuantization(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type() || a.is_quantized() != b.is_quantized()) return false;
  return a.quantization() == b.quantization() || *a.quantization() == *b.quantization();
}

}  // namespace twite
