// TFLite_Detection_PostProcess converts the box offsets and class scores of an SSD to detections.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/detection/class_scores.h"
#include "kernels/ops/detection/register.h"
#include "kernels/ops/detection/suppression.h"
#include "twite/custom_options.h"

namespace twite {
namespace {

// Fast NMS suppresses boxes by their maximum score, and then lists the top classes of each box.
// Regular NMS suppresses within each class, so one box may be selected several times.
class DetectionPostProcess final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 3, .outputs = 4, .types = kFloatComputeTypes, .pure = true};

  absl::Status Check(Node& node) override {
    TWITE_ASSIGN(const CustomOptions options, CustomOptions::Of(node));
    TWITE_TRY(ReadSuppressionParams(options));
    TWITE_TRY(ReadScales(options));
    TWITE_TRY(CheckBoxes(node));
    const int64_t num_boxes = node.input(kOffsets).dim(1);
    TWITE_ASSIGN(const int64_t num_classes, options.Integer("num_classes", 1));
    TWITE_TRY(scores_.Check(node, kClassScores, num_boxes, num_classes,
                            use_regular_nms_ ? ClassScores::CandidateMode::kPerClass
                                             : ClassScores::CandidateMode::kPerBox));

    TWITE_ASSIGN(const int64_t max_detections, options.Integer("max_detections", 0));
    TWITE_ASSIGN(classes_per_box_, options.Integer("max_classes_per_detection", 1));
    selected_ = node.Reserve<Selection>(std::min(max_detections, node.input(kClassScores).size()));
    const int64_t output_count = max_detections * classes_per_box_;
    TWITE_TRY(node.SetOutput(kBoxes, DataType::kFloat32, {1, output_count, 4}));
    TWITE_TRY(node.SetOutput(kClasses, DataType::kFloat32, {1, output_count}));
    TWITE_TRY(node.SetOutput(kScores, DataType::kFloat32, {1, output_count}));
    return node.SetOutput(kCount, DataType::kFloat32, {1});
  }

  absl::Status Run(Node& node) override {
    const absl::Span<const Selection> selected = SelectBoxes(
        scores_.FindCandidates(node, score_threshold_), params_,
        [&](int32_t index) { return DecodeBox(node, index); }, node.scratch(selected_));
    for (Tensor* output : node.outputs) std::fill_n(output->data<float>(), output->size(), 0.0F);
    for (int64_t i = 0; i < std::ssize(selected); ++i) {
      const auto& [candidate, box] = selected[i];
      if (use_regular_nms_) {
        WriteDetection(node, i, box, candidate);
        continue;
      }
      int64_t output_index = i * classes_per_box_;
      for (const Candidate& top_class :
           scores_.FindTopClasses(node, candidate.index, classes_per_box_)) {
        WriteDetection(node, output_index++, box, top_class);
      }
    }
    *node.output(kCount).data<float>() = static_cast<float>(selected.size());
    return absl::OkStatus();
  }

 private:
  enum Input : uint8_t { kOffsets, kClassScores, kAnchors };
  enum Output : uint8_t { kBoxes, kClasses, kScores, kCount };

  absl::Status ReadSuppressionParams(const CustomOptions& options) {
    TWITE_ASSIGN(use_regular_nms_, options.Flag("use_regular_nms"));
    TWITE_ASSIGN(const double score_threshold, options.Real("nms_score_threshold", 0));
    TWITE_REQUIRE(!std::isnan(score_threshold),
                  "option 'nms_score_threshold' is NaN, but should be a number");
    score_threshold_ = static_cast<float>(score_threshold);
    TWITE_ASSIGN(const double iou_threshold, options.Real("nms_iou_threshold"));
    TWITE_TRY(CheckIouThreshold(iou_threshold));
    // This operator suppresses a box only if its IoU is strictly greater than the threshold.
    params_ = {.iou_threshold = std::nextafter(static_cast<float>(iou_threshold), 2.0F)};
    if (use_regular_nms_) {
      TWITE_ASSIGN(params_.max_per_label, options.Integer("detections_per_class", 1, 100));
    }
    return absl::OkStatus();
  }

  absl::Status ReadScales(const CustomOptions& options) {
    constexpr std::array kNames = {"y_scale", "x_scale", "h_scale", "w_scale"};
    for (size_t i = 0; i < kNames.size(); ++i) {
      TWITE_ASSIGN(scales_[i], options.Real(kNames[i]));
      TWITE_REQUIRE(std::isnormal(scales_[i]), "option '", kNames[i], "' is ", scales_[i],
                    ", but should be finite, nonzero and not subnormal");
    }
    return absl::OkStatus();
  }

  // The columns of the offsets after the first four are keypoints, which are ignored.
  static absl::Status CheckBoxes(const Node& node) {
    const Tensor& offsets = node.input(kOffsets);
    const Tensor& anchors = node.input(kAnchors);
    TWITE_TRY(RequireFloatOrQuantized(offsets, "the box offset tensor"));
    TWITE_TRY(RequireFloatOrQuantized(anchors, "the anchor tensor"));
    TWITE_REQUIRE(offsets.rank() == 3 && offsets.dim(0) == 1 && offsets.dim(2) >= 4,
                  "the box offset tensor has shape ", offsets.shape(),
                  ", but should have [1,boxes,4 or more]");
    TWITE_REQUIRE(anchors.rank() == 2 && anchors.dim(0) >= offsets.dim(1) && anchors.dim(1) == 4,
                  "the anchor tensor has shape ", anchors.shape(), ", but should have ",
                  Shape{offsets.dim(1), 4});
    return absl::OkStatus();
  }

  // Offsets and anchors have the layout (center y, center x, height, width).
  Box DecodeBox(const Node& node, int64_t index) const {
    std::array<float, 4> offset;
    std::array<float, 4> anchor;
    DequantizeToFloat(node.input(kOffsets), index * node.input(kOffsets).dim(2), 1,
                      absl::MakeSpan(offset));
    DequantizeToFloat(node.input(kAnchors), index * 4, 1, absl::MakeSpan(anchor));
    std::array<float, 2> center;
    std::array<float, 2> half_size;
    for (int axis = 0; axis < 2; ++axis) {
      const double size = anchor[axis + 2];
      center[axis] = static_cast<float>((offset[axis] / scales_[axis] * size) + anchor[axis]);
      half_size[axis] =
          static_cast<float>(std::exp(offset[axis + 2] / scales_[axis + 2]) * size / 2);
    }
    return {center[0] - half_size[0], center[1] - half_size[1], center[0] + half_size[0],
            center[1] + half_size[1]};
  }

  static void WriteDetection(Node& node, int64_t output_index, const Box& box,
                             const Candidate& candidate) {
    const std::array corners = {box.y1, box.x1, box.y2, box.x2};
    std::copy(corners.begin(), corners.end(),
              node.output(kBoxes).data<float>() + (4 * output_index));
    node.output(kClasses).data<float>()[output_index] = static_cast<float>(candidate.label);
    node.output(kScores).data<float>()[output_index] = candidate.score;
  }

  bool use_regular_nms_ = false;
  float score_threshold_ = 0;
  int64_t classes_per_box_ = 1;
  std::array<double, 4> scales_ = {};
  SuppressionParams params_;
  ClassScores scores_;
  Scratch<Selection> selected_;
};

}  // namespace

void RegisterDetectionPostProcess(Registry& registry) {
  registry.AddCustom<DetectionPostProcess>("TFLite_Detection_PostProcess");
}

}  // namespace twite
