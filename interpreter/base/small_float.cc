#include "twite/small_float.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace twite {
namespace {

constexpr int kFloatMantissaBits = 23;
constexpr int kFloatBias = 127;
constexpr uint32_t kFloatInfinity = 0x7F800000;

template <typename Bits, int kMantissaBits>
struct Format {
  static constexpr int kSignShift = (8 * sizeof(Bits)) - 1;
  static constexpr int kExponentBits = kSignShift - kMantissaBits;
  static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr int kDroppedBits = kFloatMantissaBits - kMantissaBits;
  static constexpr uint32_t kNan = (1U << kSignShift) - 1;
  static constexpr bool kHasInfinity = kExponentBits > 4;
  static constexpr uint32_t kOverflow =
      kHasInfinity ? kNan >> kMantissaBits << kMantissaBits : kNan;
  static constexpr uint32_t kRebias = uint32_t{kFloatBias - kBias} << kFloatMantissaBits;
  // The ULP of this float equals the format's smallest subnormal. Adding it to a value in the
  // subnormal range leaves the value's rounded mantissa in the low bits.
  static constexpr uint32_t kSubnormalMagicBias =
      kRebias + ((kDroppedBits + 1U) << kFloatMantissaBits);
  // bfloat16 has the exponent range of float, so its subnormals need no special case.
  static constexpr bool kHasOwnSubnormals = kRebias != 0;
};

}  // namespace

template <typename Bits, int kMantissaBits>
SmallFloat<Bits, kMantissaBits>::SmallFloat(float value) {
  using F = Format<Bits, kMantissaBits>;
  const auto float_bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = float_bits & 0x7FFFFFFF;
  uint32_t result_bits = 0;
  if (magnitude > kFloatInfinity) {
    result_bits = F::kNan;
  } else if (F::kHasOwnSubnormals && magnitude < F::kRebias + (1U << kFloatMantissaBits)) {
    const float sum =
        std::bit_cast<float>(magnitude) + std::bit_cast<float>(F::kSubnormalMagicBias);
    result_bits = std::bit_cast<uint32_t>(sum) - F::kSubnormalMagicBias;
  } else {
    const uint32_t rounding_bias =
        (1U << (F::kDroppedBits - 1)) - 1 + ((magnitude >> F::kDroppedBits) & 1);
    result_bits =
        std::min((magnitude - F::kRebias + rounding_bias) >> F::kDroppedBits, F::kOverflow);
  }
  bits_ = static_cast<Bits>(result_bits | (float_bits >> 31 << F::kSignShift));
}

template <typename Bits, int kMantissaBits>
SmallFloat<Bits, kMantissaBits>::operator float() const {
  using F = Format<Bits, kMantissaBits>;
  const uint32_t magnitude = bits_ & F::kNan;
  float value = 0;
  if (magnitude >= F::kOverflow) {
    value = F::kHasInfinity && magnitude == F::kOverflow ? std::numeric_limits<float>::infinity()
                                                         : std::numeric_limits<float>::quiet_NaN();
  } else if (F::kHasOwnSubnormals && magnitude < (1U << kMantissaBits)) {
    value = std::bit_cast<float>(F::kSubnormalMagicBias + magnitude) -
            std::bit_cast<float>(F::kSubnormalMagicBias);
  } else {
    value = std::bit_cast<float>((magnitude << F::kDroppedBits) + F::kRebias);
  }
  return (bits_ >> F::kSignShift) != 0 ? -value : value;
}

template class SmallFloat<uint16_t, 10>;
template class SmallFloat<uint16_t, 7>;
template class SmallFloat<uint8_t, 3>;
template class SmallFloat<uint8_t, 2>;

}  // namespace twite
