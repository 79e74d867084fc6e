// Tensor literals for tests, such as F32({2, 2}, {1, 2, 3, 4}).Const().
#ifndef TWITE_TEST_TENSOR_H_
#define TWITE_TEST_TENSOR_H_

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "twite/scalar.h"
#include "twite/tensor.h"

namespace twite::test {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInf = std::numeric_limits<double>::infinity();

// A list of elements, given as a braced list of literals of any types or as a vector.
class Values {
 public:
  Values();
  Values(std::initializer_list<Scalar> values);
  template <typename T>
  Values(const std::vector<T>& values)  // NOLINT(google-explicit-constructor)
      : scalars_(values.begin(), values.end()) {}
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values();

  const std::vector<Scalar>& scalars() const { return scalars_; }

 private:
  std::vector<Scalar> scalars_;
};

// Describes an operand or an expected output. Each modifier returns a modified copy. If the values
// are omitted, an input or a constant gets random values, a variable starts at zero, and an output
// is checked only for its type and shape.
class TestTensor {
 public:
  enum class Role : uint8_t { kInput, kConstant, kVariable, kNull };

  // The values are cast to `type`.
  explicit TestTensor(DataType type, Shape shape = {}, const Values& values = {});
  TestTensor(const TestTensor& other);
  TestTensor& operator=(const TestTensor& other);
  ~TestTensor();

  TestTensor Const(bool is_constant = true) const;
  TestTensor Variable() const;
  TestTensor Named(std::string name) const;
  TestTensor Reshaped(const Shape& shape) const;
  // Sets the shape signature, in which -1 marks a resizable dimension.
  TestTensor WithSignature(const Shape& shape_signature) const;

  // Casts the values to `type`.
  TestTensor As(DataType type) const;
  TestTensor Filled(Scalar value) const;
  // Sets the range of random values. The default is [-1, 1] for floating-point types, the full
  // range for integers of up to 16 bits, and [-100, 100] or [0, 100] for wider integers.
  TestTensor Between(double min, double max) const;

  // These set the quantization parameters and leave the elements unchanged.
  TestTensor Quantized(float scale, int32_t zero_point = 0) const;
  TestTensor Quantized(const Quantization& quantization) const;
  // These treat the elements as float values and quantize them to `type`.
  TestTensor QuantizedTo(DataType type, float scale, int32_t zero_point = 0) const;
  TestTensor QuantizedTo(DataType type, const Quantization& quantization) const;

  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  const Shape& shape_signature() const { return shape_signature_; }
  const std::shared_ptr<const Quantization>& quantization() const { return quantization_; }
  const std::string& name() const { return name_; }
  Role role() const { return role_; }
  bool has_values() const { return values_ != nullptr; }

  // Returns a tensor with the explicit values, or with random values generated from `seed`.
  absl::StatusOr<Tensor> ToTensor(uint64_t seed = 0) const;

 private:
  friend TestTensor Null();

  void SetValues(const std::vector<Scalar>& scalars);

  DataType type_;
  Role role_ = Role::kInput;
  Shape shape_;
  Shape shape_signature_;
  std::shared_ptr<const Quantization> quantization_;
  // This tensor has rank 1, so that ToTensor() can report a count that does not match the shape.
  std::shared_ptr<const Tensor> values_;
  std::optional<std::pair<double, double>> range_;
  std::string name_;
};

// Returns an omitted optional input.
TestTensor Null();

// These construct a TestTensor of a common type.
TestTensor F32(const Shape& shape = {}, const Values& values = {});
TestTensor F16(const Shape& shape = {}, const Values& values = {});
TestTensor F64(const Shape& shape = {}, const Values& values = {});
TestTensor I8(const Shape& shape = {}, const Values& values = {});
TestTensor I16(const Shape& shape = {}, const Values& values = {});
TestTensor I32(const Shape& shape = {}, const Values& values = {});
TestTensor I64(const Shape& shape = {}, const Values& values = {});
TestTensor U8(const Shape& shape = {}, const Values& values = {});
TestTensor C64(const Shape& shape = {}, const Values& values = {});
TestTensor Bool(const Shape& shape = {}, const Values& values = {});
TestTensor Str(const Shape& shape = {}, const Values& values = {});

// Returns the members of `types`, for a test that iterates over types.
std::vector<DataType> TypesIn(TypeSet types);

}  // namespace twite::test

#endif  // TWITE_TEST_TENSOR_H_
