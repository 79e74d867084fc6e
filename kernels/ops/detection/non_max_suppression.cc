// NON_MAX_SUPPRESSION_V4 and NON_MAX_SUPPRESSION_V5. V5 adds soft suppression and a score output.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/detection/register.h"
#include "kernels/ops/detection/suppression.h"

namespace twite {
namespace {

class NonMaxSuppression final : public Operator {
 public:
  static constexpr OperatorSpec kV4Spec = {
      .inputs = 5, .outputs = 2, .types = kFloatComputeTypes, .shape_inputs = {2}};
  static constexpr OperatorSpec kV5Spec = {
      .inputs = 6, .outputs = 3, .types = kFloatComputeTypes, .shape_inputs = {2}};

  absl::Status Check(Node& node) override {
    TWITE_TRY(CheckInputs(node));
    TWITE_ASSIGN(const int64_t max_output_size,
                 ReadInteger(node.input(kMaxOutputSize), "the output size"));
    TWITE_REQUIRE(max_output_size >= 0, "the output size is ", max_output_size,
                  ", but should be 0 or more");
    TWITE_TRY(node.SetOutput(0, DataType::kInt32, {max_output_size}));
    if (IsV5(node)) {
      TWITE_TRY(node.SetOutput(1, node.input(kScores).type(), {max_output_size}));
      TWITE_TRY(RequireFloatOrQuantized(node.output(1), "the score output"));
      selected_scores_ = FloatView(node, node.output(1));
    }
    const int64_t count = node.input(kScores).size();
    scores_ = FloatView(node, node.input(kScores));
    candidates_ = node.Reserve<Candidate>(count);
    selected_ = node.Reserve<Selection>(std::min(count, max_output_size));
    return node.SetOutput(node.num_outputs() - 1, DataType::kInt32, {});
  }

  absl::Status Run(Node& node) override {
    const SuppressionParams params = {
        .iou_threshold = GetFloatAt(node.input(kIouThreshold)),
        .soft_sigma = IsV5(node) ? GetFloatAt(node.input(kSigma)) : 0,
        .soft_score_threshold = GetFloatAt(node.input(kScoreThreshold))};
    TWITE_TRY(CheckIouThreshold(params.iou_threshold));
    TWITE_REQUIRE(params.soft_sigma >= 0, "sigma is ", params.soft_sigma,
                  ", but should be 0 or more");
    const auto get_box = [&](int64_t index) {
      std::array<float, 4> corners;
      DequantizeToFloat(node.input(kBoxes), 4 * index, 1, absl::MakeSpan(corners));
      return Box{corners[0], corners[1], corners[2], corners[3]};
    };
    WriteOutputs(node, SelectBoxes(FindCandidates(node, params.soft_score_threshold), params,
                                   get_box, node.scratch(selected_)));
    return absl::OkStatus();
  }

 private:
  enum Input : uint8_t { kBoxes, kScores, kMaxOutputSize, kIouThreshold, kScoreThreshold, kSigma };

  static bool IsV5(const Node& node) { return node.num_inputs() > kSigma; }

  static absl::Status CheckInputs(const Node& node) {
    const Tensor& boxes = node.input(kBoxes);
    TWITE_TRY(RequireFloatOrQuantized(boxes, "the box tensor"));
    TWITE_TRY(RequireRank(boxes, 2, "the box tensor"));
    TWITE_TRY(RequireShape(boxes, {boxes.dim(0), 4}, "the box tensor"));
    TWITE_TRY(RequireFloatOrQuantized(node.input(kScores), "the score tensor"));
    TWITE_TRY(RequireShape(node.input(kScores), {boxes.dim(0)}, "the score tensor"));
    constexpr std::array<std::string_view, 3> kNames = {"the IoU threshold", "the score threshold",
                                                        "sigma"};
    for (int i = kIouThreshold; i < node.num_inputs(); ++i) {
      TWITE_TRY(RequireFloatOrQuantized(node.input(i), kNames[i - kIouThreshold]));
      TWITE_TRY(RequireSize(node.input(i), 1, kNames[i - kIouThreshold]));
    }
    return absl::OkStatus();
  }

  absl::Span<Candidate> FindCandidates(const Node& node, float threshold) const {
    const absl::Span<const float> scores = scores_.Read(node, node.input(kScores));
    const absl::Span<Candidate> candidates = node.scratch(candidates_);
    size_t count = 0;
    for (int32_t i = 0; i < std::ssize(scores); ++i) {
      if (scores[i] > threshold) candidates[count++] = {scores[i], i};
    }
    return candidates.first(count);
  }

  // The index and score outputs are padded with zeros.
  void WriteOutputs(Node& node, absl::Span<const Selection> selected) const {
    const absl::Span<int32_t> indices = node.output().values<int32_t>();
    for (size_t i = 0; i < indices.size(); ++i) {
      indices[i] = i < selected.size() ? selected[i].candidate.index : 0;
    }
    *node.outputs.back()->data<int32_t>() = static_cast<int32_t>(selected.size());
    if (!IsV5(node)) return;
    selected_scores_.Write(node, node.output(1), [&](absl::Span<float> scores) {
      for (size_t i = 0; i < scores.size(); ++i) {
        scores[i] = i < selected.size() ? selected[i].candidate.score : 0;
      }
    });
  }

  FloatView scores_;
  FloatView selected_scores_;
  Scratch<Candidate> candidates_;
  Scratch<Selection> selected_;
};

}  // namespace

void RegisterNonMaxSuppression(Registry& registry) {
  registry.Add<NonMaxSuppression>(schema::BuiltinOperator_NON_MAX_SUPPRESSION_V4,
                                  NonMaxSuppression::kV4Spec);
  registry.Add<NonMaxSuppression>(schema::BuiltinOperator_NON_MAX_SUPPRESSION_V5,
                                  NonMaxSuppression::kV5Spec);
}

}  // namespace twite
