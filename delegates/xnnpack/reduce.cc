// The XNNPACK kernel for SUM and MEAN.
#include "kernels/ops/reduction/reduce.h"

#include <xnnpack.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "delegates/xnnpack/kernels.h"
#include "delegates/xnnpack/operator_kernel.h"

namespace twite::xnnpack {

StatusOrKernel CreateReduce(Node& node) {
  const Tensor& input = node.input(0);
  TWITE_TRY(CheckType(&input, "input", DataType::kFloat32));
  TWITE_REJECT_UNLESS(input.rank() >= 1 && input.rank() <= XNN_MAX_TENSOR_DIMS, "input rank is ",
                      input.rank(), "; the supported ranks are 1 to ", XNN_MAX_TENSOR_DIMS);
  TWITE_REJECT_UNLESS(node.output().size() < input.size(), "output size is ", node.output().size(),
                      "; it must be less than the input size ", input.size());
  const std::vector<size_t> dimensions(input.shape().begin(), input.shape().end());
  std::vector<int64_t> axes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (node.op<Reduce>().is_reduced_axis(axis)) axes.push_back(axis);
  }
  return CreateOperatorKernel(node, [&](OperatorKernel& kernel) {
    // A sum that includes NaN or overflows float32 is not finite, so the output is checked.
    TWITE_TRY(kernel.EnableReferenceFallback(node, node.output()));
    // The workspace must be null. XNNPACK requests one, but with one it tries to convert the
    // float32 sums, and crashes.
    kernel.setup = [](xnn_operator_t op, Node& node, void* /*workspace*/) {
      return xnn_setup_reduce_nd(op, nullptr, node.input(0).data(), node.output().data());
    };
    // XNNPACK reads the quantization parameters for float32 too.
    const xnn_quantization_params unquantized = {0, 1.0f};
    const bool is_mean = node.code() == schema::BuiltinOperator_MEAN;
    TWITE_TRY(
        ToStatus(xnn_create_reduce_nd(is_mean ? xnn_reduce_mean : xnn_reduce_sum, xnn_datatype_fp32,
                                      &unquantized, &unquantized, /*flags=*/0, kernel.op.out())));
    return ToStatus(xnn_reshape_reduce_nd(
        kernel.op.get(), axes.size(), axes.data(), dimensions.size(), dimensions.data(),
        /*workspace_size=*/nullptr, /*workspace_alignment=*/nullptr, kernel.thread_pool));
  });
}

}  // namespace twite::xnnpack
