#include "twite/shape.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "twite/status.h"

namespace twite {
namespace {

int64_t SaturatingProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

}  // namespace

// Every operator uses these members, so they are not inline, which reduces code size.
Shape::Shape() = default;
Shape::Shape(std::initializer_list<int64_t> dimensions) : dimensions_(dimensions) {}
Shape::Shape(const Shape& other) = default;
Shape::Shape(Shape&& other) noexcept = default;
Shape& Shape::operator=(const Shape& other) = default;
Shape& Shape::operator=(Shape&& other) noexcept = default;
Shape::~Shape() = default;

Shape Shape::Filled(int rank, int64_t value) {
  Shape shape;
  shape.dimensions_.assign(rank, value);
  return shape;
}

void Shape::push_back(int64_t dimension) { dimensions_.push_back(dimension); }

void Shape::Append(const Shape& other) {
  for (int axis = 0, count = other.rank(); axis < count; ++axis) push_back(other[axis]);
}

void Shape::Insert(int axis, int64_t dimension) {
  dimensions_.insert(dimensions_.begin() + axis, dimension);
}

void Shape::Erase(int axis) { dimensions_.erase(dimensions_.begin() + axis); }

int64_t Shape::Product(int first, int last) const {
  int64_t product = 1;
  for (int axis = first; axis < last; ++axis) product = SaturatingProduct(product, (*this)[axis]);
  return product;
}

Shape Shape::Strides() const {
  Shape strides = *this;
  int64_t stride = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride = SaturatingProduct(stride, (*this)[axis]);
  }
  return strides;
}

absl::Status Shape::Validate(size_t element_size) const {
  TWITE_REQUIRE(rank() <= kMaxRank, "rank ", rank(), " is above the limit of ", kMaxRank);
  // The limit applies to empty tensors too, so that their strides cannot overflow.
  auto bytes = static_cast<int64_t>(element_size);
  for (const int64_t dimension : *this) {
    TWITE_REQUIRE(dimension >= 0, "shape ", *this, " has a negative dimension");
    TWITE_REQUIRE(dimension <= kMaxDimension, "shape ", *this,
                  " has a dimension above the limit of ", kMaxDimension);
    bytes = SaturatingProduct(bytes, std::max<int64_t>(dimension, 1));
  }
  TWITE_REQUIRE(bytes <= kMaxTensorBytes, "shape ", *this, " is above the limit of ",
                kMaxTensorBytes >> 30, " GiB for a tensor");
  return absl::OkStatus();
}

std::string Shape::ToString() const {
  return absl::StrCat("[", absl::StrJoin(dimensions_, ","), "]");
}

bool Shape::operator==(const Shape& other) const { return dimensions_ == other.dimensions_; }

}  // namespace twite
