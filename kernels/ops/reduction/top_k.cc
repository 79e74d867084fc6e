#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "interpreter/platform/tuning.h"
#include "kernels/common/arithmetic.h"
#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/reduction/register.h"

namespace twite {
namespace {

// Returns an integer key that has the same order as `element`, with NaN as the maximum. One sort
// implementation then supports every type.
template <typename T>
uint64_t ComputeSortKey(T element) {
  constexpr uint64_t kSignBit = uint64_t{1} << 63;
  if constexpr (kIsSmallFloat<T>) {
    return ComputeSortKey(static_cast<float>(element));
  } else if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(element)) return UINT64_MAX;
    const auto magnitude = std::bit_cast<uint64_t>(std::abs(static_cast<double>(element)));
    return element < 0 ? kSignBit - magnitude : kSignBit + magnitude;
  } else {
    return static_cast<uint64_t>(element) + (std::is_signed_v<T> ? kSignBit : 0);
  }
}

struct Candidate {
  uint64_t key;
  int64_t index;

  bool operator<(const Candidate& other) const {
    return key != other.key ? key > other.key : index < other.index;
  }
};

// Selects the k greatest candidates. For small k it maintains a sorted list by insertion. For large
// k it appends candidates, and prunes them with a partial selection when the buffer is full.
class TopKSelector {
 public:
  // `k` must be positive, and `buffer` must have more than `k` elements.
  TopKSelector(absl::Span<Candidate> buffer, int64_t k) : buffer_(buffer), k_(k) {}

  // Returns the index of the element that later elements must exceed to be candidates. It is valid
  // once k candidates have been added.
  int64_t threshold_index() const { return buffer_[k_ - 1].index; }

  // Candidates must be added in ascending index order.
  void Add(Candidate candidate) {
    if (k_ > tuning::kMaxTopKInsertionCount) {
      buffer_[count_++] = candidate;
      if (count_ == k_ || count_ == std::ssize(buffer_)) Prune();
      return;
    }
    int64_t slot = count_;
    for (; slot > 0 && candidate.key > buffer_[slot - 1].key; --slot)
      buffer_[slot] = buffer_[slot - 1];
    buffer_[slot] = candidate;
    count_ = std::min(count_ + 1, k_);
  }

  // Moves the k greatest candidates to the front of the buffer, in descending order.
  void SortResults() {
    if (k_ <= tuning::kMaxTopKInsertionCount) return;
    Prune();
    std::sort(buffer_.begin(), buffer_.begin() + k_);
  }

 private:
  void Prune() {
    std::nth_element(buffer_.begin(), buffer_.begin() + k_ - 1, buffer_.begin() + count_);
    count_ = k_;
  }

  absl::Span<Candidate> buffer_;
  int64_t k_;
  int64_t count_ = 0;
};

// Returns the k greatest elements of each row in descending order. Equal elements keep their order.
class TopK final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 2, .outputs = 2, .types = kNumberTypes, .shape_inputs = {1}};

  absl::Status Check(Node& node) override {
    const Tensor& input = node.input(0);
    const Tensor& indices = node.output(1);
    TWITE_TRY(RequireMinRank(input, 1, "the input"));
    if (input.is_quantized()) TWITE_TRY(RequirePerTensor(input, "the input"));
    TWITE_TRY(RequireType(indices, kIndexOrInt16Types, "the index output"));
    const int64_t length = input.dim(-1);
    TWITE_REQUIRE(length - 1 <= GetIntegerRange(indices.type()).second, "the index output is ",
                  indices.type(), ", which cannot represent the index ", length - 1);
    TWITE_ASSIGN(const int64_t k, ReadInteger(node.input(1), "k"));
    TWITE_REQUIRE(k >= 0 && k <= length, "k is ", k, ", but should be from 0 to ", length);

    Shape shape = input.shape();
    shape.back() = k;
    TWITE_TRY(node.SetOutput(0, input.type(), shape));
    candidates_ = node.Reserve<Candidate>(std::min((3 * k) + 16, input.size() + 1));
    return node.SetOutput(1, indices.type(), shape);
  }

  absl::Status Run(Node& node) override {
    const Tensor& input = node.input(0);
    const int64_t length = input.dim(-1);
    const int64_t k = node.output().dim(-1);
    const absl::Span<Candidate> candidates = node.scratch(candidates_);
    for (int64_t row = 0; row < input.size() / length; ++row) {
      TopKSelector selector(candidates, k);
      TWITE_TRY(Dispatch<kSpec.types>(input.type(), [&]<typename T>() {
        const T* elements = input.data<T>() + (row * length);
        int64_t i = 0;
        for (; i < k; ++i) selector.Add({ComputeSortKey(elements[i]), i});
        // Most of the remaining elements are rejected by a single comparison.
        while (i < length) {
          const auto threshold =
              static_cast<scalar::ComputeType<T>>(elements[selector.threshold_index()]);
          while (i < length && static_cast<scalar::ComputeType<T>>(elements[i]) <= threshold) ++i;
          if (i < length) selector.Add({ComputeSortKey(elements[i]), i});
          ++i;
        }
      }));
      selector.SortResults();
      for (int64_t i = 0; i < k; ++i) WriteResult(node, row, candidates[i].index, (row * k) + i);
    }
    return absl::OkStatus();
  }

 private:
  static void WriteResult(Node& node, int64_t row, int64_t column, int64_t dst_index) {
    const Tensor& input = node.input(0);
    const int64_t src_index = (row * input.dim(-1)) + column;
    if (input.is_quantized() && node.output().is_quantized() &&
        !HasSameTypeAndQuantization(input, node.output())) {
      ConvertViaFloat(input, {src_index}, node.output(), {dst_index}, 1);
    } else {
      CopyElements(input, src_index, node.output(), dst_index);
    }
    Tensor& indices = node.output(1);
    if (indices.type() == DataType::kInt16) {
      indices.data<int16_t>()[dst_index] = static_cast<int16_t>(column);
    } else {
      SetIntegerAt(indices, dst_index, column);
    }
  }

  Scratch<Candidate> candidates_;
};

}  // namespace

void RegisterTopK(Registry& registry) { registry.Add<TopK>(schema::BuiltinOperator_TOPK_V2); }

}  // namespace twite
