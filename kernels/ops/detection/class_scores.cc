#include "kernels/ops/detection/class_scores.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "hwy/highway.h"
#include "kernels/common/checks.h"
#include "kernels/common/eight_bit_types.h"

namespace twite {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Returns the maximum of `count` values, ignoring NaN.
template <typename T>
T FindMax(const T* values, int64_t count) {
  namespace hn = hwy::HWY_NAMESPACE;
  using Limits = std::numeric_limits<T>;
  const hn::Full128<T> d;
  constexpr int kLanes = 16 / sizeof(T);
  T max_score = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  if (count < kLanes) {
    for (int64_t i = 0; i < count; ++i) max_score = std::max(max_score, values[i]);
    return max_score;
  }
  auto lanes = hn::Set(d, max_score);
  for (int64_t i = 0; i < count; i += kLanes) {
    // The last two vectors may overlap.
    const auto block = hn::LoadU(d, values + std::min(i, count - kLanes));
    lanes = Limits::has_infinity ? hn::IfThenElse(hn::Gt(block, lanes), block, lanes)
                                 : hn::Max(block, lanes);
  }
  return hn::ReduceMax(d, lanes);
}

}  // namespace

absl::Status ClassScores::Check(Node& node, int input, int64_t num_boxes, int64_t num_classes,
                                CandidateMode mode) {
  const Tensor& scores = node.input(input);
  TWITE_TRY(RequireFloatOrQuantized(scores, "the score tensor"));
  const Shape without_background = {1, num_boxes, num_classes};
  const Shape with_background = {1, num_boxes, num_classes + 1};
  TWITE_REQUIRE(scores.shape() == without_background || scores.shape() == with_background,
                "the score tensor has shape ", scores.shape(), ", but should have ",
                without_background, " or ", with_background);
  input_ = input;
  num_classes_ = num_classes;
  mode_ = mode;
  scans_quantized_ = k8BitTypes.contains(scores.type()) && scores.quantization()->per_tensor();
  if (!scans_quantized_) float_scores_ = FloatView(node, scores);
  candidates_ =
      node.Reserve<Candidate>(num_boxes * (mode == CandidateMode::kPerClass ? num_classes : 1));
  row_ = node.Reserve<float>(num_boxes == 0 ? 0 : num_classes);
  ranking_ = node.Reserve<Candidate>(num_boxes == 0 ? 0 : num_classes);
  return absl::OkStatus();
}

absl::Span<Candidate> ClassScores::FindCandidates(const Node& node, float threshold) const {
  const Tensor& scores = node.input(input_);
  if (!scans_quantized_) {
    const auto identity = [](float score) { return score; };
    return ScanScores(node, float_scores_.Read(node, scores).data(), identity, threshold);
  }
  const auto dequantize = [scale = scores.scale(),
                           zero_point = scores.zero_point()](int32_t quantized) {
    return static_cast<float>(quantized - zero_point) * scale;
  };
  return scores.type() == DataType::kInt8
             ? ScanScores(node, scores.data<int8_t>(), dequantize, threshold)
             : ScanScores(node, scores.data<uint8_t>(), dequantize, threshold);
}

template <typename T, typename ToFloat>
absl::Span<Candidate> ClassScores::ScanScores(const Node& node, const T* scores, ToFloat to_float,
                                              float threshold) const {
  const int64_t num_boxes = node.input(input_).dim(1);
  const int64_t columns = node.input(input_).dim(2);
  const absl::Span<Candidate> candidates = node.scratch(candidates_);
  size_t count = 0;
  for (int32_t box = 0; box < num_boxes; ++box) {
    const T* row = scores + ((box + 1) * columns) - num_classes_;
    const float max_score = to_float(FindMax(row, num_classes_));
    if (max_score < threshold) continue;
    if (mode_ == CandidateMode::kPerBox) {
      candidates[count++] = {max_score, box};
      continue;
    }
    for (int32_t label = 0; label < num_classes_; ++label) {
      const float score = to_float(row[label]);
      if (score >= threshold) candidates[count++] = {score, box, label};
    }
  }
  return candidates.first(count);
}

absl::Span<const Candidate> ClassScores::FindTopClasses(const Node& node, int32_t box,
                                                        int64_t count) const {
  const Tensor& scores = node.input(input_);
  const absl::Span<float> row = node.scratch(row_);
  DequantizeToFloat(scores, ((box + 1) * scores.dim(2)) - num_classes_, 1, row);
  const absl::Span<Candidate> ranking = node.scratch(ranking_);
  for (int32_t label = 0; label < num_classes_; ++label) {
    ranking[label] = {std::isnan(row[label]) ? -kInfinity : row[label], box, label};
  }
  const absl::Span<Candidate> top_classes = ranking.subspan(0, count);
  std::partial_sort(top_classes.begin(), top_classes.end(), ranking.end(), HasHigherPriority);
  return top_classes;
}

}  // namespace twite
