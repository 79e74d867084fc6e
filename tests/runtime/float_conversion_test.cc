#include "twite/float_conversion.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

namespace twite::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(FloatConversionTest, QuantizesAndDequantizes) {
  Tensor tensor(DataType::kInt8,
                std::make_shared<Quantization>(Quantization{.scales = {0.5}, .zero_points = {1}}));
  ASSERT_TRUE(tensor.SetShape({4}).ok());
  std::vector<float> values = {1, -0.25, 1000, NAN};
  ASSERT_TRUE(WriteFromFloats(values, tensor).ok());
  EXPECT_THAT(tensor.values<int8_t>(), ElementsAre(3, 0, 127, 1));
  ASSERT_TRUE(ReadAsFloats(tensor, absl::MakeSpan(values)).ok());
  EXPECT_THAT(values, ElementsAre(1, -0.5, 63, 0));
}

TEST(FloatConversionTest, RejectsAWrongTypeOrSizeAndAMissingValue) {
  std::vector<float> values = {1};
  Tensor strings(DataType::kString);
  EXPECT_THAT(WriteFromFloats(values, strings).message(), HasSubstr("is string[]"));
  Tensor scalar(DataType::kFloat32);
  EXPECT_THAT(WriteFromFloats({1, 2}, scalar).message(), HasSubstr("there are 2 float values"));
  EXPECT_THAT(ReadAsFloats(scalar, absl::MakeSpan(values)).message(), HasSubstr("has no value"));
}

}  // namespace
}  // namespace twite::test
