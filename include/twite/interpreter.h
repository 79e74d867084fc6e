#ifndef TWITE_INTERPRETER_H_
#define TWITE_INTERPRETER_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "twite/model.h"
#include "twite/registry.h"
#include "twite/tensor.h"

namespace twite {

class ExclusiveAccess;
class ExecutionPlan;

inline constexpr int kMaxThreads = 1024;
inline constexpr std::chrono::nanoseconds kNoTimeLimit = std::chrono::nanoseconds::max();

// Converts a positive number of `seconds` to an argument for Interpreter::SetTimeLimit. Infinity
// converts to kNoTimeLimit.
absl::StatusOr<std::chrono::nanoseconds> MakeTimeLimit(double seconds);

// Describes one step of the execution plan, or one node of a graph that is being optimized.
struct StepInfo {
  // The index in the subgraph of the operator that the step originates from.
  int node;
  std::string_view op;
  // "reference", the name of an optimized kernel, or "undecided" if no kernel is selected yet, as
  // for a dynamic node that has not run.
  std::string_view kernel;
  // The reasons for which higher-ranked kernels rejected the node.
  std::string refusals;
  std::vector<const Tensor*> inputs;
  std::vector<const Tensor*> outputs;
  // If shapes or iteration counts depend on data, this is the count of the latest run.
  uint64_t multiply_accumulates;
  // The kernel's scratch buffer.
  absl::Span<const std::byte> scratch;
};

// Describes one execution of a graph pass. It is valid only during the observer's call.
struct PassInfo {
  std::string_view name;
  // The index in Model::subgraphs() of the subgraph that the pass ran on.
  int subgraph;
  std::chrono::nanoseconds duration;
  // The graph's nodes after the pass, in execution order. They have no kernels or scratch yet.
  std::vector<StepInfo> nodes;
};

struct InterpreterOptions {
  // The number of threads that a run may use, including the calling thread.
  int num_threads = 1;
  // Keeps the value of every tensor until the next run, for debugging. It disables graph passes.
  bool preserve_all_tensors = false;
  // If set, it is called after each pass of the registry, whenever a subgraph is prepared.
  std::function<void(const PassInfo&)> pass_observer = nullptr;
};

// An entry point of a model: its main subgraph, or one of its signatures.
// It is a view into an Interpreter, and is valid for as long as that lives.
class Runner {
 public:
  absl::Span<Tensor* const> inputs() const { return inputs_; }
  absl::Span<Tensor* const> outputs() const { return outputs_; }
  // The variable tensors hold the state of recurrent operators.
  absl::Span<Tensor* const> variables() const;

  // The subgraph that this runner executes, and its index in Model::subgraphs().
  const SubgraphInfo& subgraph() const;
  int subgraph_index() const;

  // These are the signature's names or, for a runner without a signature, the tensors' names.
  absl::Span<const std::string_view> input_names() const { return input_names_; }
  absl::Span<const std::string_view> output_names() const { return output_names_; }
  absl::StatusOr<int> InputPosition(std::string_view name) const;
  absl::StatusOr<int> OutputPosition(std::string_view name) const;

  // Changes the shape of input `index`. This discards its values, so write them afterwards.
  absl::Status ResizeInput(int index, const Shape& shape);

  // Copies a contiguous range, such as a std::vector<float>, into input `index`.
  template <typename Range>
  absl::Status SetInput(int index, const Range& values) {
    TWITE_ASSIGN(Tensor * input, GetTensorAt(inputs_, index, "input"));
    return input->Write(absl::MakeConstSpan(std::data(values), std::size(values)));
  }

  // Checks the graph for the current input shapes, packs weights and allocates memory. Invoke does
  // this when necessary; call it earlier to get errors and output shapes, and to pay the cost up
  // front. An error is deferred to Invoke if it comes from a branch or a loop body, or from the
  // placeholder size that the model stores for a dynamic dimension.
  absl::Status AllocateTensors();
  bool is_allocated() const;

  absl::Status Invoke();

  // Returns a view of the elements of output `index`, which is valid until the next resize or run.
  template <typename T>
  absl::StatusOr<absl::Span<const T>> GetOutput(int index) const {
    TWITE_ASSIGN(const Tensor* output, GetTensorAt(outputs_, index, "output"));
    return output->Read<T>();
  }

  // Returns the tensor at `index` in the subgraph. It fails for an intermediate tensor unless
  // InterpreterOptions::preserve_all_tensors is set. With that option, a subgraph that only nodes
  // call returns the tensors of its latest call, which are valid until the next allocation or run.
  absl::StatusOr<Tensor*> GetTensor(int index);

  // Returns the steps of the execution plan. Tensors must have been allocated.
  std::vector<StepInfo> Plan() const;
  // Intermediate tensors and scratch buffers with disjoint live ranges share this memory.
  absl::Span<const std::byte> arena() const;
  size_t arena_size() const { return arena().size(); }

  // Runs like Invoke(), and calls `after_step` after each step with the step's index in Plan().
  absl::Status Invoke(absl::FunctionRef<void(int step)> after_step);

  // Runs each stage of a tile pipeline as a separate step, so that its output can be examined.
  void DisablePipelines();

  // The following members are for language bindings, which expose every tensor of a subgraph.

  // Returns the tensor at `index` in the subgraph, for its type and shape. Unlike GetTensor, it
  // neither loads nor checks the value.
  absl::StatusOr<Tensor*> FindTensor(int index) const;
  // Loads the value that the model stores for `tensor`, if it is a constant or an input with data.
  absl::Status LoadStoredValue(Tensor& tensor);
  // Returns whether `tensor` is an intermediate tensor whose memory is reused during a run.
  bool IsTransient(const Tensor& tensor) const;
  // Fails if `tensor` is transient and not constant. The error tells the user to set `option_name`,
  // which is the binding's name for InterpreterOptions::preserve_all_tensors.
  absl::Status CheckPreserved(const Tensor& tensor, std::string_view option_name) const;
  // Changes the shape of the tensor at `index` in the subgraph. If a node produces that tensor,
  // allocation recomputes its shape.
  absl::Status ResizeTensor(int index, const Shape& shape);
  // Detects concurrent use. Hold an ExclusiveAccess::Scope to make a sequence of calls exclusive.
  ExclusiveAccess& access() const;

 protected:
  Runner(ExecutionPlan& plan, const SignatureInfo* signature);

 private:
  friend class Interpreter;

  absl::StatusOr<Tensor*> GetTensorAt(absl::Span<Tensor* const> tensors, int index,
                                      std::string_view kind) const;

  ExecutionPlan* plan_;
  std::vector<Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
  std::vector<std::string_view> input_names_;
  std::vector<std::string_view> output_names_;
};

// Runs a model. As a Runner, it executes the main subgraph. It owns mutable memory and state, so
// only one thread may use it at a time. A call that returns a status fails with kFailedPrecondition
// while another thread resizes, allocates or runs.
class Interpreter : public Runner {
 public:
  static absl::StatusOr<Interpreter> Create(std::shared_ptr<const Model> model,
                                            std::shared_ptr<const Registry> registry,
                                            const InterpreterOptions& options = {});

  Interpreter(Interpreter&& other) noexcept;
  Interpreter& operator=(Interpreter&& other) noexcept;
  ~Interpreter();

  const std::shared_ptr<const Model>& model() const;

  // `key` may be empty if the model has exactly one signature.
  absl::StatusOr<Runner> GetSignature(std::string_view key = {});
  absl::StatusOr<Runner> GetSubgraph(int index);

  // Resets the state of recurrent operators to zero. Resource variables keep their values.
  absl::Status ResetVariableTensors();

  // Serializes everything that later runs depend on: the inputs' shapes and values, which subgraphs
  // are allocated, variable tensors, resource variables, hash tables, whether CALL_ONCE has run,
  // and random generators. Outputs, and the members of custom operators, are not included.
  absl::StatusOr<Memory> SaveState() const;
  // Replaces the state with `bytes`, which SaveState returned for the same model. Runners stay
  // valid, but pointers to tensor data do not. If `bytes` is malformed, it fails and changes
  // nothing.
  absl::Status RestoreState(absl::Span<const std::byte> bytes);

  // The next three members stop a run of any subgraph before its next node, also inside loops. The
  // outputs are then incomplete, and the interpreter can run again.

  // Makes the run in progress, if any, fail with kCancelled. Other threads and signal handlers may
  // call this.
  void Cancel();
  // Makes each later run fail with kDeadlineExceeded once its duration reaches `limit`.
  void SetTimeLimit(std::chrono::nanoseconds limit);
  // Calls `check` before each node of later runs, on the calling thread. If it returns an error,
  // the run fails with that error.
  void SetStopCheck(std::function<absl::Status()> check);

 private:
  struct State;

  explicit Interpreter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_H_
