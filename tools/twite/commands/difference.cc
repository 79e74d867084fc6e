#include "tools/twite/commands/difference.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <optional>

#include "tools/twite/formats/conversions.h"
#include "twite/scalar.h"
#include "twite/tensor_text.h"

namespace twite::cli {
namespace {

using Complex = std::complex<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr TypeSet kInexactTypes = kAnyFloatTypes | kComplexTypes;

Scalar GetElement(const Tensor& tensor, int64_t index) {
  return Scalar::Load(tensor.type(), tensor.data(), index);
}

// Returns element `index` of `tensor`, or 0 if that is a string.
Complex GetNumber(const Tensor& tensor, int64_t index) {
  if (tensor.type() == DataType::kFloat32) return tensor.data<float>()[index];
  return GetElement(tensor, index).To<Complex>().value_or(0);
}

bool IsNan(Complex number) { return std::isnan(number.real()) || std::isnan(number.imag()); }

double ComputeDistance(Complex a, Complex b) {
  if (a == b || (IsNan(a) && IsNan(b))) return 0;
  return IsNan(a - b) ? kInfinity : std::abs(a - b);
}

Difference CompareExactly(const Tensor& actual, const Tensor& expected) {
  Difference difference;
  int64_t mismatch_count = 0;
  for (int64_t i = 0; i < actual.size(); ++i) {
    const bool same_type = actual.type() == expected.type();
    const Complex a = GetNumber(actual, i);
    const Complex b = GetNumber(expected, i);
    if (same_type ? GetElement(actual, i).value() == GetElement(expected, i).value() : a == b)
      continue;
    if (mismatch_count++ == 0)
      difference = {kInfinity, ComputeDistance(a, b), i, a.real(), b.real()};
  }
  difference.mismatch_fraction =
      static_cast<double>(mismatch_count) / static_cast<double>(actual.size());
  return difference;
}

Difference CompareFloats(const Tensor& actual, const Tensor& expected, double quantization_step) {
  Difference difference;
  double magnitude = 0;
  for (int64_t i = 0; i < actual.size(); ++i) {
    const Complex a = GetNumber(actual, i);
    const Complex b = GetNumber(expected, i);
    if (const double size = std::abs(b); std::isfinite(size)) magnitude = std::max(magnitude, size);
    if (const double distance = ComputeDistance(a, b); distance > difference.absolute) {
      difference = {0, distance, i, a.real(), b.real()};
    }
  }
  if (difference.absolute > 0) difference.relative = difference.absolute / magnitude;
  // The extra half step allows for the rounding of the dequantized values.
  difference.is_one_step = difference.absolute < 1.5 * quantization_step;
  return difference;
}

}  // namespace

absl::StatusOr<Difference> Difference::Compute(const Tensor& actual, const Tensor& expected) {
  TWITE_REQUIRE(actual.shape() == expected.shape() &&
                    (actual.type() == DataType::kString) == (expected.type() == DataType::kString),
                "it is ", actual, ", but should be ", expected);
  if (actual.size() == 0) return Difference();
  TWITE_REQUIRE(actual.data() != nullptr && expected.data() != nullptr, "it is never computed");
  if (actual.is_quantized()) {
    TWITE_ASSIGN(const Tensor floats, ToFloat32(actual));
    TWITE_ASSIGN(const Tensor expected_floats, ToFloat32(expected));
    return CompareFloats(floats, expected_floats, actual.scale());
  }
  if (kInexactTypes.contains(actual.type())) return CompareFloats(actual, expected, 0);
  return CompareExactly(actual, expected);
}

absl::Status Tolerance::Check(const Tensor& actual, const Tensor& expected) const {
  if (actual.is_quantized() && !expected.is_quantized()) {
    TWITE_ASSIGN(const Tensor floats, ToFloat32(actual));
    return Check(floats, expected);
  }
  for (int64_t i = 0; i < actual.size() && absolute != kInfinity; ++i) {
    const Complex a = GetNumber(actual, i);
    const Complex b = GetNumber(expected, i);
    const double max_distance =
        absolute + (std::isfinite(std::abs(b)) ? relative * std::abs(b) : 0);
    // Strings and 64-bit integers are compared exactly, because a double cannot represent them all.
    const bool is_exact = actual.type() == expected.type() &&
                          (actual.type() == DataType::kString ||
                           (max_distance == 0 && !kInexactTypes.contains(actual.type())));
    TWITE_REQUIRE(is_exact ? GetElement(actual, i).value() == GetElement(expected, i).value()
                           : ComputeDistance(a, b) <= max_distance,
                  "element ", i, " is ", PrintElements(actual, {i, i + 1}), ", against ",
                  PrintElements(expected, {i, i + 1}), ", and the file allows ", max_distance);
  }
  return absl::OkStatus();
}

std::optional<int64_t> FindNan(const Tensor& tensor) {
  if (!kInexactTypes.contains(tensor.type()) || tensor.data() == nullptr) return std::nullopt;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (IsNan(GetNumber(tensor, i))) return i;
  }
  return std::nullopt;
}

}  // namespace twite::cli
