// Operators that reduce the slices of their data that have the same segment id.
#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernels/common/checks.h"
#include "kernels/ops/reduction/reduction_operator.h"
#include "kernels/ops/reduction/register.h"

namespace twite {
namespace {

class SegmentOperator : public ReductionOperator {
 protected:
  absl::Status SetUpSegments(Node& node, ReductionKind kind, int64_t num_segments) {
    const Shape& data = node.input(0).shape();
    const Shape& ids = node.input(1).shape();
    TWITE_REQUIRE(ids.rank() <= data.rank() && ids == data.Slice(0, ids.rank()),
                  "the segment ids have shape ", ids, ", which is not a prefix of the data shape ",
                  data);
    kind_ = kind;
    Shape shape = data.Slice(ids.rank(), data.rank());
    shape.Insert(0, num_segments);
    return SetUp(node, kind, shape);
  }

 private:
  absl::Status Compute(const Node& node, void* output) const override {
    const Tensor& ids = node.input(1);
    const int64_t num_segments = node.output().dim(0);
    const int64_t slice_size = node.output().size() / num_segments;
    const void* data = ReadInComputeType(node, node.input(0));
    InitializeOutput(output, node.output().size());
    for (int64_t i = 0; i < ids.size(); ++i) {
      const int64_t id = GetIntegerAt(ids, i);
      TWITE_REQUIRE(id < num_segments, "segment id ", id, " is out of range for ", num_segments,
                    " segments");
      // A slice with a negative id is ignored.
      if (id >= 0) reducer().Run(data, i * slice_size, output, id * slice_size, slice_size);
    }
    return absl::OkStatus();
  }

  // TensorFlow defines the maximum or minimum of an empty segment as the lowest or highest finite
  // value, not as infinity.
  void InitializeOutput(void* output, int64_t size) const {
    reducer().FillIdentity(output, size);
    if (kind_ != ReductionKind::kMaximum && kind_ != ReductionKind::kMinimum) return;
    Dispatch<kFloatTypes - kHalfTypes>(compute_type(), [&]<typename T>() {
      const T max_finite = std::numeric_limits<T>::max();
      std::fill_n(static_cast<T*>(output), size,
                  kind_ == ReductionKind::kMaximum ? -max_finite : max_finite);
    }).IgnoreError();  // Integer identities are already finite.
  }

  ReductionKind kind_ = ReductionKind::kAdd;
};

// The ids are sorted, so the last id determines the number of segments.
class SegmentSum final : public SegmentOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .types = kNumberTypes, .shape_inputs = {1}};

  absl::Status Check(Node& node) override {
    const Tensor& ids = node.input(1);
    TWITE_TRY(RequireType(ids, kIndexTypes, "the segment id tensor"));
    TWITE_TRY(RequireRank(ids, 1, "the segment id tensor"));
    int64_t previous_id = -1;
    for (int64_t i = 0; i < ids.size(); ++i) {
      const int64_t id = GetIntegerAt(ids, i);
      TWITE_REQUIRE(id >= 0 && id < kMaxDimension, "segment id ", id, " is out of range [0, ",
                    kMaxDimension, ")");
      TWITE_REQUIRE(id >= previous_id, "the segment ids are not sorted: ", id, " follows ",
                    previous_id);
      previous_id = id;
    }
    return SetUpSegments(node, ReductionKind::kAdd, previous_id + 1);
  }
};

template <ReductionKind kKind>
class UnsortedSegment final : public SegmentOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3, .types = kNumberTypes, .shape_inputs = {2}};

  absl::Status Check(Node& node) override {
    TWITE_TRY(RequireType(node.input(1), kIndexTypes, "the segment id tensor"));
    TWITE_ASSIGN(const int64_t count, ReadInteger(node.input(2), "the number of segments"));
    TWITE_REQUIRE(count >= 0, "the number of segments is ", count, ", but should be 0 or more");
    return SetUpSegments(node, kKind, count);
  }
};

}  // namespace

void RegisterSegments(Registry& registry) {
  registry.Add<SegmentSum>(schema::BuiltinOperator_SEGMENT_SUM);
  registry.Add<UnsortedSegment<ReductionKind::kAdd>>(schema::BuiltinOperator_UNSORTED_SEGMENT_SUM);
  registry.Add<UnsortedSegment<ReductionKind::kMultiply>>(
      schema::BuiltinOperator_UNSORTED_SEGMENT_PROD);
  registry.Add<UnsortedSegment<ReductionKind::kMaximum>>(
      schema::BuiltinOperator_UNSORTED_SEGMENT_MAX);
  registry.Add<UnsortedSegment<ReductionKind::kMinimum>>(
      schema::BuiltinOperator_UNSORTED_SEGMENT_MIN);
}

}  // namespace twite
