// Compares the approximating micro-kernels with double precision on each Highway target.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "kernels/microkernels/elementwise/elementwise.h"
#include "tests/generators/trial.h"
#include "twite/op_case.h"

namespace twite::test {
namespace {

using cpu::ElementwiseOpcode;
using Limits = std::numeric_limits<float>;

struct FunctionCase {
  const char* name;
  ElementwiseOpcode op;
  double (*exact)(double x, double y);
  double max_ulps;  // The error bound, in units in the last place.
  float y = 0;
  // The error of a result smaller than this is measured in ULPs of this value.
  float min_magnitude = Limits::min();
};

// Returns floats of both signs and all magnitudes, followed by the special values.
std::vector<float> GenerateArguments() {
  std::vector<float> arguments;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 40009)
    arguments.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  arguments.insert(arguments.end(), {-0.0F, 1, Limits::infinity(), -Limits::infinity(),
                                     Limits::max(), Limits::min(), Limits::denorm_min()});
  return arguments;
}

double ComputeUlpError(float result, double exact, float min_magnitude) {
  const auto rounded = static_cast<float>(exact);
  if (result == rounded || (std::isnan(result) && std::isnan(exact))) return 0;
  if (!std::isfinite(result) || !std::isfinite(rounded)) return Limits::max();
  return std::abs(result - exact) /
         std::ldexp(Limits::epsilon(), std::ilogb(std::max(std::abs(rounded), min_magnitude)));
}

double Pow(double x, double y) { return std::pow(x, y); }

constexpr FunctionCase kFunctions[] = {
    {"exp", ElementwiseOpcode::kExp, [](double x, double) { return std::exp(x); }, 2},
    {"log", ElementwiseOpcode::kLog, [](double x, double) { return std::log(x); }, 3},
    {"softplus", ElementwiseOpcode::kSoftplus,
     [](double x, double) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }, 5},
    {"rsqrt", ElementwiseOpcode::kRsqrt, [](double x, double) { return 1 / std::sqrt(x); }, 2},
    {"sin", ElementwiseOpcode::kSin, [](double x, double) { return std::sin(x); }, 3},
    {"cos", ElementwiseOpcode::kCos, [](double x, double) { return std::cos(x); }, 3},
    {"tanh", ElementwiseOpcode::kTanh, [](double x, double) { return std::tanh(x); }, 5},
    {"pow", ElementwiseOpcode::kPower, Pow, 3, 0.5F},
    {"pow", ElementwiseOpcode::kPower, Pow, 3, -0.75F},
    {"pow", ElementwiseOpcode::kPower, Pow, 6, 3.9F},
    {"pow", ElementwiseOpcode::kPower, Pow, 6, -4},
    {"logistic", ElementwiseOpcode::kLogistic,
     [](double x, double) { return 1 / (1 + std::exp(-x)); }, 4, 0, 0.25F},
    {"gelu", ElementwiseOpcode::kGelu,
     [](double x, double) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }, 4, 0, 0.5F},
};

TEST(AccuracyTest, FunctionsAreWithinTheirUlpBounds) {
  std::vector<float> x = GenerateArguments();
  const int64_t count = std::ssize(x);
  x.resize(count + Memory::kPadding);
  std::vector<float> results(count);
  for (const int64_t target : ScopedTarget::GetSupportedTargets()) {
    const ScopedTarget scope(target);
    for (const FunctionCase& function : kFunctions) {
      const std::vector<float> y(cpu::kVectorBytes, function.y);
      const cpu::ElementwiseMicrokernel microkernel =
          cpu::FindElementwiseMicrokernel(function.op, DataType::kFloat32);
      // The pow micro-kernel exists only on targets with fused multiply-add.
      if (microkernel == nullptr && function.op == ElementwiseOpcode::kPower) continue;
      ASSERT_NE(microkernel, nullptr) << function.name;
      microkernel({x.data()}, {y.data(), cpu::ElementwiseOperand::kBroadcast}, {x.data()}, {},
                  results.data(), count);
      double max_error = 0;
      float worst_argument = 0;
      for (int64_t i = 0; i < count; ++i) {
        const double ulps =
            ComputeUlpError(results[i], function.exact(x[i], function.y), function.min_magnitude);
        if (ulps > max_error) worst_argument = x[i];
        max_error = std::max(max_error, ulps);
      }
      EXPECT_LE(max_error, function.max_ulps) << function.name << " at " << worst_argument << ", "
                                              << function.y << " on target " << target;
    }
  }
}

TEST(AccuracyTest, SaturatingFunctionsReachTheirLimits) {
  const TestTensor x = F32({4}, {20, -20, 1e30, -1e30});
  for (const int64_t target : ScopedTarget::GetSupportedTargets()) {
    const ScopedTarget scope(target);
    ExpectOp({.op = BuiltinOperator_TANH,
              .inputs = {x},
              .outputs = {F32({4}, {1, -1, 1, -1})},
              .tolerance = 0,
              .comparison = {.registry = ScopedTarget::GetRegistry()}});
    ExpectOp({.op = BuiltinOperator_GELU,
              .inputs = {x},
              .outputs = {F32({4}, {20, 0, 1e30, 0})},
              .tolerance = 0,
              .comparison = {.registry = ScopedTarget::GetRegistry()}});
  }
}

// Returns bin (u, v) of the 2D discrete Fourier transform of `image`, computed by definition.
std::complex<double> ComputeDftBin(const float* image, const Shape& shape, const Shape& lengths,
                                   int64_t u, int64_t v) {
  std::complex<double> sum = 0;
  for (int64_t y = 0; y < std::min(shape[1], lengths[0]); ++y) {
    for (int64_t x = 0; x < std::min(shape[2], lengths[1]); ++x) {
      const double phase_cycles = (static_cast<double>(u * y) / static_cast<double>(lengths[0])) +
                                  (static_cast<double>(v * x) / static_cast<double>(lengths[1]));
      sum +=
          double{image[(y * shape[2]) + x]} * std::polar(1.0, -2 * std::numbers::pi * phase_cycles);
    }
  }
  return sum;
}

TEST(AccuracyTest, FourierTransformsMatchTheirDefinition) {
  // Each case is the input shape and the FFT lengths.
  const std::pair<Shape, Shape> cases[] = {{{37, 1, 50}, {1, 64}}, {{3, 1, 140}, {1, 128}},
                                           {{19, 1, 1}, {1, 2}},   {{2, 19, 33}, {16, 32}},
                                           {{1, 21, 3}, {32, 4}},  {{2, 3, 2}, {2, 1}}};
  RandomGenerator random(1);
  for (const auto& [shape, lengths] : cases) {
    std::vector<float> images(shape.NumElements());
    for (float& value : images) value = static_cast<float>(random.UniformReal(-1, 1));
    const Shape bins = {shape[0], lengths[0], (lengths[1] / 2) + 1};
    std::vector<std::complex<double>> spectra(bins.NumElements());
    for (int64_t i = 0; i < std::ssize(spectra); ++i) {
      spectra[i] = ComputeDftBin(&images[i / (bins[1] * bins[2]) * shape[1] * shape[2]], shape,
                                 lengths, i / bins[2] % bins[1], i % bins[2]);
    }
    for (const int64_t target : ScopedTarget::GetSupportedTargets()) {
      const ScopedTarget scope(target);
      ExpectOp({.op = BuiltinOperator_RFFT2D,
                .inputs = {F32(shape, images), I32({2}, {lengths[0], lengths[1]}).Const()},
                .outputs = {C64(bins, spectra)},
                .tolerance = 2e-5,
                .comparison = {.registry = ScopedTarget::GetRegistry()}});
    }
  }
}

}  // namespace
}  // namespace twite::test
