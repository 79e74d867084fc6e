// Holds the state of the C API's interpreters and signature runners.
#ifndef TWITE_BINDINGS_C_SESSION_H_
#define TWITE_BINDINGS_C_SESSION_H_

#include <map>
#include <utility>
#include <vector>

#include "bindings/c/reporter.h"
#include "bindings/c/tensor_view.h"
#include "twite/exclusive_access.h"
#include "twite/interpreter.h"

namespace twite::c {

// The views of one subgraph's tensors that have been returned to the caller.
struct SubgraphViews {
  explicit SubgraphViews(Runner subgraph_runner) : runner(std::move(subgraph_runner)) {}

  // The views refer to this copy, because they outlive the signature runner that created them.
  Runner runner;
  std::map<int, TensorView> by_index;
};

struct Session {
  TfLiteStatus Cancel();

  Interpreter interpreter;
  ErrorReporter reporter;
  bool cancellable;
  // The key is the subgraph index.
  std::map<int, SubgraphViews> views;
};

// The main subgraph or a signature. It reports errors, and keeps the tensor views up to date.
class EntryPoint {
 public:
  EntryPoint(Session& session, Runner runner);

  Session& session() const { return session_; }
  const Runner& runner() const { return runner_; }

  // These functions report an error and return null if `index` is invalid.
  TensorView* GetInput(const absl::StatusOr<int>& index) const;
  TensorView* GetOutput(const absl::StatusOr<int>& index) const;
  TensorView* GetTensor(int index);

  TfLiteStatus Resize(const absl::StatusOr<int>& index, const int* dims, int rank);
  TfLiteStatus Allocate();
  TfLiteStatus Invoke();
  TfLiteStatus ResetVariables();

 private:
  // Calls `action` with exclusive access, updates the views, and reports any error. The views are
  // updated even if `action` fails, since it may still have moved tensors.
  template <typename Action>
  TfLiteStatus Modify(Action action);

  TensorView& GetView(Tensor& tensor);
  TensorView* SelectView(const std::vector<TensorView*>& views, const absl::StatusOr<int>& index,
                         const char* kind) const;
  absl::Status Run();

  Session& session_;
  Runner runner_;
  SubgraphViews& views_;
  std::vector<TensorView*> inputs_;
  std::vector<TensorView*> outputs_;
};

}  // namespace twite::c

#endif  // TWITE_BINDINGS_C_SESSION_H_
