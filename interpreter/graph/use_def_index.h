#ifndef TWITE_INTERPRETER_GRAPH_USE_DEF_INDEX_H_
#define TWITE_INTERPRETER_GRAPH_USE_DEF_INDEX_H_

#include <bitset>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "interpreter/graph/graph.h"

namespace twite {

// The use-def and liveness analysis of a graph: the producer, the consumers and the last use of
// each tensor. Edits through this class keep it up to date.
//
// A node index is an index into Graph::nodes(). Removing a node leaves a null slot there, so that
// the other indices stay valid. Whoever creates the UseDefIndex erases those slots afterwards.
class UseDefIndex {
 public:
  static constexpr int kNoNode = -1;
  // HasOpcode supports opcodes below this value, which includes those of fused operators.
  static constexpr int kMaxOpcodeCount = 512;

  // `graph` must have no null slots.
  explicit UseDefIndex(Graph& graph);
  UseDefIndex(const UseDefIndex&) = delete;
  UseDefIndex& operator=(const UseDefIndex&) = delete;
  ~UseDefIndex();

  Graph& graph() const { return graph_; }

  // Returns whether the graph has, or has had, a node with the opcode `code`.
  bool HasOpcode(schema::BuiltinOperator code) const { return opcodes_[code]; }
  // Returns whether a tensor may have lost its last use since the previous call.
  bool ConsumeDeadTensorFlag() { return std::exchange(may_have_dead_tensors_, false); }

  static int GetNodeIndex(const Node& node) { return node.execution_index_; }
  // Returns null if no node of the graph produces `tensor`.
  Node* GetProducer(const Tensor& tensor) const { return GetEntry(tensor).producer; }
  // Returns one entry for each use, in no particular order. Constants are not tracked, because one
  // that many nodes share would make each edit slow.
  absl::Span<Node* const> GetConsumers(const Tensor& tensor) const {
    return GetEntry(tensor).consumers;
  }
  bool IsGraphOutput(const Tensor& tensor) const { return GetEntry(tensor).is_graph_output; }

  // Returns the index of the only node that reads `tensor`. Returns kNoNode if there are none or
  // several, or if `tensor` is a graph output.
  int GetSoleConsumerIndex(const Tensor& tensor) const;
  // Returns the end of the live range of `tensor`: the node count for a graph output, and otherwise
  // the index of its last consumer or kNoNode.
  int GetLastUse(const Tensor& tensor) const;

  // Sets input number `input` of `node` to `tensor`, which may be null. The input list may grow.
  void SetInput(Node& node, int input, Tensor* tensor);
  // Sets graph output number `output`. The previous tensor must not be another graph output too.
  void SetGraphOutput(int output, Tensor& tensor);
  // Moves `node` into the null slot at `node_index`, without checking it.
  Node& Insert(int node_index, std::unique_ptr<Node> node);
  // Removes `node` from the graph. Its producers stay, even if they become dead.
  std::unique_ptr<Node> Remove(Node& node);
  // Doubles every node index, which leaves a null slot after each node.
  void ReserveInsertionSlots();

 private:
  struct Entry {
    Node* producer = nullptr;
    bool is_graph_output = false;
    absl::InlinedVector<Node*, 2> consumers;
  };

  Entry& GetEntry(const Tensor& tensor) const;
  void AddNode(int node_index);
  void AddUse(const Tensor* input, Node& consumer);
  void RemoveUse(const Tensor* input, const Node& consumer);

  Graph& graph_;
  std::bitset<kMaxOpcodeCount> opcodes_;
  bool may_have_dead_tensors_ = true;
  // This is indexed by tensor, and grows on access when passes have added tensors.
  mutable std::vector<Entry> entries_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_USE_DEF_INDEX_H_
