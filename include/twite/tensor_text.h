// Formats a tensor's elements as text, and splits a batch into its samples.
#ifndef TWITE_TENSOR_TEXT_H_
#define TWITE_TENSOR_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "twite/tensor.h"

namespace twite {

// The elements [begin, end) of a tensor, counted in row-major order.
struct ElementRange {
  bool operator==(const ElementRange&) const = default;

  int64_t begin = 0;
  int64_t end = 0;
};

// The text that is printed for a range outside the tensor, or for a tensor that has no value yet.
inline constexpr std::string_view kAccessViolation = "access violation";

// Returns the comma-separated elements, such as "0.2,0.5", without dequantizing them. Each number
// has the shortest representation that round-trips. Strings are quoted and escaped, so the text is
// one line.
std::string PrintElements(const Tensor& tensor, ElementRange range);
std::string PrintElements(const Tensor& tensor);
void AppendElements(const Tensor& tensor, ElementRange range, std::string& text);

// The samples of a batch within a tensor. A row is one index along the tensor's first axis.
class Samples {
 public:
  // Sample i consists of the rows [row_offsets[i], row_offsets[i + 1]), so `row_offsets` must be
  // non-decreasing from 0 to the row count. If it is empty, each row is a sample.
  static absl::StatusOr<Samples> Of(const Tensor& tensor,
                                    absl::Span<const int64_t> row_offsets = {});

  int64_t size() const { return size_; }
  absl::StatusOr<ElementRange> Bounds(int64_t sample) const;

 private:
  Samples() = default;

  int64_t size_ = 0;
  int64_t row_size_ = 0;
  std::vector<int64_t> row_offsets_;
};

// Fails unless `output` has exactly `batch_size` samples.
absl::Status CheckBatchSize(const Tensor& output, int64_t batch_size,
                            absl::Span<const int64_t> row_offsets = {});

}  // namespace twite

#endif  // TWITE_TENSOR_TEXT_H_
