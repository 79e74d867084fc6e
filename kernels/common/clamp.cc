#include "kernels/common/clamp.h"

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/common/arithmetic.h"
#include "kernels/common/float_view.h"
#include "twite/schema/options_generated.h"

namespace twite {

absl::StatusOr<Clamp> Clamp::FromActivation(schema::ActivationFunctionType activation) {
  switch (activation) {
    case schema::ActivationFunctionType_NONE:
      return Clamp();
    case schema::ActivationFunctionType_RELU:
      return Clamp{0, kInfinity};
    case schema::ActivationFunctionType_RELU_N1_TO_1:
      return Clamp{-1, 1};
    case schema::ActivationFunctionType_RELU6:
      return Clamp{0, 6};
    default:
      return Invalid("fused activation ", static_cast<int>(activation), " (",
                     schema::EnumNameActivationFunctionType(activation),
                     ") is not supported; expected NONE, RELU, RELU_N1_TO_1 or RELU6");
  }
}

std::pair<int64_t, int64_t> Clamp::GetQuantizedRange(const Tensor& tensor) const {
  const auto [lowest, highest] = GetIntegerRange(tensor.type());
  return {RoundAndSaturate(min / tensor.scale(), tensor.zero_point(), lowest, highest),
          RoundAndSaturate(max / tensor.scale(), tensor.zero_point(), lowest, highest)};
}

absl::Status Clamp::Apply(Tensor& tensor) const {
  if (is_unbounded()) return absl::OkStatus();
  return Dispatch<kNumberTypes>(tensor.type(), [&]<typename T>() {
    if constexpr (std::is_integral_v<T>) {
      const auto [low, high] = GetQuantizedRange(tensor);
      for (T& element : tensor.values<T>()) {
        if (std::cmp_less(element, low)) element = static_cast<T>(low);
        if (max != kInfinity && std::cmp_greater(element, high)) element = static_cast<T>(high);
      }
    } else {
      using Value = scalar::ComputeType<T>;
      for (T& element : tensor.values<T>()) {
        if (static_cast<Value>(element) < min) element = static_cast<T>(min);
        if (static_cast<Value>(element) > max) element = static_cast<T>(max);
      }
    }
  });
}

}  // namespace twite
