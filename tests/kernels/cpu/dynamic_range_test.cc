// Tests of dynamically quantized layers on float32 inputs that contain NaN and infinity.
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "tests/generators/trial.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

TEST(DynamicRangeTest, NanAffectsOnlyItsReceptiveField) {
  constexpr int64_t kSide = 12;
  constexpr int64_t kChannelCount = 16;
  const Shape shape = {1, kSide, kSide, kChannelCount};
  RandomGraph graph(1, {});
  graph.AddOutput(graph.AddLayer(
      graph.Add(F32(shape)), {.height = {3}, .width = {3}, .use_alternative_weight_type = true}));
  Interpreter interpreter = CreateInterpreter(graph);
  Tensor image = OrDie(F32(shape).ToTensor());
  image.data<float>()[((8 * kSide) + 3) * kChannelCount] = NAN;
  OrDie(interpreter.inputs()[0]->CopyFrom(image));
  OrDie(interpreter.Invoke());
  const absl::Span<const float> output = OrDie(interpreter.GetOutput<float>(0));
  for (int64_t i = 0; i < std::ssize(output); ++i) {
    const int64_t pixel = i / kChannelCount;
    const bool is_affected =
        std::abs((pixel / kSide) - 8) <= 1 && std::abs((pixel % kSide) - 3) <= 1;
    ASSERT_EQ(std::isnan(output[i]), is_affected) << "element " << i;
  }
}

TEST(DynamicRangeTest, ConvolutionsAgreeWithTheReferenceOnNonFiniteValues) {
  const auto generate = [](RandomGraph& graph) {
    const int64_t channel_count = graph.Pick({4, 18, 64, 96});
    const Shape shape = graph.GenerateImageShape(channel_count);
    const Layer::Axis axis = {graph.Pick({1, 1, 2, 3}), 1, graph.Pick({1, 1, 2})};
    const int input = graph.AddInput(F32(shape));
    const int output = graph.AddLayer(input, {.height = axis,
                                              .width = axis,
                                              .groups = graph.Pick({1, 1, 2}),
                                              .activation = graph.GenerateFusedActivation(),
                                              .use_alternative_weight_type = true});
    graph.AddOutput(
        graph.Bernoulli(1, 2)
            ? output
            : graph.Op(BuiltinOperator_ADD, {output, graph.AddInput(F32(shape))}, F32(shape)));
  };
  ExpectAgreement({"DynamicRange", generate}, {{.count = 60, .special_values = true}});
}

TEST(DynamicRangeTest, LowBitWeightsAgreeWithTheReferenceOnNonFiniteValues) {
  ExpectAgreement({"LowBit", GenerateLowBitLayer}, {{.count = 100, .special_values = true}});
}

}  // namespace
}  // namespace twite::test
