#ifndef TWITE_KERNELS_OPS_ELEMENTWISE_ELEMENTWISE_OPERATOR_H_
#define TWITE_KERNELS_OPS_ELEMENTWISE_ELEMENTWISE_OPERATOR_H_

#include "absl/types/span.h"
#include "kernels/common/clamp.h"
#include "kernels/common/strided_loop.h"
#include "twite/operator.h"

namespace twite {

// An operator with one input or two broadcast inputs, in which each output element depends only on
// the corresponding input elements. Most are written as a scalar expression; see expression.h.
class ElementwiseOperator : public Operator {
 public:
  using Inputs = absl::Span<const Tensor* const>;

  absl::Status Check(Node& node) final;
  absl::Status Run(Node& node) final;
  bool CanOverwriteInput(int /*input*/) const override { return true; }

  // View 0 of the loop is the output, and the following views are the inputs.
  const StridedLoop& loop() const { return loop_; }
  const Clamp& clamp() const { return clamp_; }

  // Applies the checked operator to other tensors that have the same types and quantization as the
  // node's.
  absl::Status Evaluate(Inputs inputs, Tensor& output) const;

 protected:
  // Checks the types and options of `node`, and returns the type of its output.
  virtual absl::StatusOr<DataType> Prepare(const Node& node) = 0;

  // Computes `output` without applying the clamp. With one input, `loop` has a single row.
  virtual absl::Status Compute(const StridedLoop& loop, Inputs inputs, Tensor& output) const = 0;

  void set_clamp(const Clamp& clamp) { clamp_ = clamp; }

 private:
  absl::Status Evaluate(const StridedLoop& loop, Inputs inputs, Tensor& output) const;

  StridedLoop loop_;
  Clamp clamp_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_ELEMENTWISE_ELEMENTWISE_OPERATOR_H_
