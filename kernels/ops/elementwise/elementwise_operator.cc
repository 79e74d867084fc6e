#include "kernels/ops/elementwise/elementwise_operator.h"

#include "kernels/common/checks.h"

namespace twite {
namespace {

StridedLoop CreateLoop(ElementwiseOperator::Inputs inputs, const Tensor& output) {
  return StridedLoop::CreateBroadcast(output.shape(),
                                      {inputs.front()->shape(), inputs.back()->shape()});
}

}  // namespace

absl::Status ElementwiseOperator::Check(Node& node) {
  TWITE_ASSIGN(const DataType type, Prepare(node));
  TWITE_REQUIRE(clamp_.is_unbounded() || kNumberTypes.contains(type), "the output is ", type,
                ", but a fused activation requires an integer or floating-point type");
  TWITE_ASSIGN(const Shape shape,
               BroadcastShapes(node.input(0).shape(), node.inputs.back()->shape()));
  TWITE_TRY(node.SetOutput(0, type, shape));
  loop_ = CreateLoop(node.inputs, node.output());
  return absl::OkStatus();
}

absl::Status ElementwiseOperator::Run(Node& node) {
  return Evaluate(loop_, node.inputs, node.output());
}

absl::Status ElementwiseOperator::Evaluate(Inputs inputs, Tensor& output) const {
  return Evaluate(CreateLoop(inputs, output), inputs, output);
}

absl::Status ElementwiseOperator::Evaluate(const StridedLoop& loop, Inputs inputs,
                                           Tensor& output) const {
  TWITE_TRY(Compute(loop, inputs, output));
  return clamp_.Apply(output);
}

}  // namespace twite
