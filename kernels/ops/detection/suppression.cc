#include "kernels/ops/detection/suppression.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace twite {
namespace {

Box SortCorners(const Box& box) {
  return {std::min(box.y1, box.y2), std::min(box.x1, box.x2), std::max(box.y1, box.y2),
          std::max(box.x1, box.x2)};
}

float ComputeArea(const Box& box) { return (box.y2 - box.y1) * (box.x2 - box.x1); }

// Returns the intersection over union of two boxes whose corners are sorted.
float ComputeIou(const Box& a, const Box& b) {
  const float height = std::min(a.y2, b.y2) - std::max(a.y1, b.y1);
  const float width = std::min(a.x2, b.x2) - std::max(a.x1, b.x1);
  if (height <= 0 || width <= 0) return 0;
  const float intersection = height * width;
  return intersection / (ComputeArea(a) + ComputeArea(b) - intersection);
}

// Compares `candidate` with the selected boxes that it has not been compared with yet. Soft
// suppression may lower its score. Returns false if the candidate is suppressed.
bool ApplySuppression(Candidate& candidate, const Box& box, absl::Span<const Selection> selected,
                      const SuppressionParams& params) {
  int64_t same_label_count = 0;
  // Overlapping boxes tend to have similar scores, so the latest selections are tested first.
  for (int64_t i = std::ssize(selected) - 1; i >= candidate.compared_count; --i) {
    if (selected[i].candidate.label != candidate.label) continue;
    const float iou = ComputeIou(box, SortCorners(selected[i].box));
    if (iou >= params.iou_threshold || ++same_label_count >= params.max_per_label) return false;
    if (params.soft_sigma > 0 && iou > 0) {
      candidate.score *= std::exp(-0.5F / params.soft_sigma * iou * iou);
      if (std::isnan(candidate.score) || candidate.score <= params.soft_score_threshold)
        return false;
    }
  }
  candidate.compared_count = static_cast<int32_t>(selected.size());
  return true;
}

}  // namespace

absl::Status CheckIouThreshold(double threshold) {
  TWITE_REQUIRE(threshold >= 0 && threshold <= 1, "the IoU threshold is ", threshold,
                ", but should be from 0 to 1");
  return absl::OkStatus();
}

absl::Span<const Selection> SelectBoxes(absl::Span<Candidate> candidates,
                                        const SuppressionParams& params,
                                        absl::FunctionRef<Box(int32_t index)> get_box,
                                        absl::Span<Selection> selected) {
  const auto has_lower_priority = [](const Candidate& a, const Candidate& b) {
    return HasHigherPriority(b, a);
  };
  // A heap sorts only the candidates that are examined, which are usually few.
  Candidate* const first = candidates.data();
  Candidate* last = first + candidates.size();
  std::make_heap(first, last, has_lower_priority);
  size_t count = 0;
  while (count < selected.size() && last != first) {
    std::pop_heap(first, last, has_lower_priority);
    Candidate& candidate = *--last;
    const float score = candidate.score;
    const Box box = get_box(candidate.index);
    if (!ApplySuppression(candidate, SortCorners(box), selected.first(count), params)) continue;
    if (candidate.score == score) {
      selected[count++] = {candidate, box};
    } else {
      std::push_heap(first, ++last, has_lower_priority);
    }
  }
  return selected.first(count);
}

}  // namespace twite
