#include <algorithm>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/ops/indexing/register.h"

namespace twite {
namespace {

class DynamicUpdateSlice final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3};

  bool CanOverwriteInput(int input) const override { return input == 0; }

  absl::Status Check(Node& node) override {
    const Tensor& input = node.input(0);
    const Tensor& update = node.input(1);
    TWITE_TRY(RequireType(update, input.type(), "the update"));
    TWITE_TRY(RequireRank(update, input.rank(), "the update"));
    TWITE_TRY(RequireType(node.input(2), kIntegerTypes, "the start index tensor"));
    TWITE_TRY(RequireSize(node.input(2), input.rank(), "the start index tensor"));
    StridedView window = StridedView::FromShape(input.shape());
    strides_ = window.strides;
    for (int axis = 0; axis < input.rank(); ++axis) {
      TWITE_REQUIRE(update.dim(axis) <= input.dim(axis),
                    "the update is longer than the input along axis ", axis, ": ", update.dim(axis),
                    " > ", input.dim(axis));
      window.Slice(axis, 0, update.dim(axis));
    }
    loop_ = StridedLoop({window, StridedView::FromShape(update.shape())});
    return node.SetOutput(0, input.type(), input.shape());
  }

  absl::Status Run(Node& node) override {
    const Tensor& input = node.input(0);
    const Tensor& update = node.input(1);
    Tensor& output = node.output();
    if (output.data() != input.data()) CopyElements(input, 0, output, 0, input.size());
    int64_t offset = 0;
    for (int axis = 0; axis < input.rank(); ++axis) {
      // Each start index is clamped so that the update is within bounds.
      const int64_t max_start = input.dim(axis) - update.dim(axis);
      offset +=
          std::clamp<int64_t>(GetIntegerAt(node.input(2), axis), 0, max_start) * strides_[axis];
    }
    const size_t element_size = output.element_size();
    CopyRows(loop_, 0, loop_.num_rows(), element_size, update.data(),
             output.data() + (offset * element_size));
    return absl::OkStatus();
  }

 private:
  Shape strides_;
  StridedLoop loop_;  // The loop assumes that all start indices are 0.
};

}  // namespace

void RegisterDynamicUpdateSlice(Registry& registry) {
  registry.Add<DynamicUpdateSlice>(schema::BuiltinOperator_DYNAMIC_UPDATE_SLICE);
}

}  // namespace twite
