#ifndef TWITE_KERNELS_OPS_FUSED_LAYER_NORM_H_
#define TWITE_KERNELS_OPS_FUSED_LAYER_NORM_H_

#include "kernels/common/layer_norm_formula.h"
#include "kernels/ops/fused/opcodes.h"
#include "twite/operator.h"

namespace twite {

// Layer or RMS normalization of float32 rows. The optional inputs 1 and 2 hold a scale and an
// offset for each column. The pass that creates the node sets the public members.
class LayerNorm final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3, .optional_inputs = {1, 2}};

  absl::Status Check(Node& /*node*/) override { return absl::OkStatus(); }
  absl::Status Run(Node& node) override;

  LayerNormFormula formula;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_FUSED_LAYER_NORM_H_
