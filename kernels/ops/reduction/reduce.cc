#include "kernels/ops/reduction/reduce.h"

#include <cstdint>
#include <type_traits>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/reduction/register.h"

namespace twite {
namespace {

ReductionKind GetReductionKind(schema::BuiltinOperator code) {
  switch (code) {
    case schema::BuiltinOperator_REDUCE_PROD:
      return ReductionKind::kMultiply;
    case schema::BuiltinOperator_REDUCE_MAX:
    case schema::BuiltinOperator_REDUCE_ANY:
      return ReductionKind::kMaximum;
    case schema::BuiltinOperator_REDUCE_MIN:
    case schema::BuiltinOperator_REDUCE_ALL:
      return ReductionKind::kMinimum;
    default:
      return ReductionKind::kAdd;
  }
}

}  // namespace

absl::Status Reduce::ReadAxes(const Node& node) {
  const Tensor& axes = node.input(1);
  TWITE_TRY(RequireType(axes, kIndexTypes, "the list of axes"));
  reduced_axes_.reset();
  // A scalar has no axes, and converters emit arbitrary axis lists for it.
  if (node.input(0).rank() == 0) return absl::OkStatus();
  for (int64_t i = 0; i < axes.size(); ++i) {
    TWITE_ASSIGN(const int axis, ResolveAxis(GetIntegerAt(axes, i), node.input(0).rank()));
    reduced_axes_[axis] = true;
  }
  return absl::OkStatus();
}

absl::Status Reduce::Check(Node& node) {
  TWITE_TRY(ReadAxes(node));
  const Shape& input = node.input(0).shape();
  Shape keep_dims_shape;
  Shape squeezed_shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    keep_dims_shape.push_back(is_reduced_axis(axis) ? 1 : input[axis]);
    if (!is_reduced_axis(axis)) squeezed_shape.push_back(input[axis]);
  }
  const ReductionKind kind = GetReductionKind(node.code());
  const bool keep_dims = GetBuiltinOptions<schema::ReducerOptions>(node).keep_dims();
  TWITE_TRY(SetUp(node, kind, keep_dims ? keep_dims_shape : squeezed_shape));
  loop_ = StridedLoop(
      {StridedView::FromShape(keep_dims_shape).BroadcastTo(input), StridedView::FromShape(input)});

  is_sum_ = kind == ReductionKind::kAdd;
  if (is_sum_) {
    TWITE_ASSIGN(wide_sum_, Reducer::CreateWideSum(compute_type()));
    accumulators_ = node.Reserve<uint64_t>(node.output().size());
  }
  return absl::OkStatus();
}

absl::Status Reduce::Compute(const Node& node, void* output) const {
  if (is_sum_) return ComputeSum(node, output);
  reducer().FillIdentity(output, node.output().size());
  reducer().Run(loop_, ReadInComputeType(node, node.input(0)), output);
  return absl::OkStatus();
}

absl::Status Reduce::ComputeSum(const Node& node, void* output) const {
  const int64_t size = node.output().size();
  void* accumulators = node.scratch(accumulators_).data();
  wide_sum_.FillIdentity(accumulators, size);
  wide_sum_.Run(loop_, ReadInComputeType(node, node.input(0)), accumulators);

  const bool is_mean = node.code() == schema::BuiltinOperator_MEAN;
  const int64_t count = is_mean ? node.input(0).size() / size : 1;
  return Dispatch<kNumberTypes - kHalfTypes>(compute_type(), [&]<typename T>() {
    using WideAccumulator = Reducer::WideAccumulator<T>;
    // The mean of zero elements is NaN, or 0 for integers.
    const auto divisor =
        static_cast<WideAccumulator>(std::is_integral_v<T> && count == 0 ? 1 : count);
    for (int64_t i = 0; i < size; ++i) {
      static_cast<T*>(output)[i] =
          static_cast<T>(static_cast<const WideAccumulator*>(accumulators)[i] / divisor);
    }
  });
}

void RegisterReduce(Registry& registry) {
  const auto add = [&](schema::BuiltinOperator code, TypeSet types) {
    OperatorSpec spec = Reduce::kSpec;
    spec.types = types;
    registry.Add<Reduce>(code, spec);
  };
  add(schema::BuiltinOperator_SUM, kNumberTypes);
  add(schema::BuiltinOperator_MEAN, kNumberTypes);
  add(schema::BuiltinOperator_REDUCE_PROD, kNumberTypes | DataType::kBool);
  add(schema::BuiltinOperator_REDUCE_MAX, kNumberTypes | DataType::kBool);
  add(schema::BuiltinOperator_REDUCE_MIN, kNumberTypes | DataType::kBool);
  add(schema::BuiltinOperator_REDUCE_ANY, DataType::kBool);
  add(schema::BuiltinOperator_REDUCE_ALL, DataType::kBool);
}

}  // namespace twite
