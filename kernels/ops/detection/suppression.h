// Greedy hard and soft non-maximum suppression, for one or many classes.
#ifndef TWITE_KERNELS_OPS_DETECTION_SUPPRESSION_H_
#define TWITE_KERNELS_OPS_DETECTION_SUPPRESSION_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "twite/status.h"

namespace twite {

// A box, given by two opposite corners.
struct Box {
  float y1;
  float x1;
  float y2;
  float x2;
};

struct Candidate {
  float score;  // The score is never NaN.
  int32_t index;
  // Only candidates with the same label suppress one another.
  int32_t label = 0;
  // The number of selected boxes whose soft suppression has already been applied to the score.
  int32_t compared_count = 0;
};

// Orders by descending score, then by ascending label, then by ascending index.
inline bool HasHigherPriority(const Candidate& a, const Candidate& b) {
  if (a.score != b.score) return a.score > b.score;
  return a.label != b.label ? a.label < b.label : a.index < b.index;
}

struct Selection {
  Candidate candidate;
  Box box;
};

struct SuppressionParams {
  // A candidate is suppressed if its intersection over union (IoU) with a selected box is at least
  // this value.
  float iou_threshold = 1;
  // If this is positive, an IoU below `iou_threshold` multiplies the score by exp(-IoU^2 / (2 *
  // soft_sigma)).
  float soft_sigma = 0;
  // Soft suppression removes a candidate once its score is at most this value.
  float soft_score_threshold = 0;
  int64_t max_per_label = INT64_MAX;
};

absl::Status CheckIouThreshold(double threshold);

// Selects candidates in priority order until `selected` is full, and returns its filled prefix.
// `candidates` is overwritten. `get_box` is called only for the candidates that are examined.
absl::Span<const Selection> SelectBoxes(absl::Span<Candidate> candidates,
                                        const SuppressionParams& params,
                                        absl::FunctionRef<Box(int32_t index)> get_box,
                                        absl::Span<Selection> selected);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_DETECTION_SUPPRESSION_H_
