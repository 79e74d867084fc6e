#include "kernels/ops/reduction/reduction_operator.h"

#include "kernels/common/arithmetic.h"

namespace twite {

absl::Status ReductionOperator::SetUp(Node& node, ReductionKind kind, const Shape& output_shape) {
  const Tensor& input = node.input(0);
  computes_in_float_ = IsComputedInFloat(&input);
  compute_type_ = computes_in_float_ ? DataType::kFloat32 : input.type();
  TWITE_ASSIGN(reducer_, Reducer::Create(kind, compute_type_));
  const DataType type =
      computes_in_float_ ? GetFloatComputeOutputType(input, node.output()) : input.type();
  TWITE_TRY(node.SetOutput(0, type, output_shape));
  if (computes_in_float_) {
    input_ = FloatView(node, input);
    output_ = FloatView(node, node.output());
  }
  return absl::OkStatus();
}

absl::Status ReductionOperator::Run(Node& node) {
  if (!computes_in_float_) return Compute(node, node.output().data());
  absl::Status status;
  output_.Write(node, node.output(),
                [&](absl::Span<float> output) { status = Compute(node, output.data()); });
  return status;
}

const void* ReductionOperator::ReadInComputeType(const Node& node, const Tensor& input) const {
  if (computes_in_float_) return input_.Read(node, input).data();
  return input.data();
}

}  // namespace twite
