#include "tests/harness/tolerance.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "twite/scalar.h"
#include "twite/schema/builtin_operator_generated.h"
#include "twite/tensor_text.h"

namespace twite::test {
namespace {

using Complex = std::complex<double>;

// Returns a relative error of a few units in the last place of `type`, or 0 for an exact type.
double GetPrecision(DataType type) {
  if (type == DataType::kFloat64 || type == DataType::kComplex128) return 1e-12;
  if (type == DataType::kFloat32 || type == DataType::kComplex64) return 1e-5;
  if (type == DataType::kFloat16) return 2e-3;
  return type == DataType::kBFloat16 ? 1.6e-2 : 0;
}

Scalar GetElement(const Tensor& tensor, int64_t index) {
  return Scalar::Load(tensor.type(), tensor.data(), index);
}

// Returns the `fraction` quantile of the finite, nonzero magnitudes in `tensor`, but at least 1.
double ComputeMagnitudeQuantile(const Tensor& tensor, double fraction) {
  std::vector<double> magnitudes;
  const bool is_float = tensor.type() == DataType::kFloat32;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double size = is_float ? std::abs(tensor.data<float>()[i])
                                 : std::abs(*GetElement(tensor, i).To<Complex>());
    if (std::isfinite(size) && size > 0) magnitudes.push_back(size);
  }
  if (magnitudes.empty()) return 1;
  const auto quantile =
      magnitudes.begin() + std::lround(fraction * static_cast<double>(magnitudes.size() - 1));
  std::nth_element(magnitudes.begin(), quantile, magnitudes.end());
  return std::max(*quantile, 1.0);
}

template <typename Predicate>
bool HasNode(const Model& model, Predicate predicate) {
  for (const SubgraphInfo& subgraph : model.subgraphs()) {
    for (const OperatorInfo& op : subgraph.operators) {
      if (predicate(subgraph, op)) return true;
    }
  }
  return false;
}

bool IsRandom(const SubgraphInfo& /*subgraph*/, const OperatorInfo& op) {
  return op.code == schema::BuiltinOperator_RANDOM_UNIFORM ||
         op.code == schema::BuiltinOperator_RANDOM_STANDARD_NORMAL ||
         op.code == schema::BuiltinOperator_MULTINOMIAL;
}

// Returns whether `op` has float activations and quantized weights.
bool IsHybrid(const SubgraphInfo& subgraph, const OperatorInfo& op) {
  bool has_floats = false;
  bool has_quantized = false;
  for (const int32_t index : op.inputs) {
    if (index < 0) continue;
    has_floats |= kFloatTypes.contains(subgraph.tensors[index].type);
    has_quantized |= subgraph.tensors[index].quantization != nullptr;
  }
  return has_floats && has_quantized;
}

// If `output` is the DEQUANTIZE of a computed tensor, returns that tensor's scale, otherwise 0.
double GetDequantizedScale(const SubgraphInfo& subgraph, const Tensor& output) {
  for (const OperatorInfo& op : subgraph.operators) {
    if (op.code != schema::BuiltinOperator_DEQUANTIZE || op.outputs[0] != output.index()) continue;
    const TensorInfo& input = subgraph.tensors[op.inputs[0]];
    const bool is_input_or_constant =
        !input.stored.empty() ||
        std::count(subgraph.inputs.begin(), subgraph.inputs.end(), op.inputs[0]) > 0;
    if (input.quantization != nullptr && !is_input_or_constant) return input.quantization->scale();
  }
  return 0;
}

bool IsNear(double actual, double expected, double max_difference) {
  if (std::isnan(actual) || std::isnan(expected)) return std::isnan(actual) && std::isnan(expected);
  return actual == expected || std::abs(actual - expected) <= max_difference;
}

bool IsNear(const Scalar& actual, const Scalar& expected, Tolerance tolerance) {
  if (actual.value() == expected.value()) return true;
  if (std::holds_alternative<std::string_view>(actual.value())) return false;
  if (std::holds_alternative<int64_t>(actual.value()) ||
      std::holds_alternative<uint64_t>(actual.value())) {
    // Subtract as integers, because a double would lose the low bits.
    const uint64_t difference = *actual.To<uint64_t>() - *expected.To<uint64_t>();
    return static_cast<double>(std::min(difference, -difference)) <= tolerance.absolute;
  }
  const Complex a = *actual.To<Complex>();
  const Complex b = *expected.To<Complex>();
  const double size = std::isfinite(std::abs(b)) ? std::abs(b) : 0;
  const double max_difference = tolerance.absolute + (tolerance.relative * size);
  return IsNear(a.real(), b.real(), max_difference) && IsNear(a.imag(), b.imag(), max_difference);
}

std::string FormatElementsNear(const Tensor& tensor, int64_t index) {
  constexpr int64_t kPrintedCount = 24;
  const int64_t begin = index / kPrintedCount * kPrintedCount;
  const int64_t end = std::min(begin + kPrintedCount, tensor.size());
  return absl::StrCat(begin > 0 ? "...," : "", PrintElements(tensor, {begin, end}),
                      end < tensor.size() ? ",..." : "");
}

}  // namespace

Tolerance GetLiteralTolerance(DataType type) { return {GetPrecision(type), GetPrecision(type)}; }

Tolerance ComputeKernelTolerance(const Model& model, const Tensor& reference,
                                 double tolerance_scale) {
  // Two kernels round at different points and accumulate in different orders.
  constexpr double kRoundingFactor = 3;
  // The error from quantizing activations to 8 bits, relative to the largest output.
  constexpr double kHybridError = 0.02;
  if (std::isinf(tolerance_scale) || HasNode(model, IsRandom)) {
    return {.absolute = std::numeric_limits<double>::infinity()};
  }
  if (reference.is_quantized()) return {.absolute = tolerance_scale};
  const double relative = kRoundingFactor * GetPrecision(reference.type());
  if (relative == 0) return {};
  // After cancellation a sum keeps the absolute error of its terms, estimated from the median.
  double absolute = relative * ComputeMagnitudeQuantile(reference, 0.5);
  if (HasNode(model, IsHybrid)) absolute += kHybridError * ComputeMagnitudeQuantile(reference, 1);
  absolute += GetDequantizedScale(model.subgraphs()[0], reference);
  return {tolerance_scale * absolute, tolerance_scale * relative};
}

absl::Status CompareTensors(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  TWITE_REQUIRE(actual.type() == expected.type() && actual.shape() == expected.shape(),
                "the tensor is ", actual, ", but should be ", expected);
  if (std::isinf(tolerance.absolute) || actual.size() == 0) return absl::OkStatus();
  TWITE_REQUIRE(actual.data() != nullptr && expected.data() != nullptr, "the tensor ", actual,
                " or its expected value has no data");
  const size_t size = actual.element_size();
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (std::memcmp(actual.data() + (i * size), expected.data() + (i * size), size) == 0) continue;
    TWITE_REQUIRE(IsNear(GetElement(actual, i), GetElement(expected, i), tolerance), "element ", i,
                  " of ", actual, " is ", PrintElements(actual, {i, i + 1}), ", but should be ",
                  PrintElements(expected, {i, i + 1}),
                  "\n    actual: ", FormatElementsNear(actual, i),
                  "\n  expected: ", FormatElementsNear(expected, i));
  }
  return absl::OkStatus();
}

}  // namespace twite::test
