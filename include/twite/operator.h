// The interface that every builtin and custom operator implements.
#ifndef TWITE_OPERATOR_H_
#define TWITE_OPERATOR_H_

#include <climits>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "twite/status.h"
#include "twite/tensor.h"

namespace twite {

namespace schema {
enum BuiltinOperator : int32_t;
struct Operator;
}  // namespace schema

class TiledKernel;
class Graph;
class Node;
struct OperatorEntry;

// An implementation of a node, specialized for the node's current shapes.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // Writes every element of every output, without allocating. It is not called if all outputs of a
  // pure operator are empty. The characters of output strings must stay valid only until it
  // returns.
  virtual absl::Status Run(Node& node) = 0;

  // Returns whether Run reads `input` itself rather than a packed copy. A constant input is loaded
  // only if this is true.
  virtual bool ReadsInput(int /*input*/) const { return true; }

  // Returns whether output 0 may reuse the memory of `input`, given that both have the same element
  // count and element size and that no later node reads `input`.
  virtual bool CanOverwriteInput(int /*input*/) const { return false; }

  // Internal: returns null unless the kernel can compute its output one tile at a time.
  virtual TiledKernel* AsTiledKernel() { return nullptr; }
};

// The definition of an operator: its validation, its shape inference and, as Run, its reference
// kernel. Each node has its own instance, so Check can store derived parameters in members for Run
// and for optimized kernels.
class Operator : public Kernel {
 public:
  // Validates the node's options, types and shapes, sets its outputs and reserves scratch buffers.
  // It may read the elements of OperatorSpec::shape_inputs only. It is called again whenever those
  // elements or the input shapes change.
  virtual absl::Status Check(Node& node) = 0;

  // The contiguous bytes that start at `offset` in input number `input`.
  struct View {
    int input;
    size_t offset;
  };

  // Returns the bytes of an input that equal `output`, if there are any. If every output is a view,
  // the node need not run.
  virtual std::optional<View> OutputAsView(const Node& /*node*/, int /*output*/) const {
    return std::nullopt;
  }

  // Returns the multiply-accumulate count of one run of the checked node by the direct algorithm.
  // Only matrix products and convolutions count. Profiles report it.
  virtual uint64_t MultiplyAccumulates(const Node& /*node*/) const { return 0; }
};

// The allowed range of an operator's input count or output count.
struct Count {
  static constexpr int kAny = INT_MAX;

  // NOLINTNEXTLINE(google-explicit-constructor): reads as `.inputs = 2`.
  constexpr Count(int count) : min(count), max(count) {}
  constexpr Count(int min, int max) : min(min), max(max) {}

  int min;
  int max;
};

// A set of input indices, each below 64.
class InputSet {
 public:
  constexpr InputSet() = default;
  constexpr InputSet(std::initializer_list<int> inputs) {
    for (const int input : inputs) bits_ |= uint64_t{1} << input;
  }
  constexpr bool contains(int input) const { return input < 64 && ((bits_ >> input) & 1) != 0; }

 private:
  uint64_t bits_ = 0;
};

// The properties of an operator that the interpreter verifies and uses before Operator::Check.
struct OperatorSpec {
  Count inputs = 1;
  Count outputs = 1;
  // The types that input `typed_input` may have.
  TypeSet types = kAllTypes;
  int typed_input = 0;
  // Inputs that a model may omit with the index -1. Any other listed input is present.
  InputSet optional_inputs = {};
  // Inputs whose elements Check reads. Unless they are constant, Check is deferred to run time.
  InputSet shape_inputs = {};
  // Inputs that Run updates through Node::state. They must be variable tensors.
  InputSet state_inputs = {};
  // Whether a run has side effects, or outputs that its inputs do not determine. Such a node always
  // runs. The registry sets this for a custom operator or a user's builtin operator that is not
  // `pure`.
  bool stateful = false;
  // Whether the outputs depend on the inputs' shapes alone.
  bool reads_only_shapes = false;
  // Declares that a run has no side effects and that its outputs depend only on its inputs and
  // options. The node may then be constant-folded, removed if unused, or skipped if it is empty.
  bool pure = false;
  // The input that holds the weights which optimized kernels pack, or -1. The interpreter uses it
  // to size the allocation for packed weights.
  int weights_input = -1;
  // For control flow: returns the indices of the subgraphs that `op` calls. The interpreter checks
  // their range and rejects recursion before it builds the graph.
  std::vector<int32_t> (*get_called_subgraphs)(const schema::Operator* op) = nullptr;
};

// A handle to a buffer that a kernel may use during one run. Its initial contents are undefined.
template <typename T>
struct Scratch {
  size_t offset = 0;
  size_t size = 0;
};

// An instance of an operator in a graph.
class Node {
 public:
  Node(Graph& graph, const OperatorEntry& entry, int index);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  int num_inputs() const { return static_cast<int>(inputs.size()); }
  int num_outputs() const { return static_cast<int>(outputs.size()); }
  const Tensor& input(int i) const { return *inputs[i]; }
  // Returns null if input `i` is omitted.
  const Tensor* optional_input(int i) const { return i < num_inputs() ? inputs[i] : nullptr; }
  Tensor& state(int i) { return *inputs[i]; }
  const Tensor& output(int i = 0) const { return *outputs[i]; }
  Tensor& output(int i = 0) { return *outputs[i]; }

  // The options of a custom operator, as the model stores them.
  absl::Span<const uint8_t> custom_options() const { return custom_options_; }

  // For Check: sets the shape of output `i`. It fails unless the output's type is `type`.
  absl::Status SetOutput(int i, DataType type, const Shape& shape);

  // For Check: declares that the shape of output `i` depends on data. Run then calls ResizeOutput.
  absl::Status DeferOutput(int i, DataType type);
  absl::Status ResizeOutput(int i, const Shape& shape);

  // For Check and for kernel factories: reserves a scratch buffer of `size` elements for Run.
  template <typename T>
  Scratch<T> Reserve(int64_t size) {
    return {ReserveBytes(size, sizeof(T)), static_cast<size_t>(size)};
  }
  template <typename T>
  absl::Span<T> scratch(Scratch<T> handle) const {
    return {reinterpret_cast<T*>(scratch_ + handle.offset), handle.size};
  }

  // The remaining members are internal to the runtime, its passes and its builtin kernels.

  Graph& graph() const { return *graph_; }
  const OperatorEntry& entry() const { return *entry_; }
  schema::BuiltinOperator code() const;
  // The index in the subgraph of the operator that this node originates from.
  int index() const { return index_; }
  // The operator's flatbuffer table, or null for a node that a pass created.
  const schema::Operator* source() const { return source_; }
  // Whether Check is deferred to run time.
  bool is_dynamic() const { return dynamic_; }

  // The caller must know from code() that the operator is a T.
  template <typename T = Operator>
  T& op() const {
    return static_cast<T&>(*op_);
  }

  // Prefixes an error's message with the node's index, operator name and inputs.
  absl::Status Annotate(const absl::Status& status) const;

  std::vector<Tensor*> inputs;
  std::vector<Tensor*> outputs;
  // Tensors that only carry the quantization of values inside an operator.
  std::vector<const Tensor*> intermediates;

 private:
  friend class Graph;
  friend class Step;
  friend class UseDefIndex;

  size_t ReserveBytes(int64_t count, size_t element_size);
  absl::Status CheckOutputType(int i, DataType type) const;

  std::byte* scratch_ = nullptr;
  size_t scratch_size_ = 0;
  Graph* graph_;
  const OperatorEntry* entry_;
  std::unique_ptr<Operator> op_;
  const schema::Operator* source_ = nullptr;
  absl::Span<const uint8_t> custom_options_;
  int index_;
  // The index in Graph::nodes(), which UseDefIndex maintains.
  int execution_index_ = -1;
  bool dynamic_ = false;
  // This is indexed by output, and is empty if no output is deferred.
  std::vector<bool> deferred_outputs_;
};

}  // namespace twite

#endif  // TWITE_OPERATOR_H_
