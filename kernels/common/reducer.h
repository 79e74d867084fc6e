// The accumulation step that reductions, window reductions and scatters share.
#ifndef TWITE_KERNELS_COMMON_REDUCER_H_
#define TWITE_KERNELS_COMMON_REDUCER_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/common/elements.h"
#include "kernels/common/strided_loop.h"
#include "twite/operator.h"

namespace twite {

// The operation that combines an accumulator with an element. Integers wrap around, and NaN
// propagates.
enum class ReductionKind : uint8_t {
  kAdd,
  kMultiply,
  kMinimum,
  kMaximum,
  kAnd,      // Bitwise AND, for integers and bool.
  kOr,       // Bitwise OR, for integers and bool.
  kReplace,  // Overwrites the accumulator with the element.
};

// Returns the reduction that the two-input `subgraph` computes. The subgraph must either apply one
// binary operator to both inputs, or have no operators and return its second input.
absl::StatusOr<ReductionKind> ParseReductionSubgraph(const Node& node, int subgraph);

// A reduction for one element type. It computes `dst = combine(dst, src)` without dequantizing.
// Elements are processed strictly in order, so `src` and `dst` may overlap.
class Reducer {
 public:
  // The accumulator type of CreateWideSum for elements of type T.
  template <typename T>
  using WideAccumulator =
      std::conditional_t<std::is_floating_point_v<T>, double,
                         std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

  // Returns an error if `kind` is not defined for `type`.
  static absl::StatusOr<Reducer> Create(ReductionKind kind, DataType type);

  // Creates a sum of integer, float32 or float64 elements into accumulators of type
  // WideAccumulator.
  static absl::StatusOr<Reducer> CreateWideSum(DataType type);

  // Sets `count` accumulators to the identity of the reduction, such as 1 for kMultiply.
  void FillIdentity(void* dst, int64_t count) const;

  // Combines each of `count` consecutive elements of `src` with the corresponding accumulator in
  // `dst`.
  void Run(const void* src, int64_t src_index, void* dst, int64_t dst_index,
           int64_t count = 1) const;

  // Combines the elements that `loop` traverses. Its view 0 indexes `dst`, and view 1 indexes
  // `src`.
  void Run(const StridedLoop& loop, const void* src, void* dst) const;

 private:
  template <typename Operation, typename Src, typename Dst = Src>
  static Reducer CreateForOperation(Dst identity);
  template <typename T>
  static Reducer CreateForType(ReductionKind kind);

  void (*reduce_row_)(const void* src, int64_t src_stride, void* dst, int64_t dst_stride,
                      int64_t count) = nullptr;
  size_t src_element_size_ = 0;
  size_t dst_element_size_ = 0;
  Opaque<16> identity_ = {};
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_REDUCER_H_
