// A tensor with checked access to individual elements.
//
//   TWITE_ASSIGN(TensorBuffer buffer, TensorBuffer::Create({2, 3}, DataType::kInt32));
//   TWITE_TRY(buffer.Set(1.3, {0, 2}));  // Stores 1.
//   TWITE_TRY(buffer.Feed(interpreter, 0));
#ifndef TWITE_TENSOR_BUFFER_H_
#define TWITE_TENSOR_BUFFER_H_

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>

#include "absl/types/span.h"
#include "twite/interpreter.h"
#include "twite/scalar.h"
#include "twite/tensor.h"

namespace twite {

// Elements are never dequantized, so a buffer of a quantized tensor holds its integers.
class TensorBuffer {
 public:
  // Numbers are initialized to zero, and strings to empty.
  static absl::StatusOr<TensorBuffer> Create(const Shape& shape,
                                             DataType type = DataType::kFloat32);

  // Copies `tensor`, which must have a value, such as an interpreter's output.
  static absl::StatusOr<TensorBuffer> FromTensor(const Tensor& tensor);

  DataType type() const { return tensor_.type(); }
  const Shape& shape() const { return tensor_.shape(); }
  int64_t size() const { return tensor_.size(); }

  // Casts `value` as Scalar::Store does. `index` has an entry for each axis.
  absl::Status Set(const Scalar& value, const Shape& index);

  // A string is returned as a view, which is valid until that element is set again.
  absl::StatusOr<Scalar> Get(const Shape& index) const;
  template <typename T>
  absl::StatusOr<T> Get(const Shape& index) const {
    TWITE_ASSIGN(const Scalar value, Get(index));
    return value.To<T>();
  }

  // Returns a flat view in row-major order. It fails if the elements are not of type T.
  template <typename T>
  absl::StatusOr<absl::Span<const T>> Values() const {
    return tensor_.Read<T>();
  }
  // Strings are changed only through Set, which copies their characters.
  template <typename T>
  requires(kDataTypeOf<T> != DataType::kString) absl::StatusOr<absl::Span<T>> MutableValues() {
    TWITE_TRY(Values<T>().status());
    return tensor_.values<T>();
  }

  // The underlying tensor, which reflects later changes to the buffer.
  const Tensor& tensor() const { return tensor_; }
  // Returns a copy that later changes to the buffer do not affect.
  absl::StatusOr<Tensor> ToTensor() const;

  // Resizes input `input_index` of `runner` to the buffer's shape, and copies the values into it.
  absl::Status Feed(Runner& runner, int input_index) const;

 private:
  explicit TensorBuffer(Tensor tensor) : tensor_(std::move(tensor)) {}

  absl::StatusOr<int64_t> GetFlatIndex(const Shape& index) const;

  Tensor tensor_;
  // The characters of the strings that have been set, by flat index. Their addresses are stable.
  std::unordered_map<int64_t, std::string> strings_;
};

}  // namespace twite

#endif  // TWITE_TENSOR_BUFFER_H_
