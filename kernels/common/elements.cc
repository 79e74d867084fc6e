#include "kernels/common/elements.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "interpreter/platform/tuning.h"

namespace twite {
namespace {

// Doubles the filled prefix with each copy, which reaches the speed of memcpy for any element size.
template <typename T>
void Fill(const T& element, T* dst, int64_t count) {
  constexpr int64_t kMaxCopyLength = tuning::kMaxFillCopyBytes / sizeof(T);
  if (sizeof(T) == 1) {
    std::memset(dst, static_cast<int>(element.bytes[0]), count);
    return;
  }
  int64_t filled_count = std::min(count, tuning::kFillPrefixElements);
  std::fill_n(dst, filled_count, element);
  while (filled_count < count) {
    const int64_t copy_length = std::min({filled_count, count - filled_count, kMaxCopyLength});
    std::memcpy(dst + filled_count, dst, copy_length * sizeof(T));
    filled_count += copy_length;
  }
}

}  // namespace

void CopyElements(const Tensor& src, int64_t src_index, Tensor& dst, int64_t dst_index,
                  int64_t count) {
  const size_t size = dst.element_size();
  if (count > 0) {
    std::memmove(dst.data() + (dst_index * size), src.data() + (src_index * size), count * size);
  }
}

void FillElements(const void* element, Tensor& dst, int64_t dst_index, int64_t count) {
  FillElements(element, dst.element_size(), dst.data() + (dst_index * dst.element_size()), count);
}

void FillElements(const void* element, size_t element_size, void* dst, int64_t count) {
  if (count <= 0) return;
  DispatchBySize(element_size, [&]<typename T>() {
    Fill(*static_cast<const T*>(element), static_cast<T*>(dst), count);
  });
}

void CopyRows(const StridedLoop& loop, int64_t begin, int64_t end, size_t element_size,
              const void* src, void* dst) {
  const int64_t length = loop.row_length();
  const int64_t dst_stride = loop.row_strides()[0];
  const int64_t src_stride = loop.row_strides()[1];
  DispatchBySize(element_size, [&]<typename T>() {
    loop.ForEachRow(begin, end, [=](const StridedLoop::Offsets& offsets) {
      T* dst_row = static_cast<T*>(dst) + offsets[0];
      const T* src_row = static_cast<const T*>(src) + offsets[1];
      if (dst_stride == 1 && src_stride == 1) {
        std::memcpy(dst_row, src_row, length * sizeof(T));
      } else if (dst_stride == 1 && src_stride == 0) {
        Fill(*src_row, dst_row, length);
      } else {
        for (int64_t i = 0; i < length; ++i) dst_row[i * dst_stride] = src_row[i * src_stride];
      }
    });
  });
}

ZeroElement::ZeroElement(const Tensor& tensor) {
  if (!tensor.is_quantized()) return;
  // In little-endian order, the leading bytes are the zero point as an integer of any width.
  const int64_t zero_point = tensor.zero_point();
  std::memcpy(bytes.data(), &zero_point, sizeof(zero_point));
}

}  // namespace twite
