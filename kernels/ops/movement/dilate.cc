// DILATE and STABLEHLO_PAD, which insert a padding value between adjacent elements.
#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/common/per_axis.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

class Dilation : public DataMovementOperator {
 protected:
  // Dilates and pads input 0. All other output elements are the value of input number
  // `value_input`.
  absl::Status PlanPadding(Node& node, const InteriorPadding& interior_padding, int value_input) {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireScalar(node.input(value_input), input.type(), "the padding value"));
    const Shape shape = interior_padding.GetResultShape(input.shape());
    TWITE_TRY(node.SetOutput(0, input.type(), shape));

    const auto [src, dst] = interior_padding.MapToResult(input.shape(), shape);
    if (dst.extent != shape) FillWithScalar(value_input, 0, StridedView::FromShape(shape));
    Copy(0, src, 0, dst);
    return absl::OkStatus();
  }
};

class Dilate final : public Dilation {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3, .shape_inputs = {1}};

 private:
  absl::Status PlanCopies(Node& node) override {
    const int rank = node.input(0).rank();
    TWITE_ASSIGN(const Shape dilations, ReadPerAxis(node.input(1), rank, 1, "the dilation"));
    return PlanPadding(node, {dilations, {Shape::Filled(rank, 0), Shape::Filled(rank, 0)}}, 2);
  }
};

class StablehloPad final : public Dilation {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2};

 private:
  static absl::StatusOr<Shape> ReadOption(const flatbuffers::Vector<int64_t>* option, int rank,
                                          int64_t min, std::string_view name) {
    const std::vector<int64_t> values = CopyToVector(option);
    Shape entries(values.begin(), values.end());
    TWITE_TRY(RequireEntries(entries, rank, min, name));
    return entries;
  }

  absl::Status PlanCopies(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::StablehloPadOptions>(node);
    const int rank = node.input(0).rank();
    EdgePadding padding;
    TWITE_ASSIGN(padding.before,
                 ReadOption(options.edge_padding_low(), rank, -kMaxDimension, "edge_padding_low"));
    TWITE_ASSIGN(padding.after, ReadOption(options.edge_padding_high(), rank, -kMaxDimension,
                                           "edge_padding_high"));
    TWITE_ASSIGN(Shape dilations,
                 ReadOption(options.interior_padding(), rank, 0, "interior_padding"));
    for (int64_t& dilation : dilations) ++dilation;
    return PlanPadding(node, {dilations, padding}, 1);
  }
};

}  // namespace

void RegisterDilations(Registry& registry) {
  registry.Add<Dilate>(schema::BuiltinOperator_DILATE);
  registry.Add<StablehloPad>(schema::BuiltinOperator_STABLEHLO_PAD);
}

}  // namespace twite
