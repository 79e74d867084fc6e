#include "passes/graph_rewriter.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "interpreter/graph/context.h"
#include "kernels/common/float_view.h"

namespace twite {

bool GraphRewriter::SupportsFusion(const Node& node, FusionKind fusion) const {
  return graph().context().registry->SupportsFusion(node, fusion);
}

Node* GraphRewriter::GetProducer(const Tensor& tensor) const {
  return tensor.is_dynamic() ? nullptr : GetAnyProducer(tensor);
}

Node* GraphRewriter::GetProducer(const Tensor& tensor, schema::BuiltinOperator code) const {
  Node* producer = GetProducer(tensor);
  return producer != nullptr && producer->code() == code ? producer : nullptr;
}

bool GraphRewriter::IsUnused(const Tensor& tensor) const {
  return !IsGraphOutput(tensor) && GetConsumers(tensor).empty();
}

bool GraphRewriter::HasOneUse(const Tensor& tensor) const {
  return !IsGraphOutput(tensor) && GetConsumers(tensor).size() == 1;
}

bool GraphRewriter::IsPure(const Node& node) {
  return !node.entry().spec.stateful &&
         std::none_of(node.inputs.begin(), node.inputs.end(), [](const Tensor* input) {
           return input != nullptr && input->role() == Tensor::Role::kVariable;
         });
}

std::optional<float> GraphRewriter::GetScalarValue(Tensor& tensor) const {
  if (!tensor.is_constant() || tensor.size() != 1 || !RequireFloatOrQuantized(tensor, "").ok() ||
      !graph().constants().Load(tensor).ok()) {
    return std::nullopt;
  }
  float value = 0;
  DequantizeToFloat(tensor, 0, 1, absl::MakeSpan(&value, 1));
  return value;
}

std::unique_ptr<Node> GraphRewriter::CreateNode(schema::BuiltinOperator code, const Node& origin,
                                                std::vector<Tensor*> inputs, Tensor& output) const {
  const OperatorEntry* entry = graph().context().registry->Find(code);
  if (entry == nullptr || entry->code != code) return nullptr;
  auto node = std::make_unique<Node>(graph(), *entry, origin.index());
  node->inputs = std::move(inputs);
  node->outputs = {&output};
  return node;
}

absl::StatusOr<Tensor*> GraphRewriter::AddInt32Constant(const Shape& values) const {
  TWITE_ASSIGN(Tensor * tensor, graph().AddTensor(DataType::kInt32, {values.rank()}));
  const std::vector<int32_t> elements(values.begin(), values.end());
  graph().MakeConstant(*tensor, LazyConstant(elements.data(), tensor->byte_size()));
  return tensor;
}

absl::StatusOr<Tensor*> GraphRewriter::AddFloatConstant(float value) const {
  TWITE_ASSIGN(Tensor * tensor, graph().AddTensor(DataType::kFloat32, {}));
  graph().MakeConstant(*tensor, LazyConstant(&value, sizeof(value)));
  return tensor;
}

absl::Status GraphRewriter::CheckNode(Node& node) const {
  return node.Annotate(graph().Check(node));
}

absl::Status GraphRewriter::Insert(int node_index, std::unique_ptr<Node> node) {
  return CheckNode(index_.Insert(node_index, std::move(node)));
}

absl::Status GraphRewriter::Replace(Node& node, std::unique_ptr<Node> replacement) {
  const int node_index = GetNodeIndex(node);
  Remove(node);
  return Insert(node_index, std::move(replacement));
}

absl::Status GraphRewriter::ReplaceAndTakeOutputs(Node& node, Node& last) {
  std::unique_ptr<Node> moved = Remove(node);
  moved->outputs = last.outputs;
  return Replace(last, std::move(moved));
}

absl::Status GraphRewriter::ReplaceWithPair(Node& node, Placement placement,
                                            std::unique_ptr<Node> new_node, Tensor& intermediate,
                                            int free_index) {
  const int node_index = GetNodeIndex(node);
  new_node->outputs = node.outputs;
  std::unique_ptr<Node> first = Remove(node);
  std::unique_ptr<Node> second = std::move(new_node);
  if (placement == Placement::kBefore) std::swap(first, second);
  first->outputs = {&intermediate};
  second->inputs[0] = &intermediate;
  TWITE_TRY(Insert(std::min(node_index, free_index), std::move(first)));
  return Insert(std::max(node_index, free_index), std::move(second));
}

}  // namespace twite
