#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "kernels/ops/fused/strided_copy.h"
#include "kernels/ops/neural/batch_matmul.h"
#include "passes/copy_source.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

// Composes two views: `view` indexes a tensor that is a copy of `source_view`, and the result
// indexes the source of that copy. An axis of `view` that spans several axes of `source_view` is
// split. The result is empty if no strides can express it.
std::optional<StridedView> ComposeViews(const StridedView& view, const StridedView& source_view) {
  const Shape dense_strides = source_view.extent.Strides();
  StridedView result = {.offset = source_view.offset};
  // This is the maximum index that `view` reaches on each axis of the copy.
  Shape max_indices = dense_strides;
  for (int axis = 0; axis < dense_strides.rank(); ++axis) {
    max_indices[axis] = view.offset / dense_strides[axis] % source_view.extent[axis];
    result.offset += max_indices[axis] * source_view.strides[axis];
  }
  for (int i = view.extent.rank() - 1; i >= 0; --i) {
    int64_t length = view.extent[i];
    int64_t stride = length == 1 ? 0 : view.strides[i];
    if (stride < 0) return std::nullopt;
    do {
      int64_t count = length;
      int64_t source_stride = 0;
      if (stride > 0) {
        int axis = 0;
        while (dense_strides[axis] > stride) ++axis;
        const int64_t axis_stride = stride / dense_strides[axis];
        count = std::min(length, ((source_view.extent[axis] - 1) / axis_stride) + 1);
        max_indices[axis] += (count - 1) * axis_stride;
        if (stride % dense_strides[axis] != 0 || count < 2 || length % count != 0 ||
            max_indices[axis] >= source_view.extent[axis]) {
          return std::nullopt;
        }
        source_stride = axis_stride * source_view.strides[axis];
      }
      if (result.extent.rank() == kMaxRank) return std::nullopt;
      result.extent.Insert(0, count);
      result.strides.Insert(0, source_stride);
      length /= count;
      stride *= count;
    } while (length > 1);
  }
  return result;
}

// Follows a chain of copies back from `current`, and returns the earliest source that bypasses a
// non-contiguous copy and satisfies `is_supported(view, is_exclusive)`. `is_exclusive` is true if
// the bypassed tensors have no other uses.
template <typename Predicate>
std::optional<CopySource> FindEarliestSource(const GraphRewriter& rewriter, CopySource current,
                                             Predicate is_supported) {
  constexpr int kMaxChainLength = 8;
  std::optional<CopySource> earliest;
  bool is_exclusive = true;
  for (int i = 0; i < kMaxChainLength; ++i) {
    const std::optional<CopySource> source = FindCopySource(rewriter, *current.tensor);
    if (!source.has_value()) break;
    std::optional<StridedView> view = ComposeViews(current.view, source->view);
    if (!view.has_value()) break;
    is_exclusive = is_exclusive && rewriter.HasOneUse(*current.tensor);
    current = {source->tensor, *std::move(view)};
    if (!source->view.IsContiguous() && is_supported(current.view, is_exclusive))
      earliest = current;
  }
  return earliest;
}

// Replaces the copy `node` with one that reads from earlier in its chain of copies.
absl::Status FoldCopyChain(GraphRewriter& rewriter, Node& node) {
  if (node.num_outputs() != 1) return absl::OkStatus();
  std::optional<CopySource> source = FindCopySource(rewriter, node.output());
  if (!source.has_value() || source->view.IsContiguous()) return absl::OkStatus();
  // The memory planner elides the copy of a contiguous view, so that need not be exclusive.
  source = FindEarliestSource(rewriter, *source, [](const StridedView& view, bool is_exclusive) {
    return is_exclusive || view.IsContiguous();
  });
  if (!source.has_value()) return absl::OkStatus();
  std::unique_ptr<Node> folded =
      rewriter.CreateNode(kStridedCopy, node, {source->tensor}, node.output());
  folded->op<StridedCopy>().source = source->view;
  return rewriter.Replace(node, std::move(folded));
}

// Makes the BATCH_MATMUL `node` read each operand through strides instead of from a copy.
absl::Status FuseOperandCopies(GraphRewriter& rewriter, Node& node) {
  if (!rewriter.SupportsFusion(node, FusionKind::kStridedOperands)) return absl::OkStatus();
  auto& matmul = node.op<BatchMatMul>();
  for (int input = 0; input < 2; ++input) {
    const StridedView& operand = input == 0 ? matmul.lhs() : matmul.rhs();
    const auto get_matrix_axes = [](const Shape& axes) {
      return axes.Slice(axes.rank() - 2, axes.rank());
    };
    const std::optional<CopySource> source = FindEarliestSource(
        rewriter, {node.inputs[input], operand}, [&](const StridedView& view, bool is_exclusive) {
          return is_exclusive && get_matrix_axes(view.extent) == get_matrix_axes(operand.extent) &&
                 std::ranges::count(get_matrix_axes(view.strides), 1) > 0 &&
                 std::ranges::min(view.strides) >= 0;
        });
    if (!source.has_value()) continue;
    matmul.SetOperandView(input, source->view);
    rewriter.SetInput(node, input, source->tensor);
  }
  return matmul.has_operand_view() ? rewriter.CheckNode(node) : absl::OkStatus();
}

}  // namespace

absl::Status FoldCopies(GraphRewriter& rewriter) {
  return rewriter.ForEachNode([&](Node& node) {
    return node.code() == schema::BuiltinOperator_BATCH_MATMUL ? FuseOperandCopies(rewriter, node)
                                                               : FoldCopyChain(rewriter, node);
  });
}

}  // namespace twite
