#ifndef TWITE_KERNELS_COMMON_FAKE_QUANTIZER_H_
#define TWITE_KERNELS_COMMON_FAKE_QUANTIZER_H_

#include "kernels/common/clamp.h"

namespace twite {

// Rounds and saturates a float to the values that a fixed-point number can represent.
class FakeQuantizer {
 public:
  // Creates the identity, which leaves every value unchanged.
  FakeQuantizer() = default;
  // The representable values are n * `scale`, for each integer n in [`min`, `max`].
  FakeQuantizer(float scale, float min, float max)
      : scale_(scale), inverse_scale_(1 / scale), range_{min, max} {}

  bool is_identity() const { return scale_ == 0; }
  // The scale is 0 for the identity.
  float scale() const { return scale_; }
  float inverse_scale() const { return inverse_scale_; }
  // Returns the bounds of the quantized value, after subtracting its zero point.
  const Clamp& range() const { return range_; }

  // Returns the representable value nearest to `value`. Ties round to even.
  float operator()(float value) const {
    // Adding and subtracting this constant rounds a float below 2^22 to an integer.
    constexpr float kRoundingBias = 0x1.8p23F;
    if (is_identity()) return value;
    return (range_(value * inverse_scale_) + kRoundingBias - kRoundingBias) * scale_;
  }

 private:
  float scale_ = 0;
  float inverse_scale_ = 0;
  Clamp range_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_FAKE_QUANTIZER_H_
