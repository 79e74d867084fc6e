#ifndef TWITE_KERNELS_OPS_DETECTION_CLASS_SCORES_H_
#define TWITE_KERNELS_OPS_DETECTION_CLASS_SCORES_H_

#include <cstdint>

#include "absl/types/span.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/detection/suppression.h"
#include "twite/operator.h"

namespace twite {

// Extracts candidates from a detector's scores. Their shape is [1, num_boxes, num_classes],
// optionally with a leading background column. Call Check from the operator's Check, and the other
// methods from Run.
class ClassScores {
 public:
  enum class CandidateMode : uint8_t {
    kPerBox,    // Yields one candidate per box, with its maximum score and label 0.
    kPerClass,  // Yields one candidate per box and class.
  };

  absl::Status Check(Node& node, int input, int64_t num_boxes, int64_t num_classes,
                     CandidateMode mode);

  // Returns the candidates whose score is at least `threshold`.
  absl::Span<Candidate> FindCandidates(const Node& node, float threshold) const;

  // Returns the `count` highest-scoring classes of `box` in descending order, or all classes if
  // there are fewer.
  absl::Span<const Candidate> FindTopClasses(const Node& node, int32_t box, int64_t count) const;

 private:
  template <typename T, typename ToFloat>
  absl::Span<Candidate> ScanScores(const Node& node, const T* scores, ToFloat to_float,
                                   float threshold) const;

  int input_ = 0;
  int64_t num_classes_ = 0;
  CandidateMode mode_ = CandidateMode::kPerBox;
  // 8-bit scores are scanned in quantized form, and only the few that pass the threshold are
  // dequantized.
  bool scans_quantized_ = false;
  FloatView float_scores_;
  Scratch<Candidate> candidates_;
  Scratch<float> row_;
  Scratch<Candidate> ranking_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_DETECTION_CLASS_SCORES_H_
