// The properties of direct convolution that Winograd convolution has to keep.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/generators/trial.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

// With this many channels, Winograd is faster than direct convolution on every target. The count is
// not a multiple of the vector length.
constexpr int64_t kChannels = 43;

using PixelFunction = std::function<float(int64_t y, int64_t x, int64_t channel)>;

// Returns a value in [-1, 1] that varies irregularly with its arguments.
float GetNoise(int64_t y, int64_t x, int64_t channel) {
  return static_cast<float>(std::sin((y * y * 12.9898) + (x * 78.233) + (channel * x * 37.719) +
                                     (channel * channel * 4.581) + (channel * y * 1.7)));
}

int AddConvolution(ModelBuilder& model, int input, const std::string& padding = "SAME") {
  const int weights = model.Add(F32({kChannels, 3, 3, kChannels}).Between(-0.1, 0.1).Const());
  return model.Op(BuiltinOperator_CONV_2D, {input, weights}, F32(),
                  "Conv2DOptions {stride_h: 1, stride_w: 1, padding: " + padding + "}");
}

// Returns output 0 for an input in which every image has the values of `get_pixel`.
std::vector<float> RunModel(const ModelBuilder& model, const PixelFunction& get_pixel,
                            int num_threads = 1) {
  Interpreter interpreter = OrDie(Interpreter::Create(
      OrDie(model.Build()), ScopedTarget::GetRegistry(KernelSet::kWithoutDelegates),
      {.num_threads = num_threads}));
  OrDie(interpreter.AllocateTensors());
  Tensor& input = *interpreter.inputs()[0];
  for (int64_t i = 0; i < input.size(); ++i) {
    const int64_t pixel = i / kChannels;
    input.data<float>()[i] =
        get_pixel(pixel / input.dim(2) % input.dim(1), pixel % input.dim(2), i % kChannels);
  }
  OrDie(interpreter.Invoke());
  const absl::Span<const float> output = interpreter.outputs()[0]->values<float>();
  return {output.begin(), output.end()};
}

TEST(WinogradTest, InputThatIsConstantAlongAnAxisGivesEqualOutputs) {
  for (const int64_t target : ScopedTarget::GetSupportedTargets()) {
    const ScopedTarget scope(target);
    // The last tile has each possible size.
    for (const int64_t side : {24, 25, 26, 27}) {
      ModelBuilder model;
      const int input = model.Add(F32({1, side + 2, side + 2, kChannels}));
      model.SetOutputs({AddConvolution(model, input, "VALID")});
      for (const int varying_axes : {0, 1, 2}) {
        const int64_t y_factor = varying_axes & 1;
        const int64_t x_factor = varying_axes >> 1;
        const std::vector<float> output = RunModel(model, [&](int64_t y, int64_t x, int64_t c) {
          return GetNoise(y * y_factor, x * x_factor, c);
        });
        int64_t mismatch_count = 0;
        for (int64_t i = 0; i < std::ssize(output); ++i) {
          const int64_t pixel = i / kChannels;
          const int64_t first = (pixel / side * y_factor * side) + (pixel % side * x_factor);
          if (output[i] != output[(first * kChannels) + (i % kChannels)]) ++mismatch_count;
        }
        EXPECT_EQ(mismatch_count, 0) << "side " << side << ", varying_axes " << varying_axes;
      }
    }
  }
}

TEST(WinogradTest, AnOutlierChangesOnlyItsReceptiveField) {
  constexpr int64_t kSide = 22;
  ModelBuilder model;
  model.SetOutputs({AddConvolution(model, model.Add(F32({1, kSide, kSide, kChannels})))});
  RandomGenerator random(1);
  for (const int64_t target : ScopedTarget::GetSupportedTargets()) {
    const ScopedTarget scope(target);
    const std::vector<float> expected = RunModel(model, GetNoise);
    for (const double outlier : {1e2, -4e2, 1e3, 1e4, -1e9, 3e38, kInf, kNaN}) {
      const int64_t row = random.UniformInt(0, kSide - 1);
      const int64_t column = random.UniformInt(0, kSide - 1);
      const auto channel = random.Pick<int64_t>({0, kChannels - 1});
      const std::vector<float> actual = RunModel(model, [&](int64_t y, int64_t x, int64_t c) {
        return y == row && x == column && c == channel ? static_cast<float>(outlier)
                                                       : GetNoise(y, x, c);
      });
      for (int64_t i = 0; i < std::ssize(actual); ++i) {
        const int64_t pixel = i / kChannels;
        if (std::abs((pixel / kSide) - row) <= 1 && std::abs((pixel % kSide) - column) <= 1) {
          continue;
        }
        ASSERT_NEAR(actual[i], expected[i], 2e-4) << "outlier " << outlier << ", pixel " << pixel;
      }
    }
  }
}

TEST(WinogradTest, AWindowOfZerosGivesExactlyZero) {
  constexpr int64_t kSide = 24;
  ModelBuilder model;
  model.SetOutputs({AddConvolution(model, model.Add(F32({1, kSide, kSide, kChannels})))});
  for (const int64_t boundary : {8, 9, 10, 11}) {
    const std::vector<float> output = RunModel(model, [&](int64_t y, int64_t x, int64_t c) {
      return y < boundary ? 0 : GetNoise(y, x, c);
    });
    const int64_t zero_count = (boundary - 1) * kSide * kChannels;
    EXPECT_EQ(std::count(output.begin(), output.begin() + zero_count, 0.0F), zero_count);
  }
}

TEST(WinogradTest, OutputsDoNotDependOnThreadsTilingOrBatch) {
  // The outliers make some tiles use direct convolution.
  const PixelFunction get_pixel = [](int64_t y, int64_t x, int64_t c) {
    return GetNoise(y, x, c) * (y % 11 == 5 && x % 13 == 2 ? 1e6F : 1);
  };
  for (const Shape& image : {Shape{13, 14}, Shape{30, 29}, Shape{203, 45}}) {
    const auto run = [&](int64_t batch, int num_threads) {
      ModelBuilder model;
      const int input = model.Add(F32({batch, image[0], image[1], kChannels}));
      const int convolved = AddConvolution(model, model.Op(BuiltinOperator_NEG, {input}, F32()));
      model.SetOutputs({model.Op(BuiltinOperator_ABS, {convolved}, F32())});
      return RunModel(model, get_pixel, num_threads);
    };
    const std::vector<float> expected = run(1, 1);
    for (const int num_threads : {2, 3, 5}) {
      const std::vector<float> actual = run(num_threads % 2 == 0 ? 2 : 1, num_threads);
      EXPECT_TRUE(std::equal(expected.rbegin(), expected.rend(), actual.rbegin()))
          << "height " << image[0] << ", " << num_threads << " threads";
    }
  }
}

TEST(WinogradTest, PeakFindingKeepsTiesBetweenEqualWindows) {
  constexpr int64_t kSide = 24;
  ModelBuilder model;
  const int convolved = AddConvolution(model, model.Add(F32({1, kSide, kSide, kChannels})));
  const int scores = model.Op(BuiltinOperator_MUL, {convolved, convolved}, F32());
  const int peaks = model.Op(BuiltinOperator_MAX_POOL_2D, {scores}, F32(),
                             "Pool2DOptions {padding: SAME, stride_h: 1, stride_w: 1, "
                             "filter_height: 3, filter_width: 3}");
  const int is_peak = model.Op(BuiltinOperator_EQUAL, {scores, peaks}, TestTensor(DataType::kBool));
  model.SetOutputs({model.Op(BuiltinOperator_CAST, {is_peak}, F32())});
  // Rows 0 to 11 are flat, and the tiles of output rows 8 to 11 also read row 12.
  const std::vector<float> output = RunModel(model, [](int64_t y, int64_t x, int64_t c) {
    return y < 12 ? GetNoise(0, 0, c) : GetNoise(y, x, c);
  });
  for (int64_t y = 2; y < 10; ++y) {
    const auto row = output.begin() + (y * kSide * kChannels);
    EXPECT_EQ(std::count(row + (2 * kChannels), row + ((kSide - 2) * kChannels), 0.0F), 0) << y;
  }
}

TEST(WinogradTest, OnlyTheLastLayerBeforeArgMaxChangesAlgorithm) {
  const auto run = [](int layers_before_arg_max) {
    ModelBuilder model;
    const int first = AddConvolution(model, model.Add(F32({1, 24, 24, kChannels})));
    const int last = layers_before_arg_max == 2 ? AddConvolution(model, first) : first;
    const int axis = model.Add(I32({}, {3}).Const());
    model.SetOutputs({first, layers_before_arg_max == 0
                                 ? model.Op(BuiltinOperator_NEG, {last}, F32())
                                 : model.Op(BuiltinOperator_ARG_MAX, {last, axis}, I32())});
    return RunModel(
        model, [](int64_t y, int64_t x, int64_t c) { return std::max(GetNoise(y, x, c), 0.0F); });
  };
  const std::vector<float> winograd = run(0);
  const std::vector<float> direct = run(1);
  EXPECT_TRUE(run(2) == winograd);
  // The two algorithms round differently in every pixel, so no tile of ReLU outputs falls back.
  for (int64_t i = 0; i < std::ssize(direct); i += kChannels) {
    ASSERT_FALSE(std::equal(&direct[i], &direct[i] + kChannels, &winograd[i])) << i / kChannels;
  }
}

}  // namespace
}  // namespace twite::test
