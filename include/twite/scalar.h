#ifndef TWITE_SCALAR_H_
#define TWITE_SCALAR_H_

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "twite/data_type.h"
#include "twite/status.h"

namespace twite {

// A lossless copy of one element of any type. A string is a view, and is not copied.
class Scalar {
 public:
  using Value =
      std::variant<bool, int64_t, uint64_t, double, std::complex<double>, std::string_view>;

  // NOLINTBEGIN(google-explicit-constructor): any literal is a scalar.
  template <typename T>
  requires std::is_arithmetic_v<T> || kIsSmallFloat<T>
  constexpr Scalar(T number) : value_(Promote(number)) {}
  template <typename T>
  constexpr Scalar(std::complex<T> number) : Scalar(number.real(), number.imag()) {}
  constexpr Scalar(double real, double imaginary) : value_(std::complex<double>(real, imaginary)) {}
  constexpr Scalar(std::string_view text) : value_(text) {}
  constexpr Scalar(const char* text) : value_(std::string_view(text)) {}
  Scalar(const std::string& text) : value_(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  // Reads element `index` of an array of `type`.
  static Scalar Load(DataType type, const void* elements, int64_t index);

  // Casts the value to `type`, and writes it to element `index` of `elements`. Conversion to an
  // integer truncates and saturates a floating-point value, maps NaN to 0, and wraps an integer.
  // Conversion to a real type drops the imaginary part. Strings and numbers do not convert to each
  // other.
  absl::Status Store(DataType type, void* elements, int64_t index) const;

  // Returns the value cast to T, which is the element type of a DataType.
  template <typename T>
  absl::StatusOr<T> To() const {
    T element = {};
    TWITE_TRY(Store(kDataTypeOf<T>, &element, 0));
    return element;
  }

  const Value& value() const { return value_; }

 private:
  template <typename T>
  static constexpr auto Promote(T number) {
    if constexpr (std::is_same_v<T, bool>) {
      return number;
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>(number);
    } else if constexpr (kIsSmallFloat<T>) {
      return static_cast<double>(static_cast<float>(number));
    } else {
      return static_cast<double>(number);
    }
  }

  Value value_;
};

}  // namespace twite

#endif  // TWITE_SCALAR_H_
