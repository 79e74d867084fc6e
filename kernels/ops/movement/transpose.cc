#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

class Transpose final : public DataMovementOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .shape_inputs = {1}};

 private:
  absl::Status PlanCopies(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireSize(node.input(1), input.rank(), "the permutation"));
    TWITE_ASSIGN(Shape permutation, ReadIntegers(node.input(1), "the permutation"));
    Shape use_counts = Shape::Filled(input.rank(), 0);
    for (int64_t& entry : permutation) {
      TWITE_ASSIGN(const int axis, ResolveAxis(entry, input.rank()));
      TWITE_REQUIRE(++use_counts[axis] == 1, "the permutation ", permutation, " repeats axis ",
                    axis);
      entry = axis;
    }
    const StridedView permuted = StridedView::FromShape(input.shape()).Permute(permutation);
    return PlanExtraction(node, permuted, permuted.extent);
  }
};

}  // namespace

void RegisterTranspose(Registry& registry) {
  registry.Add<Transpose>(schema::BuiltinOperator_TRANSPOSE);
}

}  // namespace twite
