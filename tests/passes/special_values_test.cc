// Tests that NaN and infinities reach exactly the outputs that they reach on the reference kernels.
#include <gtest/gtest.h>

#include <string>

#include "tests/generators/trial.h"

namespace twite::test {
namespace {

class SpecialValuesTest : public testing::TestWithParam<std::string> {};

TEST_P(SpecialValuesTest, PropagateAsInTheReference) {
  ExpectAgreement(*FindGenerator(GetParam()),
                  {{.count = 15, .elements = 600, .special_values = true}});
}

INSTANTIATE_TEST_SUITE_P(, SpecialValuesTest,
                         testing::Values("AnyLayerAndActivation", "Attention", "BroadcastOperand",
                                         "ChannelsFirst", "ConvolutionAndNeighbours",
                                         "DilationByBatch", "ImageNetwork", "Normalization",
                                         "BatchMatMulOfCopies", "SequenceConvolution"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace twite::test
