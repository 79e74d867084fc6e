#include "tools/twite/formats/labels.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tools/twite/formats/conversions.h"

namespace twite::cli {
namespace {

// Returns the indices of the `count` highest `scores`. NaN sorts last, and ties sort by index.
std::vector<int> FindTopIndices(absl::Span<const float> scores, int count) {
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto get_sort_key = [&](int i) {
    return std::isnan(scores[i]) ? std::tuple(1, 0.0F, i) : std::tuple(0, -scores[i], i);
  };
  const auto end = order.begin() + std::min<int64_t>(count, std::ssize(order));
  std::partial_sort(order.begin(), end, order.end(),
                    [&](int a, int b) { return get_sort_key(a) < get_sort_key(b); });
  order.erase(end, order.end());
  return order;
}

Shape GetSampleShape(const Tensor& output) {
  return output.shape().Slice(output.rank() > 1 ? 1 : 0, output.rank());
}

}  // namespace

absl::StatusOr<Labels> Labels::Parse(std::string_view text) {
  TWITE_REQUIRE(!absl::StrContains(text, '\0'),
                "it is UTF-16 or binary; save the labels as UTF-8 text");
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  const std::string lines =
      absl::StrReplaceAll(absl::StripTrailingAsciiWhitespace(text), {{"\r\n", "\n"}, {"\r", "\n"}});
  TWITE_REQUIRE(!lines.empty(), "it has no labels");
  Labels labels;
  for (const std::string_view line : absl::StrSplit(lines, '\n')) {
    labels.names_.emplace_back(absl::StripAsciiWhitespace(line));
  }
  return labels;
}

Labels Labels::CreateIndexLabels(const Tensor& output) {
  Labels labels;
  const int64_t count = GetSampleShape(output).NumElements();
  for (int64_t i = 0; i < count; ++i) labels.names_.push_back(absl::StrCat(i));
  return labels;
}

bool Labels::MatchesOutput(const Tensor& output) const {
  if (!(kAnyFloatTypes | kAnyIntegerTypes).contains(output.type())) return false;
  const Shape sample = GetSampleShape(output);
  return size() > 0 && sample.NumElements() == size() &&
         std::find(sample.begin(), sample.end(), size()) != sample.end();
}

absl::StatusOr<Json> Labels::GetTopScores(const Tensor& output, int count) const {
  TWITE_ASSIGN(const Tensor floats, ToFloat32(output));
  Json samples = Json::array();
  for (int64_t start = 0; start < floats.size(); start += size()) {
    Json& sample = samples.emplace_back();
    for (const int label : FindTopIndices(floats.values<float>().subspan(start, size()), count)) {
      sample.push_back(
          {{"index", label}, {"label", names_[label]}, {"score", ToJson(floats, start + label)}});
    }
  }
  return samples;
}

absl::StatusOr<Json> Labels::GetValueLabels(const Tensor& output) const {
  TWITE_ASSIGN(const Tensor floats, ToFloat32(output));
  Json names = Json::array();
  for (const float value : floats.values<float>()) {
    const bool has_name = value >= 0 && value < static_cast<float>(size());
    names.push_back(has_name ? names_[static_cast<size_t>(value)] : absl::StrCat(value));
  }
  return names;
}

}  // namespace twite::cli
