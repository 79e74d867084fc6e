#include "kernels/ops/neural/batch_matmul.h"

#include <xnnpack.h>

#include <algorithm>
#include <array>

#include "delegates/xnnpack/kernels.h"
#include "delegates/xnnpack/operator_kernel.h"
#include "delegates/xnnpack/special_values.h"
#include "kernels/common/options.h"

namespace twite::xnnpack {
namespace {

using BatchShape = std::array<size_t, XNN_MAX_TENSOR_DIMS>;

// Returns the batch dimensions of `operand`, padded with leading ones to `rank` dimensions.
BatchShape GetBatchShape(const Tensor& operand, int rank) {
  BatchShape batch;
  batch.fill(1);
  std::copy_backward(operand.shape().begin(), operand.shape().end() - 2, batch.begin() + rank);
  return batch;
}

}  // namespace

StatusOrKernel CreateBatchMatMul(Node& node) {
  const auto& matmul = node.op<BatchMatMul>();
  const auto& options = GetBuiltinOptions<schema::BatchMatMulOptions>(node);
  TWITE_TRY(CheckType(&node.input(0), "lhs", DataType::kFloat32));
  TWITE_TRY(CheckType(&node.input(1), "rhs", DataType::kFloat32));
  TWITE_REJECT_UNLESS(!options.adj_x(), "adj_x is true; only false is supported");
  TWITE_REJECT_UNLESS(!matmul.has_operand_view(), "the operands are views with strides ",
                      matmul.lhs().strides, " and ", matmul.rhs().strides,
                      "; only contiguous operands are supported");
  TWITE_REJECT_UNLESS(node.output().rank() <= XNN_MAX_TENSOR_DIMS, "output rank is ",
                      node.output().rank(), "; the maximum is ", XNN_MAX_TENSOR_DIMS);
  return CreateOperatorKernel(node, [&](OperatorKernel& kernel) {
    // The clamp has infinite bounds, so it turns NaN into an infinity.
    if (!kClampsPropagateNan) TWITE_TRY(kernel.EnableReferenceFallback(node, node.output()));
    TWITE_TRY(ToStatus(xnn_create_batch_matrix_multiply_nc_f32(
        options.adj_y() ? XNN_FLAG_TRANSPOSE_B : 0, kernel.op.out())));
    kernel.setup = [](xnn_operator_t op, Node& running_node, void* workspace) {
      return xnn_setup_batch_matrix_multiply_nc_f32(
          op, workspace, running_node.input(0).data<float>(), running_node.input(1).data<float>(),
          running_node.output().data<float>());
    };
    const int rank = std::max(node.output().rank() - 2, 1);
    return ToStatus(xnn_reshape_batch_matrix_multiply_nc_f32(
        kernel.op.get(), rank, GetBatchShape(node.input(0), rank).data(),
        GetBatchShape(node.input(1), rank).data(), matmul.rows(), matmul.depth(), matmul.columns(),
        &kernel.workspace_size, &kernel.workspace_alignment, kernel.thread_pool));
  });
}

}  // namespace twite::xnnpack
