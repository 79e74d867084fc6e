#ifndef TWITE_TOOLS_TWITE_FORMATS_LABELS_H_
#define TWITE_TOOLS_TWITE_FORMATS_LABELS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/twite/reporting/report.h"
#include "twite/tensor.h"

namespace twite::cli {

// The names of a classifier's classes.
class Labels {
 public:
  // Parses UTF-8 `text` that has one label on each line.
  static absl::StatusOr<Labels> Parse(std::string_view text);
  // Returns the labels "0", "1" and so on, one for each score of a sample of `output`.
  static Labels CreateIndexLabels(const Tensor& output);

  int64_t size() const { return std::ssize(names_); }

  // Returns whether `output` has one score for each label, optionally with a batch dimension.
  bool MatchesOutput(const Tensor& output) const;

  // Returns the `count` highest scores and their labels for each sample. `output` must pass
  // MatchesOutput.
  absl::StatusOr<Json> GetTopScores(const Tensor& output, int count) const;

  // Returns the label of each class index in `output`, or the index itself if it has no label.
  absl::StatusOr<Json> GetValueLabels(const Tensor& output) const;

 private:
  std::vector<std::string> names_;
};

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_LABELS_H_
