#include "kernels/common/checks.h"

#include <cstdint>
#include <string_view>
#include <utility>

namespace twite {

absl::Status RequireType(const Tensor& tensor, TypeSet types, std::string_view name) {
  TWITE_REQUIRE(types.contains(tensor.type()), name, " is ", tensor.type(), ", but should be ",
                (types.bits & (types.bits - 1)) != 0 ? "one of " : "", types);
  return absl::OkStatus();
}

absl::Status RequireRank(const Tensor& tensor, int rank, std::string_view name) {
  TWITE_REQUIRE(tensor.rank() == rank, name, " has shape ", tensor.shape(),
                ", but should have rank ", rank);
  return absl::OkStatus();
}

absl::Status RequireMinRank(const Tensor& tensor, int rank, std::string_view name) {
  TWITE_REQUIRE(tensor.rank() >= rank, name, " has shape ", tensor.shape(),
                ", but should have rank ", rank, " or more");
  return absl::OkStatus();
}

absl::Status RequireShape(const Tensor& tensor, const Shape& shape, std::string_view name) {
  TWITE_REQUIRE(tensor.shape() == shape, name, " has shape ", tensor.shape(), ", but should have ",
                shape);
  return absl::OkStatus();
}

absl::Status RequireSize(const Tensor& tensor, int64_t size, std::string_view name) {
  TWITE_REQUIRE(tensor.size() == size, name, " has ", tensor.size(), " elements, but should have ",
                size);
  return absl::OkStatus();
}

absl::Status RequireScalar(const Tensor& tensor, TypeSet types, std::string_view name) {
  TWITE_TRY(RequireType(tensor, types, name));
  return RequireSize(tensor, 1, name);
}

absl::Status RequirePerTensor(const Tensor& tensor, std::string_view name) {
  TWITE_REQUIRE(tensor.is_quantized(), name, " is ", tensor.type(), " without a scale");
  TWITE_REQUIRE(tensor.quantization()->per_tensor(), name, " has ",
                tensor.quantization()->scales.size(), " scales, but should have one");
  return absl::OkStatus();
}

absl::StatusOr<int> ResolveAxis(int64_t axis, int rank) {
  TWITE_REQUIRE(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int64_t GetIntegerAt(const Tensor& tensor, int64_t index) {
  if (tensor.type() == DataType::kInt32) return tensor.data<int32_t>()[index];
  int64_t value = 0;
  Dispatch<kIntegerTypes>(StorageType(tensor.type()), [&]<typename T>() {
    const T element = tensor.data<T>()[index];
    value = std::in_range<int64_t>(element) ? static_cast<int64_t>(element) : INT64_MAX;
  }).IgnoreError();  // The caller has checked the type.
  return value;
}

void SetIntegerAt(Tensor& tensor, int64_t index, int64_t value) {
  if (tensor.type() == DataType::kInt32) {
    tensor.data<int32_t>()[index] = static_cast<int32_t>(value);
  } else {
    tensor.data<int64_t>()[index] = value;
  }
}

absl::StatusOr<int64_t> ReadInteger(const Tensor& tensor, std::string_view name) {
  TWITE_TRY(RequireScalar(tensor, kIntegerTypes, name));
  return GetIntegerAt(tensor, 0);
}

absl::StatusOr<Shape> ReadIntegers(const Tensor& tensor, std::string_view name) {
  constexpr int kMaxEntries = 4 * kMaxRank;
  TWITE_TRY(RequireType(tensor, kIntegerTypes, name));
  TWITE_REQUIRE(tensor.size() <= kMaxEntries, name, " has ", tensor.size(),
                " entries, but at most ", kMaxEntries, " are supported");
  Shape values;
  for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(GetIntegerAt(tensor, i));
  return values;
}

absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  const Shape& lower_rank_shape = a.rank() < b.rank() ? a : b;
  Shape result = a.rank() < b.rank() ? b : a;
  for (int axis = 0; axis < lower_rank_shape.rank(); ++axis) {
    int64_t& dimension = result[axis + result.rank() - lower_rank_shape.rank()];
    if (dimension == 1) dimension = lower_rank_shape[axis];
    TWITE_REQUIRE(lower_rank_shape[axis] == dimension || lower_rank_shape[axis] == 1, "shapes ", a,
                  " and ", b, " do not broadcast");
  }
  return result;
}

}  // namespace twite
