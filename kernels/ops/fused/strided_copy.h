#ifndef TWITE_KERNELS_OPS_FUSED_STRIDED_COPY_H_
#define TWITE_KERNELS_OPS_FUSED_STRIDED_COPY_H_

#include "kernels/ops/fused/opcodes.h"
#include "kernels/ops/movement/data_movement_operator.h"

namespace twite {

// The single copy that a chain of transposes, slices and reshapes is folded into. The pass that
// creates the node sets `source`.
class StridedCopy final : public DataMovementOperator {
 public:
  // The input elements that form the output, in output order.
  StridedView source;

 private:
  absl::Status PlanCopies(Node& node) override {
    return PlanExtraction(node, source, node.output().shape());
  }
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_FUSED_STRIDED_COPY_H_
