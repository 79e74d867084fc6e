#include "twite/data_type.h"

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"

namespace twite {
namespace {

constexpr std::array<std::string_view, kNumDataTypes> kNames = {
    "float32",  "float16",  "int32",     "uint8",         "int64",      "string",
    "bool",     "int16",    "complex64", "int8",          "float64",    "complex128",
    "uint64",   "resource", "variant",   "uint32",        "uint16",     "int4",
    "bfloat16", "int2",     "uint4",     "float8_e4m3fn", "float8_e5m2"};

struct Storage {
  uint8_t size;
  DataType type;
};

template <size_t... kTypes>
constexpr std::array<Storage, kNumDataTypes> MakeStorageTable(
    std::index_sequence<kTypes...> /*types*/) {
  return {Storage{sizeof(ElementType<static_cast<DataType>(kTypes)>),
                  kDataTypeOf<ElementType<static_cast<DataType>(kTypes)>>}...};
}

constexpr auto kStorage = MakeStorageTable(std::make_index_sequence<kNumDataTypes>());

}  // namespace

std::string_view Name(DataType type) { return kNames[static_cast<size_t>(type)]; }

size_t ElementSize(DataType type) { return kStorage[static_cast<size_t>(type)].size; }

DataType StorageType(DataType type) { return kStorage[static_cast<size_t>(type)].type; }

int StoredBits(DataType type) {
  if (type == DataType::kInt2) return 2;
  return kSubByteTypes.contains(type) ? 4 : 8 * static_cast<int>(ElementSize(type));
}

std::string TypeSet::ToString() const {
  using enum DataType;
  constexpr std::array<DataType, kNumDataTypes> kDisplayOrder = {
      kFloat64, kFloat32, kFloat16,   kBFloat16,   kFloat8E4M3, kFloat8E5M2, kInt64,  kInt32,
      kInt16,   kInt8,    kInt4,      kInt2,       kUInt64,     kUInt32,     kUInt16, kUInt8,
      kUInt4,   kBool,    kComplex64, kComplex128, kString,     kResource,   kVariant};
  std::string text;
  for (const DataType type : kDisplayOrder) {
    if (contains(type)) absl::StrAppend(&text, text.empty() ? "" : ", ", type);
  }
  return text;
}

}  // namespace twite
