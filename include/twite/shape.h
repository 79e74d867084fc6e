#ifndef TWITE_SHAPE_H_
#define TWITE_SHAPE_H_

#include <cstdint>
#include <initializer_list>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"

namespace twite {

inline constexpr int kMaxRank = 16;
inline constexpr int64_t kMaxDimension = INT32_MAX;
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 34;

// One integer for each axis: the dimensions of a tensor, its strides, or a multi-dimensional index.
// Entries are 64-bit so that arithmetic on dimensions, which are 32-bit, cannot overflow.
class Shape {
 public:
  using value_type = int64_t;
  using const_iterator = const int64_t*;

  Shape();
  Shape(std::initializer_list<int64_t> dimensions);
  template <typename Iterator>
  requires(!std::is_integral_v<Iterator>) Shape(Iterator first, Iterator last) : Shape() {
    for (; first != last; ++first) push_back(*first);
  }
  Shape(const Shape& other);
  Shape(Shape&& other) noexcept;
  Shape& operator=(const Shape& other);
  Shape& operator=(Shape&& other) noexcept;
  ~Shape();

  static Shape Filled(int rank, int64_t value);

  int rank() const { return static_cast<int>(dimensions_.size()); }
  bool empty() const { return dimensions_.empty(); }
  int64_t operator[](int axis) const { return dimensions_.data()[axis]; }
  int64_t& operator[](int axis) { return dimensions_.data()[axis]; }
  int64_t back() const { return (*this)[rank() - 1]; }
  int64_t& back() { return (*this)[rank() - 1]; }
  const int64_t* begin() const { return dimensions_.data(); }
  const int64_t* end() const { return begin() + rank(); }
  int64_t* begin() { return dimensions_.data(); }
  int64_t* end() { return begin() + rank(); }

  void push_back(int64_t dimension);
  void Append(const Shape& other);
  void Insert(int axis, int64_t dimension);
  void Erase(int axis);

  // Returns the dimensions of the axes in [first, last).
  Shape Slice(int first, int last) const { return {begin() + first, begin() + last}; }

  // Returns the product of the dimensions in [first, last). It saturates at INT64_MAX.
  int64_t Product(int first, int last) const;
  int64_t NumElements() const { return Product(0, rank()); }

  // Returns the row-major stride of each axis, in elements.
  Shape Strides() const;

  // Fails if a dimension is negative, or if a tensor of this shape and `element_size` exceeds the
  // limits above.
  absl::Status Validate(size_t element_size) const;

  // Returns text such as "[1,224,224,3]".
  std::string ToString() const;

  bool operator==(const Shape& other) const;

  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Shape& shape) {
    sink.Append(shape.ToString());
  }

 private:
  absl::InlinedVector<int64_t, 8> dimensions_;
};

}  // namespace twite

#endif  // TWITE_SHAPE_H_
