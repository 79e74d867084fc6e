#include "interpreter/model/constant_decoder.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "interpreter/model/sparse_decoder.h"

namespace twite {
namespace {

using Bytes = absl::Span<const uint8_t>;

// The layout is the string count, the offset of each string, the end offset, and then the
// characters.
absl::Status DecodeStrings(Bytes stored, Tensor& tensor) {
  const auto read_uint32 = [&](int64_t index) {
    uint32_t value = 0;
    std::memcpy(&value, stored.data() + (index * sizeof(value)), sizeof(value));
    return value;
  };
  const int64_t count = tensor.size();
  TWITE_REQUIRE(
      stored.size() / sizeof(uint32_t) >= static_cast<size_t>(count) + 2 && read_uint32(0) == count,
      "its ", stored.size(), " bytes do not hold the ", count, " strings of ", tensor);
  for (int64_t i = 0; i < count; ++i) {
    const uint32_t begin = read_uint32(i + 1);
    const uint32_t end = read_uint32(i + 2);
    TWITE_REQUIRE(begin <= end && end <= stored.size(), "string ", i, " spans bytes ", begin,
                  " to ", end, " of a buffer of ", stored.size());
    tensor.data<std::string_view>()[i] = {reinterpret_cast<const char*>(stored.data()) + begin,
                                          end - begin};
  }
  return absl::OkStatus();
}

// The first element of each byte is in its least significant bits.
template <typename T, int kBits>
void UnpackElements(Bytes stored, absl::Span<uint8_t> elements) {
  constexpr size_t kElementsPerByte = 8 / kBits;
  const auto extract_element = [](uint8_t byte, size_t field_index) {
    return static_cast<uint8_t>(static_cast<T>(byte << (8 - (kBits * (field_index + 1)))) >>
                                (8 - kBits));
  };
  // Full blocks are copied through local arrays, so that the compiler vectorizes the loop.
  constexpr size_t kBlockBytes = 16;
  size_t i = 0;
  for (; i + (kBlockBytes * kElementsPerByte) <= elements.size();
       i += kBlockBytes * kElementsPerByte) {
    uint8_t bytes[kBlockBytes];
    uint8_t unpacked[kBlockBytes][kElementsPerByte];
    std::memcpy(bytes, &stored[i / kElementsPerByte], kBlockBytes);
    for (size_t k = 0; k < kBlockBytes; ++k) {
#pragma GCC unroll 4
      for (size_t field_index = 0; field_index < kElementsPerByte; ++field_index)
        unpacked[k][field_index] = extract_element(bytes[k], field_index);
    }
    std::memcpy(&elements[i], unpacked, sizeof(unpacked));
  }
  for (; i < elements.size(); ++i)
    elements[i] = extract_element(stored[i / kElementsPerByte], i % kElementsPerByte);
}

}  // namespace

void UnpackSubByte(DataType type, Bytes stored, absl::Span<uint8_t> elements) {
  if (type == DataType::kInt4) UnpackElements<int8_t, 4>(stored, elements);
  if (type == DataType::kUInt4) UnpackElements<uint8_t, 4>(stored, elements);
  if (type == DataType::kInt2) UnpackElements<int8_t, 2>(stored, elements);
}

absl::Status DecodeStoredBytes(Bytes bytes, Tensor& tensor) {
  if (tensor.size() == 0) return absl::OkStatus();
  switch (tensor.type()) {
    case DataType::kString:
      return DecodeStrings(bytes, tensor);
    case DataType::kInt4:
    case DataType::kUInt4:
    case DataType::kInt2:
      UnpackSubByte(tensor.type(), bytes, {tensor.data<uint8_t>(), tensor.byte_size()});
      break;
    case DataType::kBool:
      std::transform(bytes.begin(), bytes.begin() + tensor.size(), tensor.data<bool>(),
                     [](uint8_t byte) { return byte != 0; });
      break;
    default:
      std::copy_n(bytes.data(), tensor.byte_size(), tensor.data<uint8_t>());
  }
  return absl::OkStatus();
}

bool IsUsableInPlace(const TensorInfo& info, const ModelFile& file) {
  constexpr TypeSet kEncodedTypes = kSubByteTypes | DataType::kString | DataType::kBool;
  // Indices, shapes and scalar parameters must not change between their validation and their use.
  const bool may_be_validated = info.stored.size() <= ModelStructure::kMaxCopiedBufferSize ||
                                (kIntegerTypes.contains(info.type) &&
                                 (info.quantization == nullptr || ElementSize(info.type) > 1));
  if (may_be_validated && file.IsMapped(info.stored.data())) return false;
  const size_t alignment = std::min(ElementSize(info.type), alignof(double));
  return !info.stored.empty() && info.sparsity == nullptr && !kEncodedTypes.contains(info.type) &&
         reinterpret_cast<uintptr_t>(info.stored.data()) % alignment == 0 &&
         file.HasPaddingAfter(info.stored);
}

absl::Status DecodeConstant(const TensorInfo& info, Tensor& tensor) {
  if (tensor.size() == 0) return absl::OkStatus();
  if (info.sparsity == nullptr) return DecodeStoredBytes(info.stored, tensor);
  TWITE_REQUIRE(info.type != DataType::kString, "a string tensor cannot be sparse");
  const auto count = static_cast<int64_t>(info.stored.size() * 8 / StoredBits(info.type));
  TWITE_ASSIGN(Tensor values, Tensor::Zeros(info.type, {count}));
  TWITE_TRY(DecodeStoredBytes(info.stored, values));
  return Densify(*info.sparsity, values, tensor);
}

}  // namespace twite
