#include "interpreter/graph/use_def_index.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace twite {

UseDefIndex::UseDefIndex(Graph& graph) : graph_(graph), entries_(graph.num_tensors()) {
  for (const Tensor* output : graph.outputs()) GetEntry(*output).is_graph_output = true;
  for (int node_index = 0; node_index < std::ssize(graph.nodes()); ++node_index)
    AddNode(node_index);
}

UseDefIndex::~UseDefIndex() = default;

UseDefIndex::Entry& UseDefIndex::GetEntry(const Tensor& tensor) const {
  if (tensor.index() >= std::ssize(entries_)) entries_.resize(graph_.num_tensors());
  return entries_[tensor.index()];
}

void UseDefIndex::AddNode(int node_index) {
  Node& node = *graph_.nodes()[node_index];
  node.execution_index_ = node_index;
  if (const int code = node.code(); code < kMaxOpcodeCount) opcodes_[code] = true;
  for (const Tensor* input : node.inputs) AddUse(input, node);
  for (const Tensor* output : node.outputs) GetEntry(*output).producer = &node;
}

void UseDefIndex::AddUse(const Tensor* input, Node& consumer) {
  if (input != nullptr && !input->is_constant()) GetEntry(*input).consumers.push_back(&consumer);
}

void UseDefIndex::RemoveUse(const Tensor* input, const Node& consumer) {
  if (input == nullptr || input->is_constant()) return;
  auto& consumers = GetEntry(*input).consumers;
  *std::find(consumers.begin(), consumers.end(), &consumer) = consumers.back();
  consumers.pop_back();
  may_have_dead_tensors_ = may_have_dead_tensors_ || consumers.empty();
}

int UseDefIndex::GetSoleConsumerIndex(const Tensor& tensor) const {
  const Entry& entry = GetEntry(tensor);
  if (entry.is_graph_output || entry.consumers.empty()) return kNoNode;
  for (const Node* consumer : entry.consumers) {
    if (consumer != entry.consumers.front()) return kNoNode;
  }
  return GetNodeIndex(*entry.consumers.front());
}

int UseDefIndex::GetLastUse(const Tensor& tensor) const {
  const Entry& entry = GetEntry(tensor);
  if (entry.is_graph_output) return static_cast<int>(graph_.nodes().size());
  int last_use = kNoNode;
  for (const Node* consumer : entry.consumers)
    last_use = std::max(last_use, GetNodeIndex(*consumer));
  return last_use;
}

void UseDefIndex::SetInput(Node& node, int input, Tensor* tensor) {
  if (input >= node.num_inputs()) node.inputs.resize(input + 1);
  RemoveUse(node.inputs[input], node);
  node.inputs[input] = tensor;
  AddUse(tensor, node);
}

void UseDefIndex::SetGraphOutput(int output, Tensor& tensor) {
  GetEntry(*graph_.outputs()[output]).is_graph_output = false;
  GetEntry(tensor).is_graph_output = true;
  graph_.SetOutput(output, tensor);
  may_have_dead_tensors_ = true;
}

Node& UseDefIndex::Insert(int node_index, std::unique_ptr<Node> node) {
  graph_.nodes()[node_index] = std::move(node);
  AddNode(node_index);
  return *graph_.nodes()[node_index];
}

std::unique_ptr<Node> UseDefIndex::Remove(Node& node) {
  for (const Tensor* input : node.inputs) RemoveUse(input, node);
  for (const Tensor* output : node.outputs) GetEntry(*output).producer = nullptr;
  return std::move(graph_.nodes()[GetNodeIndex(node)]);
}

void UseDefIndex::ReserveInsertionSlots() {
  std::vector<std::unique_ptr<Node>>& nodes = graph_.nodes();
  const size_t count = nodes.size();
  nodes.resize(2 * count);
  for (size_t i = count; i-- > 1;) {
    if (nodes[i] == nullptr) continue;
    nodes[i]->execution_index_ *= 2;
    nodes[2 * i] = std::move(nodes[i]);
  }
}

}  // namespace twite
