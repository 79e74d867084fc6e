// Operators that select a start index and a stride along each axis.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/common/per_axis.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

class Slice final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3, .shape_inputs = {1, 2}};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_ASSIGN(const Shape begin, ReadPerAxis(node.input(1), input.rank(), 0, "begin"));
    TWITE_ASSIGN(const Shape size, ReadPerAxis(node.input(2), input.rank(), -1, "size"));
    StridedView view = StridedView::FromShape(input.shape());
    for (int axis = 0; axis < input.rank(); ++axis) {
      const int64_t remaining = input.dim(axis) - begin[axis];
      TWITE_REQUIRE(remaining >= 0 && size[axis] <= remaining, "begin ", begin, " and size ", size,
                    " extend past the end of axis ", axis, ", which has length ", input.dim(axis));
      view.Slice(axis, begin[axis], size[axis] == -1 ? remaining : size[axis]);
    }
    return PlanExtraction(node, view, view.extent);
  }
};

// One entry of a NumPy subscript, such as `1:5:2`, `3`, `...` or `None`.
struct Subscript {
  enum class Kind : uint8_t { kRange, kIndex, kEllipsis, kNewAxis };

  static Subscript FromNode(const Node& node, int entry_index) {
    const auto& options = GetBuiltinOptions<schema::StridedSliceOptions>(node);
    const auto is_set = [&](uint32_t mask) {
      return entry_index < 32 && (mask >> entry_index & 1) != 0;
    };
    const auto read = [&](int input) {
      // Larger magnitudes select the same elements, and clamped values cannot overflow.
      constexpr int64_t kMaxMagnitude = 2 * kMaxDimension;
      return std::clamp(GetIntegerAt(node.input(input), entry_index), -kMaxMagnitude,
                        kMaxMagnitude);
    };
    Kind kind = Kind::kRange;
    if (is_set(options.shrink_axis_mask())) kind = Kind::kIndex;
    if (is_set(options.new_axis_mask())) kind = Kind::kNewAxis;
    if (is_set(options.ellipsis_mask())) kind = Kind::kEllipsis;
    return {.kind = kind,
            .begin = read(1),
            .end = read(2),
            .step = read(3),
            .is_begin_masked = is_set(options.begin_mask()),
            .is_end_masked = is_set(options.end_mask()),
            .end_is_offset = options.offset()};
  }

  absl::Status ApplyIndex(StridedView& view, int axis) const {
    const int64_t length = view.extent[axis];
    int64_t index = begin < 0 ? begin + length : begin;
    if (is_begin_masked) index = step > 0 ? 0 : length - 1;
    TWITE_REQUIRE(index >= 0 && index < length, "index ", begin,
                  " is out of range for a length of ", length);
    view.SelectIndex(axis, index);
    return absl::OkStatus();
  }

  void ApplyRange(StridedView& view, int axis) const {
    const int64_t length = view.extent[axis];
    // With a negative step, a range runs from index length - 1 down to the exclusive bound -1.
    const int64_t low = step > 0 ? 0 : -1;
    const int64_t high = low + length;
    const auto resolve = [&](int64_t index) {
      return std::clamp(index < 0 ? index + length : index, low, high);
    };
    int64_t start = resolve(begin);
    if (is_begin_masked) start = step > 0 ? low : high;
    int64_t stop = end_is_offset ? std::clamp(start + end, low, high) : resolve(end);
    if (is_end_masked) stop = step > 0 ? high : low;
    const int64_t distance = std::max<int64_t>(step > 0 ? stop - start : start - stop, 0);
    view.Slice(axis, start, (distance + std::abs(step) - 1) / std::abs(step), step);
  }

  Kind kind;
  int64_t begin;
  int64_t end;
  int64_t step;
  bool is_begin_masked;
  bool is_end_masked;
  bool end_is_offset;
};

class StridedSlice final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 4, .shape_inputs = {1, 2, 3}};

 private:
  using Kind = Subscript::Kind;

  // Checks the subscripts, and returns the number of axes that an ellipsis covers.
  static absl::StatusOr<int> CountEllipsisAxes(const Node& node) {
    TWITE_ASSIGN(const Shape begin, ReadIntegers(node.input(1), "begin"));
    for (const int input : {2, 3}) {
      const char* name = input == 2 ? "end" : "strides";
      TWITE_TRY(RequireType(node.input(input), kIntegerTypes, name));
      TWITE_TRY(RequireSize(node.input(input), begin.rank(), name));
    }
    int indexed_axis_count = 0;
    int ellipsis_count = 0;
    for (int entry_index = 0; entry_index < begin.rank(); ++entry_index) {
      const Subscript subscript = Subscript::FromNode(node, entry_index);
      if (subscript.kind == Kind::kEllipsis) ++ellipsis_count;
      if (subscript.kind == Kind::kEllipsis || subscript.kind == Kind::kNewAxis) continue;
      TWITE_REQUIRE(subscript.step != 0, "stride ", entry_index, " is zero");
      ++indexed_axis_count;
    }
    TWITE_REQUIRE(ellipsis_count <= 1, "there are ", ellipsis_count,
                  " ellipses, but at most one is allowed");
    TWITE_REQUIRE(indexed_axis_count <= node.input(0).rank(), "the subscripts index ",
                  indexed_axis_count, " axes, but the input has rank ", node.input(0).rank());
    return node.input(0).rank() - indexed_axis_count;
  }

  absl::Status PlanCopies(Node& node) override {
    TWITE_ASSIGN(const int ellipsis_axis_count, CountEllipsisAxes(node));
    StridedView view = StridedView::FromShape(node.input(0).shape());
    int axis = 0;
    for (int entry_index = 0; entry_index < node.input(1).size(); ++entry_index) {
      const Subscript subscript = Subscript::FromNode(node, entry_index);
      switch (subscript.kind) {
        case Kind::kRange:
          subscript.ApplyRange(view, axis++);
          break;
        case Kind::kIndex:
          TWITE_TRY(subscript.ApplyIndex(view, axis));
          break;
        case Kind::kEllipsis:
          axis += ellipsis_axis_count;
          break;
        case Kind::kNewAxis:
          view.Repeat(axis++, 1);
          break;
      }
    }
    return PlanExtraction(node, view, view.extent);
  }
};

class Reverse final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .shape_inputs = {1}};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_ASSIGN(const Shape axes, ReadIntegers(node.input(1), "the list of axes"));
    StridedView view = StridedView::FromShape(input.shape());
    Shape use_counts = Shape::Filled(input.rank(), 0);
    for (const int64_t entry : axes) {
      TWITE_ASSIGN(const int axis, ResolveAxis(entry, input.rank()));
      TWITE_REQUIRE(++use_counts[axis] == 1, "the list of axes ", axes, " repeats axis ", axis);
      view.Slice(axis, input.dim(axis) - 1, input.dim(axis), -1);
    }
    return PlanExtraction(node, view, input.shape());
  }
};

}  // namespace

void RegisterSlices(Registry& registry) {
  registry.Add<Slice>(schema::BuiltinOperator_SLICE);
  registry.Add<StridedSlice>(schema::BuiltinOperator_STRIDED_SLICE);
  registry.Add<Reverse>(schema::BuiltinOperator_REVERSE_V2);
}

}  // namespace twite
