// Operand checks and readers that many operators share. `name` identifies the operand in error
// messages.
#ifndef TWITE_KERNELS_COMMON_CHECKS_H_
#define TWITE_KERNELS_COMMON_CHECKS_H_

#include <cstdint>
#include <string_view>

#include "twite/tensor.h"

namespace twite {

// The types that operators accept or produce for indices into a tensor.
inline constexpr TypeSet kIndexOrInt16Types = kIndexTypes | DataType::kInt16;

absl::Status RequireType(const Tensor& tensor, TypeSet types, std::string_view name);
absl::Status RequireRank(const Tensor& tensor, int rank, std::string_view name);
absl::Status RequireMinRank(const Tensor& tensor, int rank, std::string_view name);
absl::Status RequireShape(const Tensor& tensor, const Shape& shape, std::string_view name);
// Requires that `tensor` has `size` elements, in any shape.
absl::Status RequireSize(const Tensor& tensor, int64_t size, std::string_view name);
// Requires that `tensor` has exactly one element, and a type in `types`.
absl::Status RequireScalar(const Tensor& tensor, TypeSet types, std::string_view name);

// Requires that `tensor` is quantized with a single scale and zero point.
absl::Status RequirePerTensor(const Tensor& tensor, std::string_view name);

// Converts `axis`, which counts from the end if it is negative, to the range [0, rank).
absl::StatusOr<int> ResolveAxis(int64_t axis, int rank);

// Returns element `index` of a tensor of any integer type. A uint64 above INT64_MAX saturates.
int64_t GetIntegerAt(const Tensor& tensor, int64_t index);

// Stores `value` as element `index` of an int32 or int64 tensor. `value` must fit that type.
void SetIntegerAt(Tensor& tensor, int64_t index, int64_t value);

// Returns the value of an integer tensor that has exactly one element.
absl::StatusOr<int64_t> ReadInteger(const Tensor& tensor, std::string_view name);

// Returns the elements of a short integer tensor, such as a shape, a list of axes or paddings.
absl::StatusOr<Shape> ReadIntegers(const Tensor& tensor, std::string_view name);

// Returns the shape that `a` and `b` broadcast to, by NumPy's rules.
absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b);

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_CHECKS_H_
