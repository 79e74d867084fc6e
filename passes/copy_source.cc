#include "passes/copy_source.h"

#include <algorithm>
#include <optional>

#include "kernels/ops/fused/opcodes.h"
#include "kernels/ops/movement/data_movement_operator.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

// Each output of these operators is a single copy region, which writes it in order.
constexpr schema::BuiltinOperator kStridedCopyOpcodes[] = {BuiltinOperator_RESHAPE,
                                                           BuiltinOperator_TRANSPOSE,
                                                           BuiltinOperator_EXPAND_DIMS,
                                                           BuiltinOperator_SQUEEZE,
                                                           BuiltinOperator_SLICE,
                                                           BuiltinOperator_STRIDED_SLICE,
                                                           BuiltinOperator_SPLIT,
                                                           BuiltinOperator_SPLIT_V,
                                                           BuiltinOperator_UNPACK,
                                                           BuiltinOperator_BROADCAST_TO,
                                                           kStridedCopy};

}  // namespace

std::optional<CopySource> FindCopySource(const GraphRewriter& rewriter, const Tensor& tensor) {
  // This bounds the linear search for the copy region of `tensor`.
  constexpr int kMaxOutputCount = 8;
  const Node* node = rewriter.GetProducer(tensor);
  if (node == nullptr || std::ranges::count(kStridedCopyOpcodes, node->code()) == 0 ||
      node->num_outputs() > kMaxOutputCount || !GraphRewriter::IsPure(*node) ||
      tensor.type() == DataType::kString) {
    return std::nullopt;
  }
  for (const DataMovementOperator::CopyRegion& region :
       node->op<DataMovementOperator>().copy_regions()) {
    if (node->outputs[region.output] != &tensor) continue;
    if (region.kind != DataMovementOperator::CopyRegion::Kind::kCopy) break;
    const StridedLoop& loop = region.loop;
    StridedView view = {loop.start_offsets()[1], {loop.row_length()}, {loop.row_strides()[1]}};
    for (const StridedLoop::Axis& axis : loop.outer_axes()) {
      view.extent.Insert(0, axis.length);
      view.strides.Insert(0, axis.strides[1]);
    }
    return CopySource{node->inputs[region.input], std::move(view)};
  }
  return std::nullopt;
}

}  // namespace twite
