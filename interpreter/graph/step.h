#ifndef TWITE_INTERPRETER_GRAPH_STEP_H_
#define TWITE_INTERPRETER_GRAPH_STEP_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "twite/memory.h"
#include "twite/operator.h"

namespace twite {

struct StepInfo;

// A node and the kernel that is selected for it.
class Step {
 public:
  explicit Step(Node& node);

  // Selects a kernel for `node` and runs it once. `node` must be checked, and its tensors must have
  // memory.
  static absl::Status RunOnce(Node& node);

  // Selects the first kernel that supports the checked node, and loads the constants that it reads.
  absl::Status SelectKernel();

  // Selects a kernel and allocates its scratch buffer, for a step outside the memory plan.
  absl::Status PrepareWithOwnScratch();

  absl::Status Run() { return is_static_ ? kernel_->Run(*node_) : RunDynamic(); }

  Node& node() const { return *node_; }
  // The pointer is null for a dynamic node that has not run.
  const Kernel* kernel() const { return kernel_; }
  // The pointer is null unless the node has static shapes and its kernel is a TiledKernel.
  TiledKernel* tiled_kernel() const { return is_static_ ? kernel_->AsTiledKernel() : nullptr; }
  std::string_view kernel_name() const { return kernel_name_; }
  // Describes the step. It has no scratch buffer and no multiply-accumulates until it has a kernel.
  StepInfo GetInfo() const;

  // Whether all outputs of the node are empty and it has no side effects.
  bool is_no_op() const;

  uint64_t MultiplyAccumulates() const {
    return kernel_ == nullptr ? 0 : node_->op().MultiplyAccumulates(*node_);
  }

  size_t scratch_size() const { return node_->scratch_size_; }
  void SetScratch(std::byte* scratch) { node_->scratch_ = scratch; }

 private:
  absl::Status RunDynamic();
  absl::Status CheckIfShapesChanged();
  absl::Status RecheckNode();

  Node* node_;
  Kernel* kernel_ = nullptr;
  // Whether Run only has to call the kernel, because the node has static shapes and no string
  // outputs.
  bool is_static_ = false;
  bool has_strings_ = false;
  bool is_no_op_ = false;
  std::unique_ptr<Kernel> optimized_kernel_;
  std::string_view kernel_name_ = "undecided";
  // The reasons for which higher-ranked kernels rejected the node.
  std::string rejection_reasons_;
  // The shapes and shape-input values for which a dynamic node was last checked.
  std::vector<int64_t> checked_shapes_;

  Memory own_scratch_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_STEP_H_
