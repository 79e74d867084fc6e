#ifndef TWITE_KERNELS_OPS_FUSED_MEAN_SQUARE_H_
#define TWITE_KERNELS_OPS_FUSED_MEAN_SQUARE_H_

#include <cstdint>
#include <optional>

#include "kernels/ops/fused/opcodes.h"
#include "kernels/ops/reduction/reduce.h"
#include "twite/operator.h"

namespace twite {

// The dimensions of a reduction's input, viewed as [outer, reduced, inner].
struct ReductionSizes {
  // Returns nullopt unless the reduced axes of `reduction` are adjacent.
  static std::optional<ReductionSizes> FromNode(const Node& reduction);

  int64_t outer = 1;
  int64_t reduced = 1;
  int64_t inner = 1;
};

// The variance computation of layer, RMS and instance normalization: the mean of the squares of a
// float32 input. The optional input 1 has the layout of the output, and is subtracted before
// squaring. The pass that creates the node sets the public members.
class MeanSquare final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {1, 2}};

  absl::Status Check(Node& /*node*/) override { return absl::OkStatus(); }
  absl::Status Run(Node& node) override;

  ReductionSizes sizes;
  // The sum of squares is divided by this value.
  int64_t divisor = 1;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_FUSED_MEAN_SQUARE_H_
