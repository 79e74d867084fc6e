#include "kernels/ops/neural/batch_matmul.h"

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/neural/register.h"

namespace twite {
namespace {

StridedView MakeOperandView(const Tensor& operand, bool is_transposed) {
  StridedView view = StridedView::FromShape(operand.shape());
  const int last = operand.rank() - 1;
  if (is_transposed) {
    std::swap(view.extent[last], view.extent[last - 1]);
    std::swap(view.strides[last], view.strides[last - 1]);
  }
  return view;
}

Shape AppendMatrixShape(Shape batch, const Shape& operand) {
  batch.Append(operand.Slice(operand.rank() - 2, operand.rank()));
  return batch;
}

}  // namespace

absl::Status BatchMatMul::ComputeOperandViews(const Node& node) {
  const auto& options = GetBuiltinOptions<schema::BatchMatMulOptions>(node);
  const Tensor& lhs_tensor = node.input(0);
  const Tensor& rhs_tensor = node.input(1);
  TWITE_TRY(RequireMinRank(lhs_tensor, 2, "the left operand"));
  TWITE_TRY(RequireMinRank(rhs_tensor, 2, "the right operand"));
  lhs_ = MakeOperandView(lhs_tensor, options.adj_x());
  rhs_ = MakeOperandView(rhs_tensor, options.adj_y());
  TWITE_REQUIRE(depth() == rhs_.extent[rhs_tensor.rank() - 2], "the inner dimensions are ", depth(),
                " and ", rhs_.extent[rhs_tensor.rank() - 2], ", but should be equal");
  TWITE_ASSIGN(const Shape batch,
               BroadcastShapes(lhs_tensor.shape().Slice(0, lhs_tensor.rank() - 2),
                               rhs_tensor.shape().Slice(0, rhs_tensor.rank() - 2)));
  lhs_.BroadcastTo(AppendMatrixShape(batch, lhs_.extent));
  rhs_.BroadcastTo(AppendMatrixShape(batch, rhs_.extent));
  output_shape_ = AppendMatrixShape(batch, {rows(), columns()});
  return absl::OkStatus();
}

void BatchMatMul::SetOperandView(int input_index, const StridedView& operand) {
  (input_index == 0 ? lhs_ : rhs_) = operand;
  has_operand_view_ = true;
}

absl::Status BatchMatMul::Check(Node& node) {
  if (!has_operand_view_) TWITE_TRY(ComputeOperandViews(node));
  const Tensor& weights = node.input(1);
  const int channel_axis =
      weights.rank() - (GetBuiltinOptions<schema::BatchMatMulOptions>(node).adj_y() ? 2 : 1);
  return operands_.Check(node,
                         {&node.input(0), &weights, nullptr, channel_axis, /*predates_int8=*/false},
                         output_shape_);
}

BatchMatMul::MatrixView BatchMatMul::GetMatrixView(const StridedView& operand, int64_t index) {
  const int rows_axis = operand.extent.rank() - 2;
  MatrixView matrix = {operand.offset, operand.strides[rows_axis], operand.strides.back()};
  for (int axis = rows_axis - 1; axis >= 0 && index > 0; --axis) {
    matrix.offset += index % operand.extent[axis] * operand.strides[axis];
    index /= operand.extent[axis];
  }
  return matrix;
}

absl::Status BatchMatMul::Run(Node& node) {
  operands_.Run(node, [&](const auto* lhs_values, const auto* rhs_values, auto* sums) {
    using Sum = std::remove_pointer_t<decltype(sums)>;
    for (int64_t index = 0; index < matrix_count(); ++index) {
      const MatrixView lhs_matrix = GetMatrixView(lhs_, index);
      const MatrixView rhs_matrix = GetMatrixView(rhs_, index);
      for (int64_t row = 0; row < rows(); ++row, sums += columns()) {
        for (int64_t k = 0; k < depth(); ++k) {
          const Sum lhs_value = lhs_values[lhs_matrix.offset + (row * lhs_matrix.row_stride) +
                                           (k * lhs_matrix.column_stride)];
          const auto* rhs_row = rhs_values + rhs_matrix.offset + (k * rhs_matrix.row_stride);
          for (int64_t column = 0; column < columns(); ++column) {
            sums[column] += lhs_value * rhs_row[column * rhs_matrix.column_stride];
          }
        }
      }
    }
  });
  return absl::OkStatus();
}

void RegisterBatchMatMul(Registry& registry) {
  registry.Add<BatchMatMul>(schema::BuiltinOperator_BATCH_MATMUL);
}

}  // namespace twite
