#ifndef TWITE_PASSES_GRAPH_REWRITER_H_
#define TWITE_PASSES_GRAPH_REWRITER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "interpreter/graph/backend.h"
#include "interpreter/graph/graph.h"
#include "interpreter/graph/use_def_index.h"
#include "kernels/ops/fused/opcodes.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Whether this build can have nodes with the builtin or fused opcode `code`.
[[gnu::always_inline]] constexpr bool IsOpcodeEnabled(schema::BuiltinOperator code) {
  return code > schema::BuiltinOperator_MAX || IsOperatorEnabled(code);
}

// The queries and edits that passes use. It is a stateless view of the UseDefIndex that all passes
// of a graph share, and it checks each node that it inserts. A node keeps its index in
// Graph::nodes() when another is removed; the slot of a removed node is null until the last pass
// has run.
class GraphRewriter {
 public:
  // The position of the new node relative to the existing one, for ReplaceWithPair.
  enum class Placement : uint8_t { kBefore, kAfter };

  explicit GraphRewriter(UseDefIndex& index) : index_(index) {}

  Graph& graph() const { return index_.graph(); }

  // Whether the graph has, or had, a node with opcode `code`. In a selective build without that
  // operator, the result is a compile-time constant.
  [[gnu::always_inline]] bool HasOpcode(schema::BuiltinOperator code) const {
    return IsOpcodeEnabled(code) && index_.HasOpcode(code);
  }

  // Whether a backend of the registry runs `node` with `fusion` applied.
  bool SupportsFusion(const Node& node, FusionKind fusion) const;

  // Calls `rewrite(node)`, which returns a status, on each static node in execution order.
  template <typename Rewrite>
  absl::Status ForEachNode(Rewrite rewrite) {
    for (const std::unique_ptr<Node>& node : graph().nodes()) {
      if (node != nullptr && !node->is_dynamic()) TWITE_TRY(rewrite(*node));
    }
    return absl::OkStatus();
  }

  // Returns the producer of `tensor`, or null if it has none or its shape is dynamic.
  Node* GetProducer(const Tensor& tensor) const;
  // Returns the producer of a static `tensor` if its opcode is `code`, and null otherwise.
  Node* GetProducer(const Tensor& tensor, schema::BuiltinOperator code) const;
  // Returns the producer of a static or dynamic `tensor`, or null if it has none.
  Node* GetAnyProducer(const Tensor& tensor) const { return index_.GetProducer(tensor); }
  // Returns one entry for each use of the non-constant `tensor`.
  absl::Span<Node* const> GetConsumers(const Tensor& tensor) const {
    return index_.GetConsumers(tensor);
  }
  bool IsGraphOutput(const Tensor& tensor) const { return index_.IsGraphOutput(tensor); }
  // Whether `tensor` has no consumer and is not a graph output.
  bool IsUnused(const Tensor& tensor) const;
  // Whether `tensor` has exactly one use by a node and is not a graph output.
  bool HasOneUse(const Tensor& tensor) const;
  // Whether `node` has no side effects and reads no variable, so that it may run later.
  static bool IsPure(const Node& node);
  // Returns the index of `node` in Graph::nodes().
  static int GetNodeIndex(const Node& node) { return UseDefIndex::GetNodeIndex(node); }

  // Returns the dequantized value of a float or quantized constant with one element.
  std::optional<float> GetScalarValue(Tensor& tensor) const;

  // Creates a node with default options, outside the graph. Errors describe it as they do `origin`.
  // The result is null if the registry lacks the operator or has a user's replacement for it.
  std::unique_ptr<Node> CreateNode(schema::BuiltinOperator code, const Node& origin,
                                   std::vector<Tensor*> inputs, Tensor& output) const;
  absl::StatusOr<Tensor*> AddInt32Constant(const Shape& values) const;
  absl::StatusOr<Tensor*> AddFloatConstant(float value) const;

  // Sets an input of `node`, without checking the node again.
  void SetInput(Node& node, int input_index, Tensor* tensor) {
    index_.SetInput(node, input_index, tensor);
  }
  // Sets an output of a called subgraph. The previous tensor must not also be another output.
  void SetGraphOutput(int output_index, Tensor& tensor) {
    index_.SetGraphOutput(output_index, tensor);
  }
  // Checks `node` after an edit, which updates the shapes of its outputs.
  absl::Status CheckNode(Node& node) const;

  // Doubles the index of every node, which leaves a free slot after each.
  void ReserveInsertionSlots() { index_.ReserveInsertionSlots(); }
  // Inserts `node` into the free slot `node_index`.
  absl::Status Insert(int node_index, std::unique_ptr<Node> node);
  // Removes `node` from the graph. Its producers remain until EliminateDeadNodes runs.
  std::unique_ptr<Node> Remove(Node& node) { return index_.Remove(node); }
  // Removes `node`, and inserts `replacement` at its index.
  absl::Status Replace(Node& node, std::unique_ptr<Node> replacement);
  // Removes `last`, and moves the earlier `node` to its index, where it writes the outputs of
  // `last`.
  absl::Status ReplaceAndTakeOutputs(Node& node, Node& last);
  // Replaces `node` with a chain of `node` and `new_node`, in the order that `placement` gives. The
  // first writes `intermediate`, and the second reads it as input 0 and writes the outputs of
  // `node`. The two occupy the slot of `node` and the free slot `free_index`.
  absl::Status ReplaceWithPair(Node& node, Placement placement, std::unique_ptr<Node> new_node,
                               Tensor& intermediate, int free_index);

 private:
  UseDefIndex& index_;
};

}  // namespace twite

#endif  // TWITE_PASSES_GRAPH_REWRITER_H_
