#ifndef TWITE_INTERPRETER_GRAPH_GRAPH_H_
#define TWITE_INTERPRETER_GRAPH_GRAPH_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "interpreter/graph/constants.h"
#include "interpreter/graph/entry_state.h"
#include "twite/model.h"
#include "twite/operator.h"

namespace twite {

struct Context;

// Returns, for each tensor of `subgraph`, whether an operator produces it.
std::vector<bool> FindWrittenTensors(const SubgraphInfo& subgraph);

// One subgraph of a model, as tensors and nodes that passes can rewrite. Its first tensors are
// those of the model, with the same indices and stable addresses.
class Graph {
 public:
  // `caller` is the graph of the node that calls this subgraph, or null for an entry point.
  Graph(Context& context, int subgraph_index, const Graph* caller);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  // With kDeferred every node is dynamic, so a node's error is reported only when it runs.
  enum class Checks : uint8_t { kEager, kDeferred };

  // Rebuilds the nodes from the model for the current input shapes. On success, every node that is
  // not dynamic has passed its checks.
  absl::Status Build(Checks checks = Checks::kEager);

  // The operator check that made the latest Build fail, without the node's description.
  struct FailedCheck {
    int node_index = -1;
    absl::Status status;
  };
  const FailedCheck& failed_check() const { return failed_check_; }

  Context& context() const { return context_; }
  const Graph* caller() const { return caller_; }
  int subgraph_index() const { return subgraph_index_; }
  const SubgraphInfo& info() const { return info_; }
  Constants& constants() { return constants_; }
  EntryState& entry_state() const { return entry_state_; }

  int num_tensors() const { return static_cast<int>(tensors_.size()); }
  Tensor& tensor(int index) { return tensors_[index]; }
  const std::vector<Tensor*>& inputs() const { return inputs_; }
  // In an entry point, tensors that only a signature lists as outputs follow those of the subgraph.
  const std::vector<Tensor*>& outputs() const { return outputs_; }
  const std::vector<Tensor*>& variables() const { return variables_; }

  // The nodes are in execution order.
  std::vector<std::unique_ptr<Node>>& nodes() { return nodes_; }

  // A loop body may overwrite its inputs. An input that is also the output with the same index
  // keeps its value between iterations.
  void MarkAsLoopBody() { is_loop_body_ = true; }
  bool is_loop_body() const { return is_loop_body_; }
  // The nodes that a loop body runs only before its first iteration.
  std::vector<std::unique_ptr<Node>>& prologue() { return prologue_; }
  void SetOutput(int index, Tensor& tensor) { outputs_[index] = &tensor; }

  // Requests that a tensor be allocated at byte `offset` within `parent`, which avoids a copy.
  struct SubBuffer {
    const Tensor* parent = nullptr;
    uint64_t offset = 0;
  };
  // Only the first call for `tensor` has an effect. If `parent` is itself a sub-buffer, it must
  // have been aliased already.
  void AliasSubBuffer(const Tensor& tensor, const Tensor& parent, uint64_t offset);
  SubBuffer GetSubBuffer(const Tensor& tensor) const {
    return tensor.index() < std::ssize(sub_buffers_) ? sub_buffers_[tensor.index()] : SubBuffer();
  }

  // Loads a constant, or the stored data of an input. This also works before the first Build.
  absl::Status LoadStoredValue(Tensor& tensor);
  // If `input` has no value, fills it with its stored data if it has the stored shape, or else with
  // zeros.
  absl::Status InitializeInput(Tensor& input);
  // Returns whether a node produces `tensor`, a tensor of the model, in memory that may be reused.
  bool IsTransient(const Tensor& tensor) const;

  // Returns whether `node` or a later node may quantize the float results of `node`. A rounding
  // difference can then grow to a quantization step, so the rounding of its kernel must not depend
  // on the batch size.
  bool PrecedesQuantization(const Node& node) const { return node.index() < quantization_end_; }

  // Declares whether the shape of `input` may change between runs without another Build.
  static void SetDynamic(Tensor& input, bool dynamic) { input.dynamic_ = dynamic; }

  absl::StatusOr<Tensor*> AddTensor(DataType type, const Shape& shape,
                                    std::shared_ptr<const Quantization> quantization = nullptr);

  // These turn `tensor`, which must have no producer, into a constant.
  void MakeConstant(Tensor& tensor, LazyConstant lazy_constant);
  void MakeConstantIfStored(Tensor& tensor, const TensorInfo& info);

  // Checks `node` for its current input shapes, and sets its output shapes.
  absl::Status Check(Node& node);

 private:
  void AddSignatureOutputs();
  absl::Status ResetTensors();
  std::unique_ptr<Node> ReadNode(const OperatorInfo& op, int index,
                                 absl::FunctionRef<Tensor*(int32_t)> tensor_at);
  absl::Status AddNode(std::unique_ptr<Node> node, std::vector<bool>& written, Checks checks);

  Context& context_;
  const Graph* caller_;
  int subgraph_index_;
  const SubgraphInfo& info_;
  std::deque<Tensor> tensors_;
  std::vector<Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
  std::vector<Tensor*> variables_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<std::unique_ptr<Node>> prologue_;
  // This is indexed by tensor, or empty.
  std::vector<SubBuffer> sub_buffers_;
  // One more than the index of the last operator that may quantize float values.
  int quantization_end_ = 0;
  bool is_loop_body_ = false;
  bool has_declared_constants_ = false;
  FailedCheck failed_check_;
  // A callee does not use this, because `entry_state_` refers to that of its caller.
  EntryState own_entry_state_;
  EntryState& entry_state_;
  Constants constants_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_GRAPH_H_
