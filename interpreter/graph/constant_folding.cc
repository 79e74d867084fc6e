#include "interpreter/graph/constant_folding.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "interpreter/graph/graph.h"
#include "interpreter/graph/step.h"
#include "interpreter/platform/tuning.h"
#include "twite/registry.h"

namespace twite {
namespace {

// This bounds the recursion depth of Constants::Load.
constexpr int kMaxDepth = 8;

size_t SumByteSizes(const std::vector<Tensor*>& tensors) {
  size_t total = 0;
  for (const Tensor* tensor : tensors) total += tensor == nullptr ? 0 : tensor->byte_size();
  return total;
}

// Computes the outputs of `node` immediately. The cache key of each is then its contents,
// regardless of its inputs.
absl::Status FoldEagerly(Node& node) {
  for (Tensor* output : node.outputs) TWITE_TRY(output->Allocate());
  TWITE_TRY(Step::RunOnce(node));
  for (Tensor* output : node.outputs) {
    node.graph().MakeConstant(*output, LazyConstant(output->data(), output->byte_size()));
  }
  return absl::OkStatus();
}

void FoldLazily(std::shared_ptr<Node> node) {
  Tensor& output = node->output();
  Graph& graph = node->graph();
  graph.MakeConstant(output, LazyConstant(std::move(node)));
}

}  // namespace

bool CanFoldNode(const Node& node) {
  const OperatorSpec& spec = node.entry().spec;
  if (spec.stateful || node.is_dynamic()) return false;
  for (const Tensor* output : node.outputs) {
    // String elements are views, and a lazy constant would not own their characters.
    if (output->is_dynamic() || output->type() == DataType::kString) return false;
  }
  const size_t output_bytes = SumByteSizes(node.outputs);
  if (spec.reads_only_shapes) return output_bytes <= tuning::kMaxEagerFoldBytes;
  for (const Tensor* input : node.inputs) {
    if (input == nullptr) continue;
    if (!input->is_constant() || node.graph().constants().GetDepth(*input) >= kMaxDepth) {
      return false;
    }
  }
  if (node.op().MultiplyAccumulates(node) > tuning::kMaxFoldMultiplyAccumulates) return false;
  if (node.num_outputs() != 1) return output_bytes <= tuning::kMaxUnconditionalFoldBytes;
  return output_bytes <= std::max(tuning::kMaxUnconditionalFoldBytes,
                                  tuning::kMaxFoldGrowthFactor * SumByteSizes(node.inputs));
}

absl::Status FoldNode(std::unique_ptr<Node> node) {
  if (node->entry().spec.reads_only_shapes) return FoldEagerly(*node);
  if (node->num_outputs() == 1 && node->output().byte_size() > tuning::kMaxEagerFoldBytes) {
    FoldLazily(std::move(node));
    return absl::OkStatus();
  }
  return node->graph().constants().RunWithLoaded(node->inputs, [&] { return FoldEagerly(*node); });
}

}  // namespace twite
