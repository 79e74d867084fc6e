// Copy and fill routines that dispatch on element size, so one instantiation supports many types.
#ifndef TWITE_KERNELS_COMMON_ELEMENTS_H_
#define TWITE_KERNELS_COMMON_ELEMENTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/common/strided_loop.h"
#include "twite/tensor.h"

namespace twite {

// An element of any type whose size is kSize bytes.
template <size_t kSize>
struct [[gnu::may_alias]] Opaque {
  std::array<std::byte, kSize> bytes;
};

// Calls `function.template operator()<Opaque<size>>()`. `size` is the element size of any DataType.
template <typename Function>
decltype(auto) DispatchBySize(size_t size, Function&& function) {
  switch (size) {
    case 1:
      return function.template operator()<Opaque<1>>();
    case 2:
      return function.template operator()<Opaque<2>>();
    case 4:
      return function.template operator()<Opaque<4>>();
    case 8:
      return function.template operator()<Opaque<8>>();
    default:
      return function.template operator()<Opaque<16>>();
  }
}

// Returns the bytes of element `index`, or its characters if `tensor` holds strings.
inline std::string_view GetBytesAt(const Tensor& tensor, int64_t index) {
  if (tensor.type() == DataType::kString) return tensor.data<std::string_view>()[index];
  return {tensor.data<char>() + (index * tensor.element_size()), tensor.element_size()};
}

// Copies `count` consecutive elements between tensors of the same type.
void CopyElements(const Tensor& src, int64_t src_index, Tensor& dst, int64_t dst_index,
                  int64_t count = 1);

// Sets `count` consecutive elements of `dst` to the value that `element` points to.
void FillElements(const void* element, Tensor& dst, int64_t dst_index, int64_t count);
void FillElements(const void* element, size_t element_size, void* dst, int64_t count);

// Copies rows [begin, end) of `loop`. Its view 0 indexes `dst`, and view 1 indexes `src`.
void CopyRows(const StridedLoop& loop, int64_t begin, int64_t end, size_t element_size,
              const void* src, void* dst);

// The representation of zero in a tensor: the zero point if it is quantized, or an empty string.
struct alignas(16) ZeroElement {
  explicit ZeroElement(const Tensor& tensor);
  std::array<std::byte, 16> bytes = {};
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_ELEMENTS_H_
