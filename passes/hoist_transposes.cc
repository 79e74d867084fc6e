// Models converted from the NCHW layout have a TRANSPOSE on each side of every convolution, and
// elementwise nodes between each TRANSPOSE and its inverse.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "kernels/common/checks.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

constexpr auto kTranspose = schema::BuiltinOperator_TRANSPOSE;

// Returns the permutation of `transpose`, with negative axes resolved.
Shape GetPermutation(const Node& transpose) {
  Shape permutation = ReadIntegers(transpose.input(1), "").value_or(Shape());
  for (int64_t& axis : permutation) axis += axis < 0 ? permutation.rank() : 0;
  return permutation;
}

// Rewrites the producers of the input of a TRANSPOSE to compute it in the layout of the output.
class TransposeHoister {
 public:
  TransposeHoister(GraphRewriter& rewriter, const Node& transpose)
      : rewriter_(rewriter),
        permutation_(GetPermutation(transpose)),
        inverse_permutation_(permutation_) {
    for (int axis = 0; axis < permutation_.rank(); ++axis)
      inverse_permutation_[permutation_[axis]] = axis;
  }

  // Whether `tensor` can be computed in the permuted layout without an additional TRANSPOSE.
  bool CanPermute(const Tensor& tensor) {
    if (tensor.is_quantized() && !tensor.quantization()->per_tensor()) return false;
    if (tensor.is_constant()) {
      return tensor.size() > 0 &&
             (tensor.size() == 1 || std::ranges::count(tensor.shape(), tensor.size()) > 0);
    }
    const Node* node = rewriter_.GetProducer(tensor);
    if (node == nullptr || tensor.rank() != permutation_.rank() || !GraphRewriter::IsPure(*node) ||
        --remaining_node_count_ < 0) {
      return false;
    }
    if (node->code() == kTranspose) {
      return GetPermutation(*node) == inverse_permutation_ &&
             HasSameTypeAndQuantization(node->input(0), tensor);
    }
    // The condition of a SELECT may run along the first axis.
    return node->code() != schema::BuiltinOperator_SELECT &&
           rewriter_.SupportsFusion(*node, FusionKind::kElementwiseGroup) &&
           std::ranges::all_of(node->inputs,
                               [&](const Tensor* input) { return CanPermute(*input); });
  }

  // Returns `tensor` in the permuted layout. An inverse TRANSPOSE is inserted after each rewritten
  // node, for its other consumers.
  absl::StatusOr<Tensor*> Permute(Tensor& tensor) {
    if (tensor.is_constant()) return PermuteConstant(tensor);
    Node& node = *rewriter_.GetProducer(tensor);
    if (node.code() == kTranspose) return node.inputs[0];
    for (int i = 0; i < node.num_inputs(); ++i) {
      TWITE_ASSIGN(Tensor * input, Permute(*node.inputs[i]));
      rewriter_.SetInput(node, i, input);
    }
    TWITE_ASSIGN(Tensor * result, AddPermutedTensor(tensor));
    TWITE_ASSIGN(Tensor * permutation, rewriter_.AddInt32Constant(inverse_permutation_));
    TWITE_TRY(rewriter_.ReplaceWithPair(
        node, GraphRewriter::Placement::kAfter,
        rewriter_.CreateNode(kTranspose, node, {result, permutation}, tensor), *result,
        GraphRewriter::GetNodeIndex(node) + 1));
    return result;
  }

 private:
  absl::StatusOr<Tensor*> AddPermutedTensor(const Tensor& tensor) const {
    Shape shape = permutation_;
    for (int64_t& length : shape) {
      const auto axis = static_cast<int>(length - permutation_.rank() + tensor.rank());
      length = axis < 0 ? 1 : tensor.dim(axis);
    }
    return rewriter_.graph().AddTensor(tensor.type(), shape, tensor.quantization());
  }

  // `constant` has at most one axis longer than 1, so the permutation keeps its element order.
  absl::StatusOr<Tensor*> PermuteConstant(Tensor& constant) const {
    if (constant.size() == 1) return &constant;
    TWITE_ASSIGN(Tensor * permuted, AddPermutedTensor(constant));
    const auto copy = [](const size_t& byte_size, LazyConstant::Sources sources, Tensor& result) {
      std::memcpy(result.data(), sources[0]->data(), byte_size);
    };
    rewriter_.graph().MakeConstant(*permuted,
                                   LazyConstant({&constant}, constant.byte_size(), copy));
    return permuted;
  }

  GraphRewriter& rewriter_;
  Shape permutation_;
  Shape inverse_permutation_;
  // This bounds the number of nodes that CanPermute visits, and the depth of its recursion.
  int remaining_node_count_ = 64;
};

}  // namespace

absl::Status HoistTransposes(GraphRewriter& rewriter) {
  bool has_insertion_slots = false;
  for (size_t node_index = 0; node_index < rewriter.graph().nodes().size(); ++node_index) {
    const Node* node = rewriter.graph().nodes()[node_index].get();
    if (node == nullptr || node->code() != kTranspose || node->is_dynamic() ||
        node->input(0).is_constant()) {
      continue;
    }
    TransposeHoister hoister(rewriter, *node);
    if (!hoister.CanPermute(node->input(0))) continue;
    if (!std::exchange(has_insertion_slots, true)) {
      rewriter.ReserveInsertionSlots();
      node_index *= 2;
    }
    TWITE_TRY(hoister.Permute(*node->inputs[0]).status());
  }
  return absl::OkStatus();
}

}  // namespace twite
