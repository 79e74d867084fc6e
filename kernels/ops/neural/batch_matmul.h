#ifndef TWITE_KERNELS_OPS_NEURAL_BATCH_MATMUL_H_
#define TWITE_KERNELS_OPS_NEURAL_BATCH_MATMUL_H_

#include <cstdint>

#include "kernels/common/strided_view.h"
#include "kernels/ops/neural/matmul_operands.h"
#include "twite/operator.h"

namespace twite {

// Multiplies matrices of [..., rows, depth] and [..., depth, columns]. The batch axes broadcast.
class BatchMatMul final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .types = kFloatComputeTypes};

  absl::Status Check(Node& node) override;
  absl::Status Run(Node& node) override;
  uint64_t MultiplyAccumulates(const Node& node) const override {
    return static_cast<uint64_t>(node.output().size()) * depth();
  }

  const MatMulOperands& operands() const { return operands_; }
  // These return views of the operands after applying adj_x, adj_y and broadcasting.
  const StridedView& lhs() const { return lhs_; }
  const StridedView& rhs() const { return rhs_; }
  int64_t rows() const { return lhs_.extent[lhs_.extent.rank() - 2]; }
  int64_t depth() const { return lhs_.extent.back(); }
  int64_t columns() const { return rhs_.extent.back(); }
  int64_t matrix_count() const { return lhs_.extent.Product(0, lhs_.extent.rank() - 2); }

  // The offset and the strides, in elements, of one matrix of lhs() or rhs() within its tensor.
  struct MatrixView {
    int64_t offset;
    int64_t row_stride;
    int64_t column_stride;
  };
  static MatrixView GetMatrixView(const StridedView& operand, int64_t index);

  // Makes `operand` the view through which input `input_index` is read. A pass calls this to fuse a
  // copy. The view's batch axes may be factored differently from those of the output.
  void SetOperandView(int input_index, const StridedView& operand);
  bool has_operand_view() const { return has_operand_view_; }

 private:
  absl::Status ComputeOperandViews(const Node& node);

  MatMulOperands operands_;
  Shape output_shape_;
  bool has_operand_view_ = false;
  StridedView lhs_;
  StridedView rhs_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_NEURAL_BATCH_MATMUL_H_
