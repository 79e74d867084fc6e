#include "tools/twite/formats/conversions.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "twite/float_conversion.h"

namespace twite::cli {
namespace {

absl::Status ConvertIntegers(const Tensor& values, Tensor& input) {
  const std::pair<int64_t, int64_t> range = GetIntegerRange(input.type());
  std::vector<int64_t> wide;
  TWITE_TRY(Dispatch<kIntegerTypes>(values.type(), [&]<typename T>() {
    for (const T value : values.values<T>()) {
      TWITE_REQUIRE(
          std::cmp_greater_equal(value, range.first) && std::cmp_less_equal(value, range.second),
          "the value ", +value, " does not fit ", input.type());
      wide.push_back(static_cast<int64_t>(value));
    }
    return absl::OkStatus();
  }));
  return Dispatch<kIntegerTypes>(StorageType(input.type()), [&]<typename T>() {
    for (size_t i = 0; i < wide.size(); ++i) input.data<T>()[i] = static_cast<T>(wide[i]);
  });
}

}  // namespace

absl::StatusOr<Tensor> ToFloat32(const Tensor& tensor) {
  TWITE_REQUIRE((kAnyFloatTypes | kAnyIntegerTypes).contains(tensor.type()), tensor,
                " does not hold real numbers");
  TWITE_ASSIGN(Tensor floats, Tensor::Zeros(DataType::kFloat32, tensor.shape()));
  TWITE_TRY(ReadAsFloats(tensor, floats.values<float>()));
  return floats;
}

absl::StatusOr<Tensor> RepeatValue(const Tensor& value, int64_t count) {
  TWITE_ASSIGN(Tensor copies, Tensor::Zeros(value.type(), {count}));
  for (int64_t i = 0; i < count; ++i) {
    std::copy_n(value.data(), value.element_size(), copies.data() + (i * value.element_size()));
  }
  TWITE_TRY(copies.CopyStringData());
  return copies;
}

absl::Status ConvertValues(const Tensor& values, Tensor& input) {
  if (values.type() == input.type()) {
    return input.WriteElements(values.type(), values.data(), values.size());
  }
  TWITE_TRY(input.Allocate());
  const bool accepts_integers = kAnyIntegerTypes.contains(input.type());
  if (kIntegerTypes.contains(values.type()) && accepts_integers) {
    return ConvertIntegers(values, input);
  }

  const bool accepts_floats =
      accepts_integers ? input.is_quantized() : kAnyFloatTypes.contains(input.type());
  TWITE_REQUIRE(kFloatTypes.contains(values.type()) && accepts_floats, "the values are ",
                values.type(), ", but the input takes ", input.type());
  TWITE_ASSIGN(const Tensor floats, ToFloat32(values));
  const auto float_values = floats.values<float>();
  const auto* nan = std::find_if(float_values.begin(), float_values.end(),
                                 [](float value) { return std::isnan(value); });
  TWITE_REQUIRE(!accepts_integers || nan == float_values.end(), "element ",
                nan - float_values.begin(), " is NaN, which quantized ", input.type(),
                " cannot represent");
  return WriteFromFloats(float_values, input);
}

}  // namespace twite::cli
