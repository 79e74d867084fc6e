#ifndef TWITE_KERNELS_OPS_FUSED_ROW_ACCESS_H_
#define TWITE_KERNELS_OPS_FUSED_ROW_ACCESS_H_

#include <cstdint>

#include "kernels/ops/fused/opcodes.h"
#include "twite/operator.h"

namespace twite {

// Accesses one row of a sequence in a loop body. Input 0 is viewed as `row_count` rows of equal
// size, and input 1 is the row index. kReadRow copies that row to the output. kWriteRow overwrites
// it in place with input 2.
class RowAccess final : public Operator {
 public:
  static constexpr OperatorSpec kReadSpec = {.inputs = 2};
  static constexpr OperatorSpec kWriteSpec = {.inputs = 3, .outputs = 0, .stateful = true};

  absl::Status Check(Node& /*node*/) override { return absl::OkStatus(); }
  absl::Status Run(Node& node) override;

  int64_t row_count = 0;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_FUSED_ROW_ACCESS_H_
