// Floating-point types narrower than float. They only store values: arithmetic is done in float.
#ifndef TWITE_SMALL_FLOAT_H_
#define TWITE_SMALL_FLOAT_H_

#include <cstdint>

namespace twite {

template <typename Bits, int kMantissaBits>
class SmallFloat {
 public:
  SmallFloat() = default;
  // Rounds `value` to nearest, with ties to even.
  explicit SmallFloat(float value);
  explicit operator float() const;

 private:
  Bits bits_;
};

using Float16 = SmallFloat<uint16_t, 10>;
using BFloat16 = SmallFloat<uint16_t, 7>;
// E4M3 has no infinity, so overflow produces NaN.
using Float8E4M3 = SmallFloat<uint8_t, 3>;
using Float8E5M2 = SmallFloat<uint8_t, 2>;

template <typename T>
inline constexpr bool kIsSmallFloat = false;
template <typename Bits, int kMantissaBits>
inline constexpr bool kIsSmallFloat<SmallFloat<Bits, kMantissaBits>> = true;

}  // namespace twite

#endif  // TWITE_SMALL_FLOAT_H_
