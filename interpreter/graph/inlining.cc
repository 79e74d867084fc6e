#include "interpreter/graph/inlining.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "interpreter/graph/context.h"
#include "interpreter/graph/graph.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {
namespace {

// Returns whether the tensors of `body` at `indices` are distinct and can be replaced with
// `operands`. It marks them in `is_mapped`.
bool CanSubstituteOperands(const SubgraphInfo& body, absl::Span<const int32_t> indices,
                           const std::vector<Tensor*>& operands, std::vector<bool>& is_mapped) {
  return std::ranges::equal(indices, operands, [&](int32_t index, const Tensor* operand) {
    const TensorInfo& info = body.tensors[index];
    if (is_mapped[index] || operand->role() == Tensor::Role::kVariable) return false;
    is_mapped[index] = true;
    return HasSameTypeAndQuantization(Tensor(info.type, info.quantization), *operand);
  });
}

}  // namespace

const SubgraphInfo* GetInlinableBody(const Node& node) {
  if (node.code() != schema::BuiltinOperator_STABLEHLO_COMPOSITE) return nullptr;
  const Graph& graph = node.graph();
  const Context& context = graph.context();
  // A callee may be rebuilt many times, and its inlined nodes would not count towards
  // kMaxGraphElementCount.
  if (!context.is_optimizing() || graph.caller() != nullptr || !node.entry().kernels.empty() ||
      std::ranges::count(node.inputs, nullptr) > 0) {
    return nullptr;
  }
  const int32_t body_index = node.entry().spec.get_called_subgraphs(node.source()).front();
  const SubgraphInfo& body = context.model->subgraphs()[body_index];
  std::vector<bool> is_mapped(body.tensors.size());
  const std::vector<bool> is_written = FindWrittenTensors(body);
  const bool can_inline =
      CanSubstituteOperands(body, body.inputs, node.inputs, is_mapped) &&
      CanSubstituteOperands(body, body.outputs, node.outputs, is_mapped) &&
      std::ranges::all_of(body.outputs, [&](int32_t output) { return is_written[output]; }) &&
      std::ranges::none_of(body.tensors, &TensorInfo::is_variable) &&
      std::ranges::all_of(body.operators, [&](const OperatorInfo& op) {
        return context.registry->Find(op) != nullptr;
      });
  return can_inline ? &body : nullptr;
}

absl::StatusOr<std::vector<Tensor*>> MapInlinedTensors(const Node& node, const SubgraphInfo& body) {
  Graph& graph = node.graph();
  std::vector<Tensor*> tensors(body.tensors.size());
  for (int i = 0; i < node.num_inputs(); ++i) tensors[body.inputs[i]] = node.inputs[i];
  for (int i = 0; i < node.num_outputs(); ++i) tensors[body.outputs[i]] = node.outputs[i];
  const std::vector<bool> is_written = FindWrittenTensors(body);
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i] != nullptr) continue;
    const TensorInfo& info = body.tensors[i];
    TWITE_ASSIGN(tensors[i], graph.AddTensor(info.type, info.shape, info.quantization));
    if (!is_written[i]) graph.MakeConstantIfStored(*tensors[i], info);
  }
  return tensors;
}

}  // namespace twite
