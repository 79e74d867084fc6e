// SPLIT, SPLIT_V and UNPACK.
#include <cstdint>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

constexpr Count kOneOrMore = {1, Count::kAny};

absl::Status RequireOutputCount(const Node& node, int64_t count, const char* name) {
  TWITE_REQUIRE(count == node.num_outputs(), name, " is ", count, ", but there are ",
                node.num_outputs(), " outputs");
  return absl::OkStatus();
}

// Splits one axis of an input into consecutive slices, one for each output.
class SplitOperator : public DataMovementOperator {
 protected:
  absl::Status PlanSplit(Node& node, int input, int axis_input) {
    const Tensor& tensor = node.input(input);
    TWITE_ASSIGN(const int64_t entry, ReadInteger(node.input(axis_input), "the axis"));
    TWITE_ASSIGN(const int axis, ResolveAxis(entry, tensor.rank()));
    TWITE_ASSIGN(const std::vector<int64_t> lengths, ComputeLengths(node, tensor.dim(axis)));
    int64_t start = 0;
    for (int i = 0; i < node.num_outputs(); ++i) {
      const StridedView slice =
          StridedView::FromShape(tensor.shape()).Slice(axis, start, lengths[i]);
      TWITE_TRY(node.SetOutput(i, tensor.type(), slice.extent));
      Copy(input, slice, i);
      start += lengths[i];
    }
    return absl::OkStatus();
  }

 private:
  // Returns the length of each output along the split axis. The lengths sum to `axis_length`.
  virtual absl::StatusOr<std::vector<int64_t>> ComputeLengths(const Node& node,
                                                              int64_t axis_length) const = 0;
};

class Split final : public SplitOperator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 2, .outputs = kOneOrMore, .typed_input = 1, .shape_inputs = {0}};

 private:
  absl::Status PlanCopies(Node& node) override { return PlanSplit(node, 1, 0); }

  absl::StatusOr<std::vector<int64_t>> ComputeLengths(const Node& node,
                                                      int64_t axis_length) const override {
    const int count = GetBuiltinOptions<schema::SplitOptions>(node).num_splits();
    TWITE_TRY(RequireOutputCount(node, count, "num_splits"));
    TWITE_REQUIRE(axis_length % count == 0, "the axis has length ", axis_length,
                  ", which is not divisible by num_splits ", count);
    return std::vector<int64_t>(count, axis_length / count);
  }
};

class SplitV final : public SplitOperator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 3, .outputs = kOneOrMore, .shape_inputs = {1, 2}};

 private:
  absl::Status PlanCopies(Node& node) override { return PlanSplit(node, 0, 2); }

  absl::StatusOr<std::vector<int64_t>> ComputeLengths(const Node& node,
                                                      int64_t axis_length) const override {
    const Tensor& sizes = node.input(1);
    const int count = GetBuiltinOptions<schema::SplitVOptions>(node).num_splits();
    TWITE_TRY(RequireOutputCount(node, count, "num_splits"));
    TWITE_TRY(RequireType(sizes, kIntegerTypes, "size_splits"));
    TWITE_TRY(RequireSize(sizes, count, "size_splits"));
    std::vector<int64_t> lengths(count);
    int64_t* unknown = nullptr;
    int64_t sum = 0;
    for (int i = 0; i < count; ++i) {
      lengths[i] = GetIntegerAt(sizes, i);
      TWITE_REQUIRE(lengths[i] >= -1 && lengths[i] <= axis_length, "size ", lengths[i],
                    " is out of range for a length of ", axis_length);
      if (lengths[i] >= 0) {
        sum += lengths[i];
      } else {
        TWITE_REQUIRE(unknown == nullptr, "sizes ", unknown - lengths.data(), " and ", i,
                      " are both -1, but at most one size can be inferred");
        unknown = &lengths[i];
      }
    }
    TWITE_REQUIRE(unknown != nullptr ? sum <= axis_length : sum == axis_length, "the sizes sum to ",
                  sum, ", but the axis has length ", axis_length);
    if (unknown != nullptr) *unknown = axis_length - sum;
    return lengths;
  }
};

class Unpack final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.outputs = {0, Count::kAny}};

 private:
  absl::Status PlanCopies(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::UnpackOptions>(node);
    const Tensor& input = node.input(0);
    TWITE_ASSIGN(const int axis, ResolveAxis(options.axis(), input.rank()));
    TWITE_TRY(RequireOutputCount(node, options.num(), "num"));
    TWITE_TRY(RequireOutputCount(node, input.dim(axis), "the length of the axis"));
    for (int i = 0; i < node.num_outputs(); ++i) {
      const StridedView slice = StridedView::FromShape(input.shape()).SelectIndex(axis, i);
      TWITE_TRY(node.SetOutput(i, input.type(), slice.extent));
      Requantize(0, slice, i, StridedView::FromShape(slice.extent));
    }
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterSplits(Registry& registry) {
  registry.Add<Split>(schema::BuiltinOperator_SPLIT);
  registry.Add<SplitV>(schema::BuiltinOperator_SPLIT_V);
  registry.Add<Unpack>(schema::BuiltinOperator_UNPACK);
}

}  // namespace twite
