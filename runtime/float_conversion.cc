#include "twite/float_conversion.h"

#include <cstddef>

#include "kernels/common/float_view.h"

namespace twite {
namespace {

absl::Status CheckConvertible(const Tensor& tensor, size_t value_count) {
  constexpr TypeSet kConvertibleTypes = kFloatTypes | kFloat8Types | kIntegerTypes | kSubByteTypes;
  TWITE_REQUIRE(kConvertibleTypes.contains(tensor.type()), "tensor '", tensor.name(), "' is ",
                tensor, ", but conversion requires an integer or floating-point type");
  TWITE_REQUIRE(value_count == static_cast<size_t>(tensor.size()), "tensor '", tensor.name(),
                "' is ", tensor, ", but there are ", value_count, " float values");
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadAsFloats(const Tensor& tensor, absl::Span<float> values) {
  TWITE_TRY(CheckConvertible(tensor, values.size()));
  if (values.empty()) return absl::OkStatus();
  TWITE_REQUIRE(tensor.data() != nullptr, "tensor '", tensor.name(), "' has no value");
  DequantizeToFloat(tensor, 0, 1, values);
  return absl::OkStatus();
}

absl::Status WriteFromFloats(absl::Span<const float> values, Tensor& tensor) {
  TWITE_TRY(CheckConvertible(tensor, values.size()));
  TWITE_REQUIRE(!tensor.is_constant(), "tensor '", tensor.name(), "' is a constant");
  TWITE_TRY(tensor.Allocate());
  QuantizeFromFloat(values, tensor, 0);
  return absl::OkStatus();
}

}  // namespace twite
