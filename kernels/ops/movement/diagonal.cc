// Operators that write the main diagonals of a batch of matrices.
#include <algorithm>

#include "kernels/common/checks.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

StridedView GetDiagonalView(const Shape& matrices) {
  StridedView view = StridedView::FromShape(matrices);
  view.SelectIndex(matrices.rank() - 1, 0);
  view.extent.back() = std::min(view.extent.back(), matrices.back());
  ++view.strides.back();
  return view;
}

class MatrixDiag final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireMinRank(input, 1, "the input"));
    Shape shape = input.shape();
    shape.push_back(input.dim(-1));
    TWITE_TRY(node.SetOutput(0, input.type(), shape));
    FillWithZero(0, StridedView::FromShape(shape));
    Copy(0, StridedView::FromShape(input.shape()), 0, GetDiagonalView(shape));
    return absl::OkStatus();
  }
};

class MatrixSetDiag final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireMinRank(input, 2, "the input"));
    const StridedView diagonals = GetDiagonalView(input.shape());
    TWITE_TRY(RequireShape(node.input(1), diagonals.extent, "the diagonal"));
    TWITE_TRY(PlanReshape(node, input.shape()));
    Copy(1, StridedView::FromShape(diagonals.extent), 0, diagonals);
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterDiagonals(Registry& registry) {
  registry.Add<MatrixDiag>(schema::BuiltinOperator_MATRIX_DIAG);
  registry.Add<MatrixSetDiag>(schema::BuiltinOperator_MATRIX_SET_DIAG);
}

}  // namespace twite
