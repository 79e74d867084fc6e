#include "tools/twite/formats/npy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/internal/utf8.h"
#include "tools/twite/formats/conversions.h"
#include "tools/twite/formats/npy_header.h"

namespace twite::cli {
namespace {

std::string ToRowMajor(std::string_view column_major, const Shape& shape, size_t item_size) {
  std::string row_major(column_major.size(), '\0');
  const Shape strides = shape.Strides();
  for (size_t source_index = 0; source_index < column_major.size() / item_size; ++source_index) {
    size_t destination_index = 0;
    size_t remainder = source_index;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      destination_index += remainder % shape[axis] * strides[axis];
      remainder /= shape[axis];
    }
    column_major.copy(&row_major[destination_index * item_size], item_size,
                      source_index * item_size);
  }
  return row_major;
}

void SwapBytes(const NpyHeader& header, std::string& items) {
  size_t width = header.item_size;
  if (kComplexTypes.contains(header.type)) width /= 2;
  if (header.type == DataType::kString) width = header.is_unicode ? sizeof(char32_t) : 1;
  for (size_t i = 0; i < items.size(); i += width) std::reverse(&items[i], &items[i + width]);
}

absl::StatusOr<std::string> ToUtf8(std::string_view utf32) {
  std::string utf8;
  for (size_t i = 0; i < utf32.size(); i += sizeof(char32_t)) {
    uint32_t code = 0;
    std::memcpy(&code, &utf32[i], sizeof(code));
    TWITE_REQUIRE(code <= 0x10FFFF, "a string holds 0x", absl::Hex(code), ", which is not Unicode");
    char encoded[absl::strings_internal::kMaxEncodedUTF8Size];
    utf8.append(encoded, absl::strings_internal::EncodeUTF8Char(encoded, code));
  }
  return utf8;
}

absl::Status WriteStrings(const NpyHeader& header, std::string_view items, Tensor& tensor) {
  std::vector<std::string> strings;
  for (; !items.empty(); items.remove_prefix(header.item_size)) {
    std::string string(items.substr(0, header.item_size));
    if (header.is_unicode) {
      TWITE_ASSIGN(string, ToUtf8(string));
    }
    string.erase(string.find_last_not_of('\0') + 1);
    strings.push_back(std::move(string));
  }
  return tensor.Write<std::string_view>(
      std::vector<std::string_view>(strings.begin(), strings.end()));
}

absl::StatusOr<std::string> EncodeStrings(const Tensor& tensor) {
  const auto strings = tensor.values<std::string_view>();
  size_t width = 1;
  for (const std::string_view string : strings) width = std::max(width, string.size());
  TWITE_TRY(tensor.shape().Validate(width));
  std::string file = FormatNpyHeader(DataType::kString, width, tensor.shape());
  for (const std::string_view string : strings)
    file.append(string).append(width - string.size(), '\0');
  return file;
}

std::string EncodeNumbers(const Tensor& tensor) {
  return FormatNpyHeader(StorageType(tensor.type()), tensor.element_size(), tensor.shape())
      .append(tensor.data<char>(), tensor.byte_size());
}

}  // namespace

absl::StatusOr<Tensor> DecodeNpy(std::string_view bytes) {
  TWITE_ASSIGN(const NpyHeader header, ConsumeNpyHeader(bytes));
  const size_t size = header.shape.NumElements() * header.item_size;
  TWITE_REQUIRE(bytes.size() == size, "an array of ", header.type, header.shape, " takes ", size,
                " bytes, but the file has ", bytes.size(), " after its header");
  std::string items =
      header.fortran_order ? ToRowMajor(bytes, header.shape, header.item_size) : std::string(bytes);
  if (header.is_byte_swapped) SwapBytes(header, items);
  if (header.type == DataType::kBool) {
    for (char& item : items) item = static_cast<char>(item != 0);
  }

  TWITE_ASSIGN(Tensor tensor, Tensor::Zeros(header.type, header.shape));
  TWITE_TRY(header.type == DataType::kString
                ? WriteStrings(header, items, tensor)
                : tensor.WriteElements(header.type, items.data(), tensor.size()));
  return tensor;
}

absl::StatusOr<std::string> EncodeNpy(const Tensor& tensor) {
  if (tensor.type() == DataType::kString) return EncodeStrings(tensor);
  if (IsNpyType(StorageType(tensor.type()))) return EncodeNumbers(tensor);
  TWITE_ASSIGN(const Tensor floats, ToFloat32(tensor));
  return EncodeNumbers(floats);
}

}  // namespace twite::cli
