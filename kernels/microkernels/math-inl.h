// Elementary functions of float vectors. They are accurate to a few ULP and handle infinities and
// NaN. Highway includes this header once for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_MATH_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_MATH_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_MATH_INL_H_
#endif

#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/microkernels/rounding.h"
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

// Evaluates a polynomial in `x` by Horner's method. The coefficients are in order of increasing
// degree.
template <typename... Higher>
HWY_INLINE FloatVector EvaluatePolynomial(FloatVector x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(constant);
  } else {
    return hn::MulAdd(EvaluatePolynomial(x, higher...), x, Splat(constant));
  }
}

template <typename Function>
HWY_NOINLINE FloatVector RecomputeLanes(FloatVector results, FloatVector is_valid, FloatVector a,
                                        FloatVector b, Function function) {
  HWY_ALIGN float lanes[4][kLanes];
  hn::Store(results, FloatTag(), lanes[0]);
  hn::Store(is_valid, FloatTag(), lanes[1]);
  hn::Store(a, FloatTag(), lanes[2]);
  hn::Store(b, FloatTag(), lanes[3]);
  for (int i = 0; i < kLanes; ++i) {
    if (lanes[1][i] == 0) lanes[0][i] = function(lanes[2][i], lanes[3][i]);
  }
  return hn::Load(FloatTag(), lanes[0]);
}

// Recomputes with the scalar `function(a, b)` the lanes of `results` that are not set in
// `is_valid`, because they are outside the domain of a fast approximation. The other lanes keep
// their values, so no result depends on the neighboring lanes.
template <typename Function>
HWY_INLINE FloatVector ApplyScalarFallback(FloatVector results, hn::Mask<FloatTag> is_valid,
                                           FloatVector a, FloatVector b, Function function) {
  if (HWY_LIKELY(hn::AllTrue(FloatTag(), is_valid))) return results;
  return RecomputeLanes(results, hn::IfThenElseZero(is_valid, Splat(1)), a, b, function);
}

HWY_INLINE hn::Mask<FloatTag> IsInRange(FloatVector x, float low, float high) {
  return hn::And(hn::Ge(x, Splat(low)), hn::Le(x, Splat(high)));
}

// The range reduction of the exponential: e^x = 2^exponent * (1 + remainder * slope).
struct ExpReduction {
  HWY_INLINE explicit ExpReduction(FloatVector x) {
    // The high part of ln(2) has few mantissa bits, so its products with the exponent are exact.
    constexpr float kLn2High = 355.0F / 512;
    constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
    const FloatVector magic_bias = Splat(kMagicBias + kExponentBias);
    const FloatVector shifted = hn::MulAdd(x, Splat(std::numbers::log2e_v<float>), magic_bias);
    exponent = hn::Sub(shifted, magic_bias);
    biased_exponent = hn::BitCast(IntTag(), shifted);
    remainder =
        hn::NegMulAdd(exponent, Splat(kLn2Low), hn::NegMulAdd(exponent, Splat(kLn2High), x));
    slope = EvaluatePolynomial(remainder, 1.0F, 0.49999994F, 0.16666521F, 0.04166839F, 0.008368716F,
                               0.00138146F);
  }

  // Returns 2^(biased - kExponentBias), for exponents from -127 (result 0) to 128 (result
  // infinity).
  HWY_INLINE static FloatVector PowerOfTwo(IntVector biased) {
    return hn::BitCast(FloatTag(), hn::ShiftLeft<23>(biased));
  }
  HWY_INLINE FloatVector mantissa() const { return hn::MulAdd(remainder, slope, Splat(1)); }

  static constexpr int kExponentBias = 127;
  IntVector biased_exponent;  // The low bits hold exponent + kExponentBias.
  FloatVector exponent;
  FloatVector remainder;

  FloatVector slope;
};

// Returns 2^x with an error below 2e-7, for x from -127 (result 0) to 128 (result
// infinity).
HWY_INLINE FloatVector Exp2(FloatVector x) {
  const FloatVector magic_bias = Splat(kMagicBias + ExpReduction::kExponentBias);
  const FloatVector shifted = hn::Add(x, magic_bias);
  const FloatVector remainder = hn::Sub(x, hn::Sub(shifted, magic_bias));
  // NOLINTNEXTLINE(modernize-use-std-numbers): the coefficients are fitted.
  return hn::Mul(EvaluatePolynomial(remainder, 1.0F, 0.693146978F, 0.24022242F, 0.0555073375F,
                                    0.00967151667F, 0.00132647387F),
                 ExpReduction::PowerOfTwo(hn::BitCast(IntTag(), shifted)));
}

// Returns 2^x, as Exp2 does, for any x <= 0.
HWY_INLINE FloatVector Exp2OfNegative(FloatVector x) {
  const FloatVector lowest = Splat(-127);
  return Exp2(HWY_ARCH_X86 ? hn::Max(lowest, x) : hn::IfThenElse(hn::Lt(x, lowest), lowest, x));
}

HWY_INLINE FloatVector Exp(FloatVector x) {
  const ExpReduction reduced(ClampVector(x, Splat(-104), Splat(89)));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // Highway has no operation for VSCALEFPS.
  return {_mm512_maskz_scalef_ps(0xFFFF, reduced.mantissa().raw, reduced.exponent.raw)};
#else
  // The power of two is applied as two factors, so that each is a normal float.
  constexpr int kExponentOffset = 64;
  const IntVector exponent_offset =
      hn::IfThenElse(hn::RebindMask(IntTag(), hn::Lt(x, Splat(0))),
                     hn::Set(IntTag(), -kExponentOffset), hn::Set(IntTag(), kExponentOffset));
  const IntVector bias = hn::Set(IntTag(), ExpReduction::kExponentBias);
  return hn::Mul(hn::Mul(reduced.mantissa(), ExpReduction::PowerOfTwo(hn::Sub(
                                                 reduced.biased_exponent, exponent_offset))),
                 ExpReduction::PowerOfTwo(hn::Add(bias, exponent_offset)));
#endif
}

// Returns e^x - 1 for x <= 0.
HWY_INLINE FloatVector ExpMinusOne(FloatVector x) {
  const ExpReduction reduced(ClampVector(x, Splat(-20), Splat(0)));
  const FloatVector power = ExpReduction::PowerOfTwo(reduced.biased_exponent);
  return hn::MulAdd(hn::Mul(reduced.remainder, power), reduced.slope, hn::Sub(power, Splat(1)));
}

// Returns factor * sigmoid(x).
HWY_INLINE FloatVector MulSigmoid(FloatVector factor, FloatVector x) {
  const FloatVector exponent = hn::Mul(x, Splat(-std::numbers::log2e_v<float>));
  // For exponents below -30, adding the power to 1 does not change the float sum.
  return hn::Div(factor, hn::Add(Splat(1), Exp2(ClampVector(exponent, Splat(-30), Splat(128)))));
}

// Returns tanh(x) by a fitted rational approximation, which reaches 1 before |x| = 10.
HWY_INLINE FloatVector Tanh(FloatVector x) {
  x = ClampVector(x, Splat(-10), Splat(10));
  const FloatVector square = hn::Mul(x, x);
  const FloatVector numerator = EvaluatePolynomial(square, 1.0F, 0.133826881F, 0.00349745865F,
                                                   2.06358372e-05F, 1.33843091e-08F);
  const FloatVector denominator = EvaluatePolynomial(square, 1.0F, 0.467160094F, 0.0258843647F,
                                                     0.000328851889F, 7.7902571e-07F);
  return ClampVector(hn::Div(hn::Mul(x, numerator), denominator), Splat(-1), Splat(1));
}

HWY_INLINE hn::Mask<FloatTag> IsPositiveNormal(FloatVector x) {
  return IsInRange(x, std::numeric_limits<float>::min(), std::numeric_limits<float>::max());
}

HWY_INLINE FloatVector Rsqrt(FloatVector x) {
  // Without AVX-512, the hardware estimate is too inaccurate, or refining it is no faster than a
  // division.
  if constexpr (!kIsAvx512) return hn::Div(Splat(1), hn::Sqrt(x));
  const FloatVector estimate = hn::ApproximateReciprocalSqrt(x);
  const FloatVector error = hn::NegMulAdd(hn::Mul(x, estimate), estimate, Splat(1));
  // For x = 0 and x = infinity, `estimate` is exact and `error` is NaN.
  return hn::IfThenElse(hn::IsNaN(error), estimate,
                        hn::MulAdd(hn::Mul(estimate, Splat(0.5F)), error, estimate));
}

// The range reduction of the logarithm: log(x) = exponent * log(2) + remainder. `x` must be normal
// and positive.
struct LogReduction {
  HWY_INLINE explicit LogReduction(FloatVector x) {
    const IntVector bits = hn::BitCast(IntTag(), x);
    const IntVector min_mantissa_bits =
        hn::BitCast(IntTag(), Splat(std::numbers::sqrt2_v<float> / 2));
    const IntVector power = hn::ShiftRight<23>(hn::Sub(bits, min_mantissa_bits));
    const FloatVector mantissa = hn::BitCast(FloatTag(), hn::Sub(bits, hn::ShiftLeft<23>(power)));
    exponent = hn::ConvertTo(FloatTag(), power);
    // log(m) = 2 * atanh((m - 1) / (m + 1)).
    const FloatVector s = hn::Div(hn::Sub(mantissa, Splat(1)), hn::Add(mantissa, Splat(1)));
    remainder = hn::Mul(
        s, EvaluatePolynomial(hn::Mul(s, s), 2.0F, 0.666667762F, 0.399775595F, 0.29871362F));
  }

  FloatVector exponent;
  FloatVector remainder;
};

HWY_INLINE FloatVector Log(FloatVector x) {
  const LogReduction reduced(x);
  return ApplyScalarFallback(
      hn::MulAdd(reduced.exponent, Splat(std::numbers::ln2_v<float>), reduced.remainder),
      IsPositiveNormal(x), x, x, [](float a, float /*b*/) { return std::log(a); });
}

// Returns log(1 + e^x) = max(x, 0) + log(1 + t), where t = e^-|x| cannot overflow.
HWY_INLINE FloatVector Softplus(FloatVector x) {
  const FloatVector t = Exp(hn::Neg(hn::Abs(x)));
  // log(1 + t) = 2 * t * r * (1 + s^2 / 3 + s^4 / 5 + ...), where r = 1 / (2 + t) and s = t * r.
  const FloatVector r = hn::Div(Splat(1), hn::Add(t, Splat(2)));
  // The lower bound keeps the square from being subnormal, which is slow, and does not change the
  // sum.
  const FloatVector s = hn::Mul(hn::Max(t, Splat(0x1p-20F)), r);
  const FloatVector series = EvaluatePolynomial(hn::Mul(s, s), 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7,
                                                2.0F / 9, 2.0F / 11, 2.0F / 13);
  return hn::MulAdd(t, hn::Mul(r, series), hn::Max(x, Splat(0)));
}

// Returns x^y. The approximation error grows with |y|, so lanes with |y| > 4 use std::pow.
HWY_INLINE FloatVector Power(FloatVector x, FloatVector y) {
  const LogReduction reduced(x);
  // The fused multiply-subtract computes the fractional part of y * exponent without an
  // intermediate rounding.
  const FloatVector integer_part = hn::Round(hn::Mul(y, reduced.exponent));
  const FloatVector fraction = hn::MulSub(y, reduced.exponent, integer_part);
  const ExpReduction reduced_exp(
      hn::MulAdd(y, reduced.remainder, hn::Mul(fraction, Splat(std::numbers::ln2_v<float>))));
  const IntVector exponent =
      hn::Add(reduced_exp.biased_exponent, hn::ConvertInRangeTo(IntTag(), integer_part));
  const FloatVector power = hn::Mul(reduced_exp.mantissa(), ExpReduction::PowerOfTwo(exponent));
  const auto is_zero =
      hn::And(hn::RebindMask(FloatTag(), hn::Eq(hn::BitCast(IntTag(), x), hn::Zero(IntTag()))),
              hn::Gt(y, Splat(0)));
  const auto is_in_domain = hn::And(IsInRange(x, 0x1p-30F, 0x1p30F), IsInRange(y, -4, 4));
  return ApplyScalarFallback(hn::IfThenZeroElse(is_zero, power),
                             HWY_NATIVE_FMA ? hn::Or(is_zero, is_in_domain) : is_zero, x, y,
                             [](float a, float b) { return std::pow(a, b); });
}

// Returns sin(x) if `kIsSine`, and otherwise cos(x).
template <bool kIsSine>
HWY_INLINE FloatVector SinOrCos(FloatVector x) {
  // Cody-Waite reduction: the first two parts of pi have few mantissa bits, so their multiples are
  // exact.
  constexpr float kPiHigh = 0x1.922p1F;  // NOLINT(modernize-use-std-numbers)
  constexpr float kPiMiddle = -0x1.2afp-17F;
  constexpr auto kPiLow = static_cast<float>(std::numbers::pi - kPiHigh - kPiMiddle);
  // Up to the sign, both functions equal the sine of the distance from `x` to their nearest zero.
  const FloatVector inverse_pi = Splat(std::numbers::inv_pi_v<float>);
  const FloatVector shifted =
      kIsSine ? hn::MulAdd(x, inverse_pi, Splat(kMagicBias))
              : hn::Add(hn::MulAdd(x, inverse_pi, Splat(0.5F)), Splat(kMagicBias));
  FloatVector half_periods = hn::Sub(shifted, Splat(kMagicBias));
  if constexpr (!kIsSine) half_periods = hn::Sub(half_periods, Splat(0.5F));
  FloatVector remainder = hn::NegMulAdd(half_periods, Splat(kPiHigh), x);
  remainder = hn::NegMulAdd(half_periods, Splat(kPiLow),
                            hn::NegMulAdd(half_periods, Splat(kPiMiddle), remainder));
  const FloatVector ratio = EvaluatePolynomial(hn::Mul(remainder, remainder), 1.0F, -0.166666595F,
                                               0.00833306521F, -0.000198095215F, 2.60559026e-06F);
  const IntVector sign = hn::ShiftLeft<31>(hn::BitCast(IntTag(), shifted));
  constexpr float kMaxArgument = 1000;
  return ApplyScalarFallback(
      hn::Mul(hn::Xor(remainder, hn::BitCast(FloatTag(), sign)), ratio),
      hn::Le(hn::Abs(x), Splat(kMaxArgument)), x, x,
      [](float a, float /*b*/) { return kIsSine ? std::sin(a) : std::cos(a); });
}

// Returns the cumulative distribution function of the standard normal distribution, with an error
// below 2e-7. The polynomial is a fit to log2 of the tail probability. It is -127 at |x| = 12.978,
// which makes the tail probability zero.
HWY_INLINE FloatVector NormalCdf(FloatVector x) {
  const FloatVector tail = Exp2(
      EvaluatePolynomial(hn::Min(hn::Abs(x), Splat(12.978F)), -1.0F, -1.15112184F, -0.459041522F,
                         -0.053027656F, 0.00782349766F, -0.000689339335F, 2.38613789e-05F));
  return hn::IfThenElse(hn::Lt(x, Splat(0)), tail, hn::Sub(Splat(1), tail));
}

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
