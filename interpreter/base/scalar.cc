#include "twite/scalar.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <variant>

namespace twite {
namespace {

constexpr TypeSet kStorageTypes =
    kAllTypes - kSubByteTypes - DataType::kResource - DataType::kVariant;

std::complex<double> ToComplex(const Scalar::Value& value) {
  return std::visit(
      []<typename T>(T number) -> std::complex<double> {
        if constexpr (std::is_arithmetic_v<T>) {
          return static_cast<double>(number);
        } else if constexpr (std::is_same_v<T, std::string_view>) {
          return 0;
        } else {
          return number;
        }
      },
      value);
}

// Converts `value` to a two's complement integer of `width` bits, and extends it to 64 bits.
uint64_t ToInteger(const Scalar::Value& value, int width, bool is_signed) {
  const uint64_t max = ~uint64_t{0} >> (64 - width + (is_signed ? 1 : 0));
  const uint64_t min = is_signed ? ~max : 0;
  const auto wrap = [&](uint64_t bits) {
    return ((bits >> (width - 1)) & 1) != 0 && is_signed ? bits | min : bits & max;
  };
  if (const auto* integer = std::get_if<int64_t>(&value)) return wrap(*integer);
  if (const auto* integer = std::get_if<uint64_t>(&value)) return wrap(*integer);
  const double real = ToComplex(value).real();
  if (std::isnan(real)) return 0;
  if (real >= static_cast<double>(max)) return max;
  if (real <= static_cast<double>(static_cast<int64_t>(min))) return min;
  return real < 0 ? static_cast<uint64_t>(static_cast<int64_t>(real)) : static_cast<uint64_t>(real);
}

template <typename T>
T Cast(const Scalar::Value& value, DataType type) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return *std::get_if<T>(&value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return ToComplex(value) != 0.0;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(ToInteger(value, StoredBits(type), std::is_signed_v<T>));
  } else if constexpr (kIsSmallFloat<T>) {
    return T(static_cast<float>(ToComplex(value).real()));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(ToComplex(value).real());
  } else {
    return T(ToComplex(value));
  }
}

}  // namespace

Scalar Scalar::Load(DataType type, const void* elements, int64_t index) {
  // A caller may have written any byte to a tensor of bools.
  if (type == DataType::kBool) return static_cast<const uint8_t*>(elements)[index] != 0;
  Scalar scalar = false;
  Dispatch<kStorageTypes - DataType::kBool>(StorageType(type), [&]<typename T>() {
    scalar = static_cast<const T*>(elements)[index];
    // Every storage type is in the dispatched set.
  }).IgnoreError();
  return scalar;
}

absl::Status Scalar::Store(DataType type, void* elements, int64_t index) const {
  const bool is_string = std::holds_alternative<std::string_view>(value_);
  TWITE_REQUIRE(is_string == (type == DataType::kString), is_string ? "a string" : "a number",
                " cannot be cast to ", type);
  return Dispatch<kStorageTypes>(StorageType(type), [&]<typename T>() {
    static_cast<T*>(elements)[index] = Cast<T>(value_, type);
  });
}

}  // namespace twite
