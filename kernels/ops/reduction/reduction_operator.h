#ifndef TWITE_KERNELS_OPS_REDUCTION_REDUCTION_OPERATOR_H_
#define TWITE_KERNELS_OPS_REDUCTION_REDUCTION_OPERATOR_H_

#include "kernels/common/float_view.h"
#include "kernels/common/reducer.h"
#include "twite/operator.h"

namespace twite {

// An operator whose output combines elements of input 0. It computes in float for half-precision
// and quantized tensors, and in the tensor's own type otherwise.
class ReductionOperator : public Operator {
 public:
  absl::Status Run(Node& node) final;

 protected:
  // Selects the compute type and sets the output of `node`. Subclasses call it from Check.
  absl::Status SetUp(Node& node, ReductionKind kind, const Shape& output_shape);

  // Writes all elements of `output`, in the compute type.
  virtual absl::Status Compute(const Node& node, void* output) const = 0;

  // Returns the elements of `input` in the compute type. `input` must have the type and shape of
  // input 0. The result is valid until the next call.
  const void* ReadInComputeType(const Node& node, const Tensor& input) const;

  bool computes_in_float() const { return computes_in_float_; }
  DataType compute_type() const { return compute_type_; }
  const Reducer& reducer() const { return reducer_; }

 private:
  Reducer reducer_;
  DataType compute_type_ = DataType::kFloat32;
  bool computes_in_float_ = false;
  FloatView input_;
  FloatView output_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_REDUCTION_REDUCTION_OPERATOR_H_
