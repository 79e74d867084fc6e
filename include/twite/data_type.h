// Tensor element types, sets of types, and dispatch from a run-time type to a template.
#ifndef TWITE_DATA_TYPE_H_
#define TWITE_DATA_TYPE_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "twite/small_float.h"
#include "twite/status.h"

namespace twite {

// The values match those of TensorType in a .tflite file.
enum class DataType : uint8_t {
  kFloat32,
  kFloat16,
  kInt32,
  kUInt8,
  kInt64,
  kString,
  kBool,
  kInt16,
  kComplex64,
  kInt8,
  kFloat64,
  kComplex128,
  kUInt64,
  kResource,
  kVariant,
  kUInt32,
  kUInt16,
  kInt4,
  kBFloat16,
  kInt2,
  kUInt4,
  kFloat8E4M3,
  kFloat8E5M2,
};

namespace internal {

// The in-memory C++ type of each DataType. A sub-byte element occupies one byte, a string is a view
// of characters that its tensor owns, and a resource is a handle.
using ElementTypes = std::tuple<float, Float16, int32_t, uint8_t, int64_t, std::string_view, bool,
                                int16_t, std::complex<float>, int8_t, double, std::complex<double>,
                                uint64_t, int32_t, int32_t, uint32_t, uint16_t, int8_t, BFloat16,
                                int8_t, uint8_t, Float8E4M3, Float8E5M2>;

template <typename T, size_t kIndex = 0>
constexpr DataType FindDataType() {
  if constexpr (std::is_same_v<T, std::tuple_element_t<kIndex, ElementTypes>>) {
    return static_cast<DataType>(kIndex);
  } else {
    return FindDataType<T, kIndex + 1>();
  }
}

}  // namespace internal

inline constexpr int kNumDataTypes = std::tuple_size_v<internal::ElementTypes>;

template <DataType kType>
using ElementType = std::tuple_element_t<static_cast<size_t>(kType), internal::ElementTypes>;

template <typename T>
inline constexpr DataType kDataTypeOf = internal::FindDataType<std::remove_cv_t<T>>();

// Returns NumPy's name for `type`, such as "float32".
std::string_view Name(DataType type);

// Returns the size in bytes of one element in memory.
size_t ElementSize(DataType type);

// Returns the size in bits of one element in a file.
int StoredBits(DataType type);

// Returns the type that represents `type` in memory: int8 for int4, and `type` itself for most
// types.
DataType StorageType(DataType type);

template <typename Sink>
void AbslStringify(Sink& sink, DataType type) {
  sink.Append(Name(type));
}

struct TypeSet {
  constexpr TypeSet() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): one type is a set of one.
  constexpr TypeSet(DataType type) : bits(1U << static_cast<int>(type)) {}

  constexpr bool contains(DataType type) const { return (bits & TypeSet(type).bits) != 0; }
  constexpr bool operator==(const TypeSet&) const = default;

  // Returns a list such as "float32, int8".
  std::string ToString() const;

  template <typename Sink>
  friend void AbslStringify(Sink& sink, TypeSet types) {
    sink.Append(types.ToString());
  }

  // This member is public so that a TypeSet can be a template argument.
  uint32_t bits = 0;
};

constexpr TypeSet operator|(TypeSet a, TypeSet b) {
  a.bits |= b.bits;
  return a;
}
constexpr TypeSet operator|(DataType a, DataType b) { return TypeSet(a) | TypeSet(b); }
constexpr TypeSet operator&(TypeSet a, TypeSet b) {
  a.bits &= b.bits;
  return a;
}
constexpr TypeSet operator-(TypeSet a, TypeSet b) {
  a.bits &= ~b.bits;
  return a;
}

inline constexpr TypeSet kHalfTypes = DataType::kFloat16 | DataType::kBFloat16;
inline constexpr TypeSet kFloat8Types = DataType::kFloat8E4M3 | DataType::kFloat8E5M2;
inline constexpr TypeSet kFloatTypes = kHalfTypes | DataType::kFloat32 | DataType::kFloat64;
inline constexpr TypeSet kComplexTypes = DataType::kComplex64 | DataType::kComplex128;
inline constexpr TypeSet kIndexTypes = DataType::kInt32 | DataType::kInt64;
inline constexpr TypeSet kSignedTypes = kIndexTypes | DataType::kInt8 | DataType::kInt16;
inline constexpr TypeSet kUnsignedTypes =
    DataType::kUInt8 | DataType::kUInt16 | DataType::kUInt32 | DataType::kUInt64;
inline constexpr TypeSet kIntegerTypes = kSignedTypes | kUnsignedTypes;
inline constexpr TypeSet kSubByteTypes = DataType::kInt4 | DataType::kUInt4 | DataType::kInt2;
// The types of quantized activations. A tensor of one is quantized only if it also has a scale.
inline constexpr TypeSet kQuantizedTypes = DataType::kInt8 | DataType::kUInt8 | DataType::kInt16;
inline constexpr TypeSet kNumberTypes = kFloatTypes | kIntegerTypes;
inline constexpr TypeSet kAllTypes = kNumberTypes | kFloat8Types | kSubByteTypes | kComplexTypes |
                                     DataType::kBool | DataType::kString | DataType::kResource |
                                     DataType::kVariant;

// Calls `function.template operator()<T>()`, where T is ElementType<type>. The function
// returns void or absl::Status, and is instantiated only for kTypes; another type is an error.
//
//   Dispatch<kIndexTypes>(tensor.type(), [&]<typename T>() { Use(tensor.data<T>()); });
template <TypeSet kTypes, typename Function>
absl::Status Dispatch(DataType type, Function&& function) {
  if constexpr (kTypes == TypeSet()) {
    return Invalid("type ", type, " is not supported");
  } else {
    constexpr auto kFirst = static_cast<DataType>(__builtin_ctz(kTypes.bits));
    using T = ElementType<kFirst>;
    if (type != kFirst) return Dispatch<kTypes - kFirst>(type, function);
    if constexpr (std::is_void_v<decltype(function.template operator()<T>())>) {
      function.template operator()<T>();
      return absl::OkStatus();
    } else {
      return function.template operator()<T>();
    }
  }
}

}  // namespace twite

#endif  // TWITE_DATA_TYPE_H_
