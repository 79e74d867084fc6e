#ifndef TWITE_KERNELS_MICROKERNELS_ROUNDING_H_
#define TWITE_KERNELS_MICROKERNELS_ROUNDING_H_

namespace twite::cpu {

// Adding this constant to a float whose magnitude is below 2^22 rounds the float to the nearest
// integer. The low mantissa bits of the sum then hold that integer.
inline constexpr float kMagicBias = 0x1.8p23F;

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_ROUNDING_H_
