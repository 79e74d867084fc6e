#ifndef TWITE_KERNELS_OPS_MOVEMENT_PAD_H_
#define TWITE_KERNELS_OPS_MOVEMENT_PAD_H_

#include "kernels/common/per_axis.h"
#include "kernels/ops/movement/data_movement_operator.h"

namespace twite {

// PAD and PADV2. The padding value is input 2 if it is present, and zero otherwise.
class Pad final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {2, 3}, .shape_inputs = {1}};

  // These return the amount of padding at the start and at the end of each axis.
  const Shape& padding_before() const { return padding_.before; }
  const Shape& padding_after() const { return padding_.after; }

 private:
  absl::Status PlanCopies(Node& node) override;
  void FillBorder(const Node& node, const StridedView& border);

  EdgePadding padding_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_MOVEMENT_PAD_H_
