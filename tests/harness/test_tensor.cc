#include "twite/test_tensor.h"

#include <cmath>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "kernels/common/float_view.h"
#include "tests/harness/or_die.h"

namespace twite::test {
namespace {

constexpr TypeSet kFractionalTypes = kFloatTypes | kFloat8Types | kComplexTypes;

std::pair<double, double> GetDefaultRange(DataType type) {
  constexpr double kWideLimit = 100;
  if (kFractionalTypes.contains(type)) return {-1, 1};
  if (type == DataType::kBool) return {0, 1};
  if (StoredBits(type) <= 16) return GetIntegerRange(type);
  return {kSignedTypes.contains(type) ? -kWideLimit : 0, kWideLimit};
}

absl::Status Randomize(Tensor& tensor, std::pair<double, double> range, uint64_t seed) {
  std::mt19937_64 engine(seed);
  const bool is_fractional = kFractionalTypes.contains(tensor.type());
  const double width = range.second - range.first + (is_fractional ? 0 : 1);
  // The standard distributions are not used, because their output differs between libraries.
  const auto generate_value = [&] {
    const double value = range.first + (width * static_cast<double>(engine() >> 11) * 0x1p-53);
    return is_fractional ? value : std::floor(value);
  };
  std::vector<std::string> strings(tensor.type() == DataType::kString ? tensor.size() : 0);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double real = generate_value();
    const Scalar value = strings.empty() ? Scalar(real, is_fractional ? generate_value() : 0)
                                         : strings[i] = absl::StrCat(real);
    TWITE_TRY(value.Store(tensor.type(), tensor.data(), i));
  }
  return tensor.CopyStringData();
}

std::vector<Scalar> ToScalars(const Tensor& tensor) {
  std::vector<Scalar> scalars;
  scalars.reserve(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    scalars.push_back(Scalar::Load(tensor.type(), tensor.data(), i));
  }
  return scalars;
}

}  // namespace

// These are out of line to save compile time, since a test file calls them thousands of times.
Values::Values() = default;
Values::Values(std::initializer_list<Scalar> values) : scalars_(values) {}
Values::~Values() = default;
TestTensor::TestTensor(const TestTensor& other) = default;
TestTensor& TestTensor::operator=(const TestTensor& other) = default;
TestTensor::~TestTensor() = default;

TestTensor::TestTensor(DataType type, Shape shape, const Values& values)
    : type_(type), shape_(std::move(shape)) {
  SetValues(values.scalars());
}

void TestTensor::SetValues(const std::vector<Scalar>& scalars) {
  if (scalars.empty()) return;
  Tensor flat = OrDie(Tensor::Zeros(type_, {std::ssize(scalars)}));
  for (int64_t i = 0; i < flat.size(); ++i) OrDie(scalars[i].Store(type_, flat.data(), i));
  OrDie(flat.CopyStringData());
  values_ = std::make_shared<Tensor>(std::move(flat));
}

TestTensor TestTensor::Const(bool is_constant) const {
  TestTensor copy = *this;
  copy.role_ = is_constant ? Role::kConstant : Role::kInput;
  return copy;
}

TestTensor TestTensor::Variable() const {
  TestTensor copy = *this;
  copy.role_ = Role::kVariable;
  return copy;
}

TestTensor TestTensor::Named(std::string name) const {
  TestTensor copy = *this;
  copy.name_ = std::move(name);
  return copy;
}

TestTensor TestTensor::Reshaped(const Shape& shape) const {
  TestTensor copy = *this;
  copy.shape_ = shape;
  return copy;
}

TestTensor TestTensor::WithSignature(const Shape& shape_signature) const {
  TestTensor copy = *this;
  copy.shape_signature_ = shape_signature;
  return copy;
}

TestTensor TestTensor::As(DataType type) const {
  TestTensor copy = *this;
  copy.type_ = type;
  if (has_values()) copy.SetValues(ToScalars(*values_));
  return copy;
}

TestTensor TestTensor::Filled(Scalar value) const {
  TestTensor copy = *this;
  copy.SetValues(std::vector<Scalar>(shape_.NumElements(), value));
  return copy;
}

TestTensor TestTensor::Between(double min, double max) const {
  TestTensor copy = *this;
  copy.range_ = {min, max};
  return copy;
}

TestTensor TestTensor::Quantized(float scale, int32_t zero_point) const {
  return Quantized({.scales = {scale}, .zero_points = {zero_point}});
}

TestTensor TestTensor::Quantized(const Quantization& quantization) const {
  TestTensor copy = *this;
  copy.quantization_ = std::make_shared<Quantization>(quantization);
  return copy;
}

TestTensor TestTensor::QuantizedTo(DataType type, float scale, int32_t zero_point) const {
  return QuantizedTo(type, {.scales = {scale}, .zero_points = {zero_point}});
}

TestTensor TestTensor::QuantizedTo(DataType type, const Quantization& quantization) const {
  TestTensor copy = As(type).Quantized(quantization);
  if (!has_values()) return copy;
  const Tensor float_values = OrDie(As(DataType::kFloat32).ToTensor());
  Tensor quantized = OrDie(copy.ToTensor());
  QuantizeFromFloat(float_values.values<float>(), quantized, 0);
  copy.SetValues(ToScalars(quantized));
  return copy;
}

absl::StatusOr<Tensor> TestTensor::ToTensor(uint64_t seed) const {
  Tensor tensor(type_, quantization_);
  TWITE_TRY(tensor.SetShape(shape_));
  TWITE_TRY(tensor.Allocate());
  if (!has_values()) {
    TWITE_TRY(Randomize(tensor, range_.value_or(GetDefaultRange(type_)), seed));
    return tensor;
  }
  TWITE_REQUIRE(values_->size() == tensor.size(), "the test gives ", values_->size(),
                " values for ", tensor);
  TWITE_TRY(tensor.WriteElements(type_, values_->data(), values_->size()));
  return tensor;
}

TestTensor Null() {
  TestTensor tensor(DataType::kFloat32);
  tensor.role_ = TestTensor::Role::kNull;
  return tensor;
}

TestTensor F32(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kFloat32, shape, values);
}
TestTensor F16(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kFloat16, shape, values);
}
TestTensor F64(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kFloat64, shape, values);
}
TestTensor I8(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kInt8, shape, values);
}
TestTensor I16(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kInt16, shape, values);
}
TestTensor I32(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kInt32, shape, values);
}
TestTensor I64(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kInt64, shape, values);
}
TestTensor U8(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kUInt8, shape, values);
}
TestTensor C64(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kComplex64, shape, values);
}
TestTensor Bool(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kBool, shape, values);
}
TestTensor Str(const Shape& shape, const Values& values) {
  return TestTensor(DataType::kString, shape, values);
}

std::vector<DataType> TypesIn(TypeSet types) {
  std::vector<DataType> members;
  for (int i = 0; i < kNumDataTypes; ++i) {
    if (types.contains(static_cast<DataType>(i))) members.push_back(static_cast<DataType>(i));
  }
  return members;
}

}  // namespace twite::test
