#ifndef TWITE_KERNELS_OPS_ELEMENTWISE_SELECT_H_
#define TWITE_KERNELS_OPS_ELEMENTWISE_SELECT_H_

#include "kernels/common/strided_loop.h"
#include "twite/operator.h"

namespace twite {

// SELECT and SELECT_V2 compute `condition ? x : y`. They differ only in their broadcasting rules.
class Select final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3, .typed_input = 1};

  absl::Status Check(Node& node) override;
  absl::Status Run(Node& node) override;
  bool CanOverwriteInput(int /*input*/) const override { return true; }

  // The views of the loop are the output, the condition, x and y, in that order.
  const StridedLoop& loop() const { return loop_; }

 private:
  StridedLoop loop_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_ELEMENTWISE_SELECT_H_
