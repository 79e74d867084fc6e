#ifndef TWITE_KERNELS_OPS_REDUCTION_ARG_MIN_MAX_H_
#define TWITE_KERNELS_OPS_REDUCTION_ARG_MIN_MAX_H_

#include "twite/operator.h"

namespace twite {

// ARG_MAX and ARG_MIN. Ties resolve to the lowest index. As in LiteRT, NaN is ignored, and the
// result is 0 if every element is NaN.
class ArgMinMax final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 2, .types = kNumberTypes | DataType::kBool, .shape_inputs = {1}};

  absl::Status Check(Node& node) override;
  absl::Status Run(Node& node) override;

  // Returns the reduced axis, in [0, rank).
  int axis() const { return axis_; }

 private:
  int axis_ = 0;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_REDUCTION_ARG_MIN_MAX_H_
