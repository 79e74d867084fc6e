#include <algorithm>
#include <climits>
#include <cstdint>
#include <optional>
#include <vector>

#include "interpreter/platform/tuning.h"
#include "kernels/ops/movement/data_movement_operator.h"
#include "passes/copy_source.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

// A tensor that can be computed directly in the output of a concatenation.
struct AliasCandidate {
  const Tensor* tensor;
  int producer_index;
  uint64_t byte_offset;
};

// Returns the tensor that `region` copies unchanged to a contiguous range of the output. The search
// goes through reshapes.
std::optional<AliasCandidate> FindAliasCandidate(const GraphRewriter& rewriter,
                                                 const Node& concatenation,
                                                 const DataMovementOperator::CopyRegion& region) {
  if (!region.is_contiguous_copy()) return std::nullopt;
  const Tensor* tensor = &concatenation.input(region.input);
  constexpr int kMaxReshapeCount = 4;
  for (int i = 0; i < kMaxReshapeCount; ++i) {
    const std::optional<CopySource> source = FindCopySource(rewriter, *tensor);
    if (!source.has_value() || !source->view.IsContiguous()) break;
    if (source->tensor->size() != tensor->size()) return std::nullopt;
    tensor = source->tensor;
  }
  const Node* producer = rewriter.GetProducer(*tensor);
  if (producer == nullptr) return std::nullopt;
  return AliasCandidate{tensor, GraphRewriter::GetNodeIndex(*producer),
                        region.loop.start_offsets()[0] * tensor->element_size()};
}

void AliasInputs(const GraphRewriter& rewriter, const Node& concatenation) {
  const Tensor& output = concatenation.output();
  if (output.type() == DataType::kString ||
      concatenation.op().OutputAsView(concatenation, 0).has_value())
    return;
  // The output is live from its first aliased input. Aliasing a small early input would extend that
  // live range.
  int live_range_start = INT_MAX;
  std::vector<AliasCandidate> candidates;
  for (const DataMovementOperator::CopyRegion& region :
       concatenation.op<DataMovementOperator>().copy_regions()) {
    const std::optional<AliasCandidate> candidate =
        FindAliasCandidate(rewriter, concatenation, region);
    if (!candidate.has_value()) continue;
    candidates.push_back(*candidate);
    if (candidate->tensor->size() >=
        output.size() / (tuning::kAliasedInputSizeDivisor * concatenation.num_inputs())) {
      live_range_start = std::min(live_range_start, candidate->producer_index);
    }
  }
  for (const AliasCandidate& candidate : candidates) {
    if (candidate.producer_index >= live_range_start)
      rewriter.graph().AliasSubBuffer(*candidate.tensor, output, candidate.byte_offset);
  }
}

}  // namespace

absl::Status EliminateConcatenations(GraphRewriter& rewriter) {
  const auto& nodes = rewriter.graph().nodes();
  // In reverse order, an output that is an input of a later concatenation is already aliased.
  std::for_each(nodes.rbegin(), nodes.rend(), [&](const auto& node) {
    if (node != nullptr && !node->is_dynamic() &&
        (node->code() == schema::BuiltinOperator_CONCATENATION ||
         node->code() == schema::BuiltinOperator_PACK)) {
      AliasInputs(rewriter, *node);
    }
  });
  return absl::OkStatus();
}

}  // namespace twite
