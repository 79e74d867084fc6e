#include "kernels/ops/elementwise/fixed_point_sigmoid.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

namespace twite {
namespace {

constexpr int kKnotsPerUnit = 24;

// Linear interpolation underestimates this concave curve. Raising each knot by half of the error at
// the segment's midpoint halves the maximum error.
std::array<uint16_t, FixedPointSigmoid::kKnots> MakeKnots() {
  const auto curve = [](double knot) {
    return 65536 * (1 / (1 + std::exp(-knot / kKnotsPerUnit)));
  };
  std::array<uint16_t, FixedPointSigmoid::kKnots> knots;
  for (int i = 0; i < FixedPointSigmoid::kKnots; ++i) {
    const double midpoint_error = curve(i + 0.5) - ((curve(i) + curve(i + 1)) / 2);
    knots[i] = static_cast<uint16_t>(std::lround(curve(i) + (midpoint_error / 2)));
  }
  knots.back() = UINT16_MAX;
  return knots;
}

bool IsSymmetricInt16(const Tensor& tensor) {
  return tensor.type() == DataType::kInt16 && tensor.is_quantized() &&
         tensor.quantization()->per_tensor() && tensor.zero_point() == 0;
}

// Returns the logistic function of a non-negative `argument`, in units of 2^-25. It saturates at
// the last knot.
int64_t Interpolate(const uint16_t* knots, int64_t argument) {
  constexpr int kBits = FixedPointSigmoid::kFractionBits;
  argument = std::min(argument, FixedPointSigmoid::kLastKnot - 1);
  const int64_t knot = argument >> kBits;
  const int64_t left = knots[knot];
  return (left << kBits) + ((argument - (knot << kBits)) * (knots[knot + 1] - left));
}

// Applies a function that is point-symmetric about the output value `center`. `evaluate_positive`
// computes it for non-negative arguments.
template <typename EvaluatePositive>
void ApplySymmetricFunction(const FixedPointSigmoid& sigmoid, const Tensor& input, Tensor& output,
                            int64_t center, EvaluatePositive evaluate_positive) {
  const auto* quantized = input.data<int16_t>();
  const int64_t rounding_offset = (int64_t{1} << sigmoid.shift) / 2;
  for (int16_t& result : output.values<int16_t>()) {
    const int64_t x = ((*quantized++ * sigmoid.multiplier) + rounding_offset) >> sigmoid.shift;
    const int64_t positive_result = evaluate_positive(std::abs(x));
    result = static_cast<int16_t>(x < 0 ? (2 * center) - positive_result : positive_result);
  }
}

}  // namespace

std::optional<FixedPointSigmoid> FixedPointSigmoid::Create(const Tensor& input,
                                                           const Tensor& output) {
  // Some converters write the output's scale as 1/32767.
  const bool has_q15_scale = std::abs((output.scale() * 32768) - 1) < 5e-5F;
  if (!IsSymmetricInt16(input) || !IsSymmetricInt16(output) || !has_q15_scale) return std::nullopt;
  static const auto knots = MakeKnots();
  // The multiplier is truncated to 15 bits.
  double multiplier = static_cast<double>(input.scale()) * (kKnotsPerUnit << kFractionBits);
  int shift = 0;
  for (; 2 * multiplier <= INT16_MAX && shift < 31; ++shift) multiplier *= 2;
  return FixedPointSigmoid{static_cast<int64_t>(std::min<double>(multiplier, kLastKnot)), shift,
                           knots.data()};
}

void FixedPointSigmoid::ApplyLogistic(const Tensor& input, Tensor& output) const {
  ApplySymmetricFunction(*this, input, output, 1 << 14, [&](int64_t x) {
    return std::min<int64_t>((Interpolate(knots, x) + (1 << 9)) >> 10, INT16_MAX);
  });
}

// tanh(x) = 2 * logistic(2 * x) - 1.
void FixedPointSigmoid::ApplyTanh(const Tensor& input, Tensor& output) const {
  ApplySymmetricFunction(*this, input, output, 0, [&](int64_t x) {
    return ((Interpolate(knots, 2 * x) + (1 << 8)) >> 9) - (1 << 15);
  });
}

}  // namespace twite
