#include "kernels/microkernels/copy/copy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "interpreter/platform/tuning.h"
#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/copy/copy.cc"
#include "hwy/foreach_target.h"
// This include must follow foreach_target.h.
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kCacheLineBytes = 64;

template <typename T>
void CopyRows(CopyAxis rows, int64_t length, const T* src, T* dst) {
  const hn::ScalableTag<T> d;
  for (int64_t row = 0; row < rows.length; ++row, src += rows.src_stride, dst += rows.dst_stride) {
    if (length * sizeof(T) >= tuning::kMinLibcCopyBytes) {
      std::memcpy(dst, src, length * sizeof(T));
      continue;
    }
    for (int64_t i = 0; i < length; i += hn::Lanes(d)) {
      StoreUpTo(hn::LoadU(d, src + i), dst + i, length - i);
    }
  }
}

template <typename T>
void FillRows(CopyAxis rows, int64_t length, const T* src, T* dst) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kLaneCount = hn::MaxLanes(decltype(d)());
  const auto load_element = [&](int64_t row) TWITE_INLINE {
    T value;
    std::memcpy(&value, src + (row * rows.src_stride), sizeof(T));
    return value;
  };
  if (rows.length == 1 && length >= tuning::kMinLibcCopyBytes &&
      (sizeof(T) == 1 || load_element(0) == 0)) {
    std::memset(dst, static_cast<int>(load_element(0)), length * sizeof(T));
    return;
  }
  const auto fill = [&](int64_t row, int64_t column, int64_t count) TWITE_INLINE {
    StoreUpTo(hn::Set(d, load_element(row)), dst + (row * rows.dst_stride) + column, count);
  };
  const int64_t vectorized_length = length - (length % kLaneCount);
  // Short rows are filled column by column, kRowUnroll rows at a time, so that the inner loop is
  // the longer one.
  constexpr int64_t kRowUnroll = 8;
  int64_t first_row = 0;
  for (; length <= kRowUnroll * kLaneCount && first_row + kRowUnroll <= rows.length;
       first_row += kRowUnroll) {
    for (int64_t column = 0; column < vectorized_length; column += kLaneCount) {
      TWITE_UNROLL for (int i = 0; i < kRowUnroll; ++i) fill(first_row + i, column, kLaneCount);
    }
    for (int i = 0; i < kRowUnroll && vectorized_length < length; ++i)
      fill(first_row + i, vectorized_length, length - vectorized_length);
  }
  for (; first_row < rows.length; ++first_row) {
    const auto vector = hn::Set(d, load_element(first_row));
    T* row = dst + (first_row * rows.dst_stride);
    for (int64_t column = 0; column < length; column += kLaneCount)
      StoreUpTo(vector, row + column, length - column);
  }
}

// Loads a vector whose 16-byte blocks are `stride` elements apart in `src`.
template <typename D, typename T>
HWY_INLINE hn::Vec<D> LoadBlocks(D d, const T* src, int64_t stride) {
  if constexpr (D().MaxBlocks() == 1) {
    return hn::Load(d, src);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadBlocks(half, src + (half.MaxBlocks() * stride), stride),
                       LoadBlocks(half, src, stride));
  }
}

// Transposes 16 bytes of each of kWidth consecutive cache lines in `lines`. It writes at most
// `height` rows of at most `width` elements to `dst`.
template <typename T>
HWY_INLINE void TransposeBlocks(const T* lines, T* dst, int64_t dst_stride, int64_t height,
                                int64_t width) {
  const hn::ScalableTag<T> d;
  constexpr int kWidth = hn::MaxLanes(decltype(d)());
  constexpr int kLineSize = kCacheLineBytes / sizeof(T);
  constexpr int kSide = 16 / sizeof(T);
  hn::Vec<decltype(d)> square[kSide];
  TWITE_UNROLL for (int i = 0; i < kSide; ++i) square[i] =
      LoadBlocks(d, lines + (i * kLineSize), kSide * kLineSize);
  // Each perfect shuffle rotates the bits of an element's index in its square block by one.
  TWITE_UNROLL for (int round = 1; round < kSide; round *= 2) {
    hn::Vec<decltype(d)> shuffled[kSide];
    TWITE_UNROLL for (int i = 0; i < kSide / 2; ++i) {
      shuffled[2 * i] = hn::InterleaveLower(d, square[i], square[i + (kSide / 2)]);
      shuffled[(2 * i) + 1] = hn::InterleaveUpper(d, square[i], square[i + (kSide / 2)]);
    }
    TWITE_UNROLL for (int i = 0; i < kSide; ++i) square[i] = shuffled[i];
  }
  if (width >= kWidth && height >= kSide) {
    TWITE_UNROLL for (int i = 0; i < kSide; ++i) hn::StoreU(square[i], d, dst + (i * dst_stride));
    return;
  }
  HWY_ALIGN T partial_block[kSide * kWidth];
  TWITE_UNROLL for (int i = 0; i < kSide; ++i)
      hn::Store(square[i], d, partial_block + (i * kWidth));
  for (int i = 0; i < std::min<int64_t>(kSide, height); ++i) {
    hn::StoreN(hn::Load(d, partial_block + (i * kWidth)), d, dst + (i * dst_stride),
               std::min<int64_t>(width, kWidth));
  }
}

// Power-of-two strides map many cache lines to the same set. To avoid conflict misses, each source
// line is read once into a buffer, and only a few destination rows are written at a time.
template <typename T>
void Transpose(CopyAxis rows, CopyAxis columns, const T* src, T* dst) {
  constexpr int64_t kWidth = hn::MaxLanes(hn::ScalableTag<T>());
  constexpr int64_t kLineSize = kCacheLineBytes / sizeof(T);
  constexpr int64_t kBlockColumns = tuning::kTransposeBlockColumns;
  HWY_ALIGN T lines[kBlockColumns * kLineSize];
  for (int64_t first_column = 0; first_column < columns.length; first_column += kBlockColumns) {
    const int64_t width = std::min(kBlockColumns, columns.length - first_column);
    for (int64_t row = 0; row < rows.length; row += kLineSize) {
      for (int64_t i = 0; i < width; ++i) {
        std::memcpy(lines + (i * kLineSize), src + row + ((first_column + i) * columns.src_stride),
                    kCacheLineBytes);
      }
      const int64_t height = std::min(kLineSize, rows.length - row);
      for (int64_t first_row = 0; first_row < height; first_row += 16 / sizeof(T)) {
        for (int64_t i = 0; i < width; i += kWidth) {
          TransposeBlocks(lines + (i * kLineSize) + first_row,
                          dst + ((row + first_row) * rows.dst_stride) + first_column + i,
                          rows.dst_stride, height - first_row, width - i);
        }
      }
    }
  }
}

template <size_t kSize>
void CopyScalar(CopyAxis rows, CopyAxis columns, const void* src, void* dst) {
  constexpr auto kBytes = static_cast<int64_t>(kSize);
  if (columns.length < 4 && rows.length > columns.length) std::swap(rows, columns);
  for (int64_t row = 0; row < rows.length; ++row) {
    const std::byte* src_row =
        static_cast<const std::byte*>(src) + (row * rows.src_stride * kBytes);
    std::byte* dst_row = static_cast<std::byte*>(dst) + (row * rows.dst_stride * kBytes);
    for (int64_t i = 0; i < columns.length; ++i) {
      std::memcpy(dst_row + (i * columns.dst_stride * kBytes),
                  src_row + (i * columns.src_stride * kBytes), kSize);
    }
  }
}

template <typename T>
void CopyTyped(const CopyAxis& rows, const CopyAxis& columns, const void* src, void* dst) {
  const auto* typed_src = static_cast<const T*>(src);
  auto* typed_dst = static_cast<T*>(dst);
  // For short rows, a partial vector store is slower than scalar code unless the target has masked
  // stores.
  const bool is_vectorizable = columns.dst_stride == 1 && columns.length >= (kIsAvx512 ? 2 : 4);
  if (is_vectorizable && columns.src_stride == 1) {
    CopyRows(rows, columns.length, typed_src, typed_dst);
  } else if (is_vectorizable && columns.src_stride == 0) {
    FillRows(rows, columns.length, typed_src, typed_dst);
  } else if (columns.dst_stride == 1 && rows.src_stride == 1 &&
             std::min(rows.length, columns.length) >= tuning::kMinTransposeLength) {
    Transpose(rows, columns, typed_src, typed_dst);
  } else {
    CopyScalar<sizeof(T)>(rows, columns, src, dst);
  }
}

void CopyStrided2D(const CopyAxis& rows, const CopyAxis& columns, size_t element_size,
                   const void* src, void* dst) {
  if (element_size == 1) {
    CopyTyped<uint8_t>(rows, columns, src, dst);
    return;
  }
  if (element_size == 2) {
    CopyTyped<uint16_t>(rows, columns, src, dst);
    return;
  }
  if (element_size == 4) {
    CopyTyped<uint32_t>(rows, columns, src, dst);
    return;
  }
  if (element_size == 8) {
    CopyTyped<uint64_t>(rows, columns, src, dst);
    return;
  }
  CopyScalar<16>(rows, columns, src, dst);
}

void FlipSignBits(const uint8_t* src, int64_t length, uint8_t xor_mask, uint8_t* dst) {
  const hn::ScalableTag<uint8_t> d;
  for (int64_t i = 0; i < length; i += 4 * kLanes)
    StoreUpTo(hn::Xor(hn::LoadU(d, src + i), hn::Set(d, xor_mask)), dst + i, length - i);
}

void InterleaveFourRows(const uint8_t* const* rows, int64_t length, uint8_t xor_mask,
                        uint8_t* dst) {
  const hn::ScalableTag<uint8_t> uint8_tag;
  const hn::ScalableTag<uint16_t> uint16_tag;
  const uint8_t* a = rows[0];
  const uint8_t* b = rows[1];
  const uint8_t* c = rows[2];
  const uint8_t* d = rows[3];
  // The interleave instructions work within 16-byte blocks, so each quarter of a vector is first
  // distributed over the blocks.
  constexpr int kBlocks = kLanes / 4;
  HWY_ALIGN int32_t permutation[kLanes];
  TWITE_UNROLL for (int i = 0; i < kLanes; ++i) permutation[i] = (i % 4 * kBlocks) + (i / 4);
  const auto order = hn::SetTableIndices(IntTag(), permutation);
  const auto load = [&](const uint8_t* row) TWITE_INLINE {
    const IntVector quarters =
        hn::BitCast(IntTag(), hn::Xor(hn::LoadU(uint8_tag, row), hn::Set(uint8_tag, xor_mask)));
    return hn::BitCast(uint8_tag, kBlocks == 1 ? quarters : hn::TableLookupLanes(quarters, order));
  };
  for (int64_t i = 0; i < length; i += 4 * kLanes) {
    const auto va = load(a + i);
    const auto vb = load(b + i);
    const auto vc = load(c + i);
    const auto vd = load(d + i);
    const auto store = [&](int quarter, auto first, auto second) TWITE_INLINE {
      const auto x = hn::BitCast(uint16_tag, first);
      const auto y = hn::BitCast(uint16_tag, second);
      const auto lanes = quarter % 2 == 0 ? hn::InterleaveLower(uint16_tag, x, y)
                                          : hn::InterleaveUpper(uint16_tag, x, y);
      const int64_t index = i + (quarter * kLanes);
      if (index < length)
        StoreUpTo(hn::BitCast(IntTag(), lanes), dst + (4 * index), length - index);
    };
    store(0, hn::InterleaveLower(uint8_tag, va, vb), hn::InterleaveLower(uint8_tag, vc, vd));
    store(1, hn::InterleaveLower(uint8_tag, va, vb), hn::InterleaveLower(uint8_tag, vc, vd));
    store(2, hn::InterleaveUpper(uint8_tag, va, vb), hn::InterleaveUpper(uint8_tag, vc, vd));
    store(3, hn::InterleaveUpper(uint8_tag, va, vb), hn::InterleaveUpper(uint8_tag, vc, vd));
  }
}

template <typename T>
void SubtractZeroPointTyped(const uint8_t* const* rows, int row_count, int64_t length,
                            int32_t zero_point, int16_t* dst) {
  const hn::ScalableTag<int16_t> int16_tag;
  const auto zero_points = hn::Set(int16_tag, static_cast<int16_t>(zero_point));
  const uint8_t* first_row = rows[0];
  const uint8_t* last_row = rows[row_count - 1];
  if (row_count == 1) {
    for (int64_t i = 0; i < length; i += hn::Lanes(int16_tag)) {
      const auto bytes = hn::LoadU(hn::Rebind<T, decltype(int16_tag)>(),
                                   reinterpret_cast<const T*>(first_row + i));
      StoreUpTo(hn::Sub(hn::PromoteTo(int16_tag, bytes), zero_points), dst + i, length - i);
    }
    return;
  }
  for (int64_t i = 0; i < length; i += kLanes) {
    const IntVector pairs = hn::OrAnd(hn::ShiftLeft<16>(LoadAsInts<T>(last_row + i)),
                                      LoadAsInts<T>(first_row + i), hn::Set(IntTag(), UINT16_MAX));
    StoreUpTo(hn::BitCast(IntTag(), hn::Sub(hn::BitCast(int16_tag, pairs), zero_points)),
              dst + (2 * i), length - i);
  }
}

void SubtractZeroPoint(const uint8_t* const* rows, int row_count, int64_t length, bool is_signed,
                       int32_t zero_point, int16_t* dst) {
  (is_signed ? SubtractZeroPointTyped<int8_t>
             : SubtractZeroPointTyped<uint8_t>)(rows, row_count, length, zero_point, dst);
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(CopyStrided2D);
void CopyStrided2D(const CopyAxis& rows, const CopyAxis& columns, size_t element_size,
                   const void* src, void* dst) {
  HWY_DYNAMIC_DISPATCH(CopyStrided2D)(rows, columns, element_size, src, dst);
}

HWY_EXPORT(FlipSignBits);
void FlipSignBits(const uint8_t* src, int64_t length, uint8_t xor_mask, uint8_t* dst) {
  HWY_DYNAMIC_DISPATCH(FlipSignBits)(src, length, xor_mask, dst);
}

HWY_EXPORT(InterleaveFourRows);
void InterleaveFourRows(const uint8_t* const* rows, int64_t length, uint8_t xor_mask,
                        uint8_t* dst) {
  HWY_DYNAMIC_DISPATCH(InterleaveFourRows)(rows, length, xor_mask, dst);
}

HWY_EXPORT(SubtractZeroPoint);
void SubtractZeroPoint(const uint8_t* const* rows, int row_count, int64_t length, bool is_signed,
                       int32_t zero_point, int16_t* dst) {
  HWY_DYNAMIC_DISPATCH(SubtractZeroPoint)(rows, row_count, length, is_signed, zero_point, dst);
}

}  // namespace twite::cpu
#endif
