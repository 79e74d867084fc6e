// Tests of the signal processing and the detection operators.
#include <gtest/gtest.h>

#include "twite/op_case.h"

namespace twite::test {
namespace {

TEST(Rfft2dTest, TruncatesAndPadsToTheFftLength) {
  const TestTensor x = F32({1, 3}, {1, 2, 3}).Const();
  ExpectOp({.op = BuiltinOperator_RFFT2D,
            .inputs = {x, I32({2}, {1, 4})},
            .outputs = {C64({1, 3}, {{6, 0}, {-2, -2}, {2, 0}})},
            .then = {{.inputs = {I32({2}, {2, 2})}, .outputs = {C64({2, 2}, {3, -1, 3, -1})}},
                     {.inputs = {I32({2}, {1, 1})}, .outputs = {C64({1, 1}, {1})}},
                     {.inputs = {I32({2}, {1, 3})}, .error = "should be a power of two"}}});
}

TEST(AudioTest, WindowsEachFrameOfASpectrogram) {
  ExpectOp({.op = "AudioSpectrogram",
            .options = "{window_size: 4, stride: 2, magnitude_squared: true}",
            .inputs = {F32({6, 1}).Filled(1)},
            .outputs = {F32({1, 2, 3}, {4, 1, 0, 4, 1, 0})},
            .then = {{.inputs = {F32({3, 1})}, .outputs = {F32({1, 0, 3})}}}});
  ExpectOp({.op = "AudioSpectrogram",
            .options = "{window_size: 4, stride: 0}",
            .inputs = {F32({6, 1})},
            .error = "option 'stride' is 0"});
}

// The expected values are abs(numpy.fft.rfft(frame * hann_window, 8)).
TEST(AudioTest, PadsTheWindowAndSeparatesTheChannelsOfASpectrogram) {
  ExpectOp({.op = "AudioSpectrogram",
            .options = "{window_size: 6, stride: 2, magnitude_squared: false}",
            .inputs = {F32({8, 2}, {1, 0, -2, 1, 3, 4, 0.5, -1, -1, 2, 2, -3, 4, 1, 0, 5})},
            .outputs = {F32(
                {2, 2, 5},
                {2, 1.921723, 3.041381, 3.171274, 1, 4.375, 4.390806, 4.192627, 2.806613, 0.125,
                 3, 3.001226, 1.581139, 4.18242,  6, 0.25,  1.710429, 4.069705, 5.019904, 4.25})}});
}

// LiteRT and a NumPy implementation of the filterbank and the DCT both produce the expected values.
TEST(AudioTest, MfccAppliesTheMelFilterbankAndTheDct) {
  const TestTensor powers =
      F32({1, 2, 17}, {1, 6, 11, 3, 8, 13, 5, 10, 2, 7,  12, 4,  9, 1, 6, 11, 3,
                       1, 8, 2,  9, 3, 10, 4, 11, 5, 12, 6,  13, 7, 1, 8, 2,  9});
  ExpectOp({.op = "Mfcc",
            .options = "{lower_frequency_limit: 100, upper_frequency_limit: 3800, "
                       "filterbank_channel_count: 5, dct_coefficient_count: 4}",
            .inputs = {powers, I32({1}, {8000})},
            .outputs = {F32({1, 2, 4}, {5.539366, -0.837980, -0.063905, -0.032071, 5.361996,
                                        -1.123744, -0.071448, -0.119091})}});
}

TEST(AudioTest, MfccOfSilenceIsTheFloor) {
  // Each channel is log(1e-12), and the first coefficient is their sum times sqrt(2 / 8).
  const TestTensor silence = F32({1, 1, 65}).Filled(0).Const();
  ExpectOp({.op = "Mfcc",
            .options = "{filterbank_channel_count: 8, dct_coefficient_count: 2}",
            .inputs = {silence, I32({}, {8000})},
            .outputs = {F32({1, 1, 2}, {-110.52408, 0})},
            .then = {{.inputs = {I32({}, {0})}, .error = "the sample rate is 0"}}});
}

TEST(HadamardTest, RotatesEachBlock) {
  ExpectOp({.op = "aeq.hadamard_rotation",
            .options = "{hadamard_size: 4, random_binary_vector: [1, 1, 1, -1]}",
            .inputs = {F32({1, 4}, {1, 2, 3, 4})},
            .outputs = {F32({1, 4}, {1, 3, 2, -4})},
            .then = {{.inputs = {F32({1, 6})}, .error = "a power of two that divides 6"}}});
}

TEST(SuppressionTest, DropsOverlapsAndPadsItsOutput) {
  const TestTensor boxes = F32({3, 4}, {0, 0, 1, 1, 1, 1.1, 0, 0, 5, 5, 6, 6}).Const();
  ExpectOp({.op = BuiltinOperator_NON_MAX_SUPPRESSION_V4,
            .inputs = {boxes, F32({3}, {0.5, 0.9, 0.2}), I32({}, {3}), F32({}, {0.5}),
                       F32({}, {0}).Const()},
            .outputs = {I32({3}, {1, 2, 0}), I32({}, {2})},
            .then = {{.inputs = {F32({3}, {kNaN, 0, 1}), I32({}, {2}), F32({}, {0.5})},
                      .outputs = {I32({2}, {2, 0}), I32({}, {1})}},
                     {.inputs = {F32({3}), I32({}, {0}), F32({}, {0.5})},
                      .outputs = {I32({0}), I32({}, {0})}},
                     {.inputs = {F32({3}), I32({}, {1}), F32({}, {2})},
                      .error = "the IoU threshold is 2"}}});
}

TEST(DetectionTest, DecodesBoxesAndClearsTheSlotsOfAnEarlierRun) {
  const TestTensor anchors = F32({2, 4}, {1, 1, 2, 2, 5, 5, 2, 2}).Const();
  ExpectOp(
      {.op = "TFLite_Detection_PostProcess",
       .options =
           "{max_detections: 2, max_classes_per_detection: 1, num_classes: 2, nms_score_threshold: "
           "0.3, nms_iou_threshold: 0.5, y_scale: 10, x_scale: 10, h_scale: 5, w_scale: 5}",
       .inputs = {F32({1, 2, 4}, {0, 0, 0, 0, 10, 0, 0, 0}).Const(),
                  F32({1, 2, 2}, {0.5, 0.1, 0.2, 0.9}), anchors},
       .outputs = {F32({1, 2, 4}, {6, 4, 8, 6, 0, 0, 2, 2}), F32({1, 2}, {1, 0}),
                   F32({1, 2}, {0.9, 0.5}), F32({1}, {2})},
       .then = {{.inputs = {F32({1, 2, 2}).Filled(0)},
                 .outputs = {F32({1, 2, 4}).Filled(0), F32({1, 2}, {0, 0}), F32({1, 2}, {0, 0}),
                             F32({1}, {0})}},
                {.inputs = {F32({1, 1, 2})}, .error = "should have [1,2,2] or [1,2,3]"}}});
}

}  // namespace
}  // namespace twite::test
