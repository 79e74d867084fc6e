#ifndef TWITE_TENSOR_H_
#define TWITE_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "twite/data_type.h"
#include "twite/memory.h"
#include "twite/shape.h"
#include "twite/status.h"

namespace twite {

// Affine quantization parameters: real_value = scale * (quantized_value - zero_point).
struct Quantization {
  // Whether one scale and one integer zero point describe every element.
  bool per_tensor() const { return scales.size() == 1 && zero_point_fractions.empty(); }
  float scale(size_t index = 0) const { return scales[scales.size() == 1 ? 0 : index]; }
  int32_t zero_point(size_t index = 0) const {
    return zero_points[zero_points.size() == 1 ? 0 : index];
  }
  float zero_point_fraction(size_t index = 0) const {
    if (zero_point_fractions.empty()) return 0;
    return zero_point_fractions[zero_point_fractions.size() == 1 ? 0 : index];
  }
  bool operator==(const Quantization&) const = default;

  // There is one scale for the tensor, for each index along `axis`, or for each block.
  std::vector<float> scales;
  // There is one zero point for each scale, or a single one if they are all equal.
  std::vector<int32_t> zero_points = {0};
  int axis = 0;
  // If this is positive, each block of this many consecutive elements has a scale, and `axis` is
  // unused.
  int block_size = 0;
  // Fractional parts that are added to `zero_points`, for blockwise quantization only. There is one
  // for each scale, a single one if they are all equal, or none if all zero points are integers.
  std::vector<float> zero_point_fractions = {};
};

// A multi-dimensional array in row-major order, which owns its memory or refers to external memory.
class Tensor {
 public:
  // The source of the value of a tensor in a graph.
  enum class Role : uint8_t {
    kComputed,  // A node produces it.
    kInput,     // The caller writes it.
    kConstant,  // The model stores it.
    kVariable,  // It persists from the previous run, as the state of a recurrent operator.
  };

  Tensor();
  // Creates a scalar without memory. `name` must outlive the tensor.
  explicit Tensor(DataType type, std::shared_ptr<const Quantization> quantization = nullptr,
                  std::string_view name = {});
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  static absl::StatusOr<Tensor> Zeros(DataType type, const Shape& shape);

  std::string_view name() const { return name_; }
  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  // A negative axis counts from the end.
  int64_t dim(int axis) const { return shape_[axis < 0 ? axis + rank() : axis]; }
  int64_t size() const { return size_; }
  size_t element_size() const { return element_size_; }
  size_t byte_size() const { return static_cast<size_t>(size_) * element_size_; }

  bool is_quantized() const { return quantization_ != nullptr; }
  // The pointer is null unless the tensor is quantized.
  const std::shared_ptr<const Quantization>& quantization() const { return quantization_; }
  // These return the parameters of the first channel, or 1 and 0 if the tensor is not quantized.
  float scale() const { return is_quantized() ? quantization_->scale() : 1.0F; }
  int32_t zero_point() const { return is_quantized() ? quantization_->zero_point() : 0; }

  // The tensor's index in its graph, or -1 if it belongs to no graph.
  int index() const { return index_; }
  Role role() const { return role_; }
  bool is_constant() const { return role_ == Role::kConstant; }
  // Whether the shape is known only while the graph runs.
  bool is_dynamic() const { return dynamic_; }

  // These do not check T against type(). The pointer is null until the tensor has memory.
  template <typename T = std::byte>
  const T* data() const {
    return static_cast<const T*>(data_);
  }
  template <typename T = std::byte>
  T* data() {
    return static_cast<T*>(data_);
  }
  template <typename T>
  absl::Span<const T> values() const {
    return {data<T>(), static_cast<size_t>(size_)};
  }
  template <typename T>
  absl::Span<T> values() {
    return {data<T>(), static_cast<size_t>(size_)};
  }

  // Returns the elements. It fails if they are not of type T or have not been computed.
  template <typename T>
  absl::StatusOr<absl::Span<const T>> Read() const {
    TWITE_TRY(CheckReadable(kDataTypeOf<T>));
    return values<T>();
  }

  // Copies `values`, which has one entry for each element. Strings are given as std::string_view.
  template <typename T>
  absl::Status Write(absl::Span<const T> values) {
    return WriteElements(kDataTypeOf<T>, values.data(), values.size());
  }
  absl::Status WriteElements(DataType type, const void* elements, size_t count);

  // Copies the shape and the elements of `source`, which must have the same type.
  absl::Status CopyFrom(const Tensor& source);

  // Changes the shape, and leaves the tensor without memory until Allocate or SetExternalData.
  absl::Status SetShape(const Shape& shape);

  // Allocates owned memory if data() is null. An earlier allocation is reused if it is large
  // enough.
  absl::Status Allocate();

  // Makes the tensor refer to `data`, which must outlive its use and be followed by
  // Memory::kPadding readable bytes.
  void SetExternalData(const void* data) { data_ = const_cast<void*>(data); }

  // For a string tensor, copies the characters that its elements refer to into owned memory.
  absl::Status CopyStringData();

  // Returns text such as "float32[1,1000]".
  std::string ToString() const;

  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Tensor& tensor) {
    sink.Append(tensor.ToString());
  }

 private:
  friend class Graph;
  friend class Node;

  absl::Status CheckElementType(DataType type) const;
  absl::Status CheckReadable(DataType type) const;

  void* data_ = nullptr;
  int64_t size_ = 1;
  DataType type_ = DataType::kFloat32;
  uint8_t element_size_ = sizeof(float);
  Role role_ = Role::kComputed;
  bool dynamic_ = false;
  int index_ = -1;
  Shape shape_;
  std::shared_ptr<const Quantization> quantization_;
  std::string_view name_;
  Memory memory_;
  // Elements may refer to `characters_` while they are copied, so the characters are
  // double-buffered.
  Memory characters_;
  Memory spare_characters_;
};

// Returns whether equal element values represent equal real values in `a` and `b`.
bool HasSameTypeAndQuantization(const Tensor& a, const Tensor& b);

// Fills `tensor`, which must have memory, from `bytes` in the format of a .tflite buffer: sub-byte
// elements are bit-packed, and strings follow an offset table. String elements are views of
// `bytes`. For other types, `bytes` must contain every element.
absl::Status DecodeStoredBytes(absl::Span<const uint8_t> bytes, Tensor& tensor);

}  // namespace twite

#endif  // TWITE_TENSOR_H_
