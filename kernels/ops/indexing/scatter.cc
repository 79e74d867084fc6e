// Operators that combine updates with the elements that indices address.
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/float_view.h"
#include "kernels/common/options.h"
#include "kernels/common/reducer.h"
#include "kernels/ops/indexing/gather_scatter_geometry.h"
#include "kernels/ops/indexing/indices.h"
#include "kernels/ops/indexing/register.h"

namespace twite {
namespace {

// Adds slices into a zero-initialized tensor. Quantized slices are dequantized and added in float.
class ScatterNd final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3,
                                         .types = kNumberTypes | kComplexTypes | DataType::kBool,
                                         .typed_input = 1,
                                         .shape_inputs = {2}};

  absl::Status Check(Node& node) override {
    const Tensor& updates = node.input(1);
    TWITE_ASSIGN(const Shape shape, ReadIntegers(node.input(2), "the output shape"));
    TWITE_TRY(node.SetOutput(0, updates.type(), shape));
    TWITE_ASSIGN(addressing_, SliceAddressing::Create(node.input(0), shape));
    TWITE_TRY(RequireShape(updates, addressing_.slices_shape, "the update"));
    TWITE_REQUIRE(updates.size() == 0 || node.output().size() > 0,
                  "no index is in range for shape ", shape);
    flat_indices_ = node.Reserve<int64_t>(updates.size() == 0 ? 0 : addressing_.num_points);
    computes_in_float_ = kQuantizedTypes.contains(updates.type()) && updates.is_quantized() &&
                         node.output().is_quantized();
    if (computes_in_float_) {
      float_updates_ = FloatView(node, updates);
      float_output_ = FloatView(node, node.output());
    }
    TWITE_ASSIGN(sum_, Reducer::Create(ReductionKind::kAdd,
                                       computes_in_float_ ? DataType::kFloat32 : updates.type()));
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    const Shape& indexed_shape = addressing_.indexed_shape;
    TWITE_TRY(ComputeFlatIndices(node.input(0), indexed_shape.rank(), indexed_shape,
                                 node.scratch(flat_indices_)));
    if (computes_in_float_) {
      float_output_.Write(node, node.output(), [&](absl::Span<float> output) {
        AccumulateSlices(node, float_updates_.Read(node, node.input(1)).data(), output.data());
      });
    } else {
      AccumulateSlices(node, node.input(1).data(), node.output().data());
    }
    return absl::OkStatus();
  }

 private:
  void AccumulateSlices(const Node& node, const void* updates, void* output) const {
    const int64_t size = addressing_.slice_size;
    sum_.FillIdentity(output, node.output().size());
    int64_t slice = 0;
    for (const int64_t flat_index : node.scratch(flat_indices_)) {
      sum_.Run(updates, slice++ * size, output, flat_index * size, size);
    }
  }

  SliceAddressing addressing_;
  Scratch<int64_t> flat_indices_;
  Reducer sum_;
  bool computes_in_float_ = false;
  FloatView float_updates_;
  FloatView float_output_;
};

class StablehloScatter final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3};

  bool CanOverwriteInput(int input) const override { return input == 0; }

  absl::Status Check(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::StablehloScatterOptions>(node);
    const Tensor& input = node.input(0);
    const Tensor& updates = node.input(2);
    const GatherScatterGeometry::Options geometry_options = {
        .window_axes = {options.update_window_dims(), "update_window_dims"},
        .collapsed_slice_dims = {options.inserted_window_dims(), "inserted_window_dims"},
        .start_index_map = {options.scatter_dims_to_operand_dims(), "scatter_dims_to_operand_dims"},
        .index_vector_axis = options.index_vector_dim()};
    TWITE_TRY(RequireType(updates, input.type(), "the update"));
    TWITE_ASSIGN(geometry_, GatherScatterGeometry::Create(geometry_options, input, node.input(1)));
    TWITE_ASSIGN(const Shape window, geometry_.GetWindowShape(updates));
    TWITE_ASSIGN(const Shape slices, geometry_.GetSlicesShape(window));
    TWITE_TRY(RequireShape(updates, slices, "the update"));
    geometry_.PlanRuns(window, slices);
    TWITE_ASSIGN(const ReductionKind kind,
                 ParseReductionSubgraph(node, options.update_computation_subgraph_index()));
    TWITE_ASSIGN(reducer_, Reducer::Create(kind, input.type()));
    return node.SetOutput(0, input.type(), input.shape());
  }

  absl::Status Run(Node& node) override {
    const Tensor& input = node.input(0);
    Tensor& output = node.output();
    if (output.data() != input.data()) CopyElements(input, 0, output, 0, input.size());
    geometry_.ForEachRun(node.input(1), GatherScatterGeometry::OutOfBoundsMode::kSkip,
                         [&](int64_t operand_offset, int64_t slices_offset, int64_t count) {
                           reducer_.Run(node.input(2).data(), slices_offset, output.data(),
                                        operand_offset, count);
                         });
    return absl::OkStatus();
  }

 private:
  GatherScatterGeometry geometry_;
  Reducer reducer_;
};

}  // namespace

void RegisterScatters(Registry& registry) {
  registry.Add<ScatterNd>(schema::BuiltinOperator_SCATTER_ND);
  registry.Add<StablehloScatter>(schema::BuiltinOperator_STABLEHLO_SCATTER);
}

}  // namespace twite
