#ifndef TWITE_DELEGATES_XNNPACK_OPERATOR_KERNEL_H_
#define TWITE_DELEGATES_XNNPACK_OPERATOR_KERNEL_H_

#include <xnnpack.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "interpreter/memory/memory_budget.h"
#include "kernels/common/packing.h"

namespace twite::xnnpack {

absl::Status ToStatus(xnn_status status);

// Rejects a node unless its operand `tensor`, which is called `name`, is absent or has a type in
// `supported_types`.
absl::Status CheckType(const Tensor* tensor, std::string_view name, TypeSet supported_types);

// Owns an XNNPACK operator. out() is the output argument for XNNPACK's create functions.
class OperatorHandle {
 public:
  OperatorHandle() = default;
  OperatorHandle(const OperatorHandle&) = delete;
  OperatorHandle& operator=(const OperatorHandle&) = delete;
  ~OperatorHandle();

  xnn_operator_t get() const { return op_; }
  xnn_operator_t* out() { return &op_; }

 private:
  xnn_operator_t op_ = nullptr;
};

// A kernel that runs a node as one XNNPACK operator. Its factory creates and reshapes `op`, and
// sets `setup`, which binds the node's tensors to the operator before each run.
class OperatorKernel : public Kernel {
 public:
  // Rejects a node with an empty input, and initializes XNNPACK on first use.
  absl::Status Initialize(Node& node);

  // XNNPACK allocates an indirection buffer with `tap_count` pointers for each pixel of an output
  // image. This rejects a node whose buffer exceeds 1 GiB, and otherwise counts the buffer towards
  // the memory limit.
  absl::Status ReserveIndirectionBuffer(const Node& node, int64_t tap_count);

  // Reserves the `workspace_size` bytes of scratch space that XNNPACK's reshape function requested.
  void ReserveWorkspace(Node& node) {
    workspace_ = node.Reserve<std::byte>(static_cast<int64_t>(workspace_size));
  }

  // Makes Run use the reference kernel when the float32 `checked_tensor`, which is an input or the
  // output, has special values. Call it before reserving any scratch space.
  absl::Status EnableReferenceFallback(Node& node, const Tensor& checked_tensor);

  absl::Status Run(Node& node) override;

  // This accounts for the memory that XNNPACK allocates itself.
  MemoryReservation memory_reservation;
  OperatorHandle op;
  pthreadpool_t thread_pool = nullptr;
  size_t workspace_size = 0;
  size_t workspace_alignment = 0;
  std::function<xnn_status(xnn_operator_t op, Node& node, void* workspace)> setup;

 private:
  Scratch<std::byte> workspace_;
  const Tensor* checked_tensor_ = nullptr;
};

// Creates a kernel for `node`, and calls `prepare` to create and reshape its operator.
StatusOrKernel CreateOperatorKernel(
    Node& node, absl::FunctionRef<absl::Status(OperatorKernel& kernel)> prepare);

// Adapts a setup function of (operator, input, output) to input `input_index` and output 0 of a
// node.
template <typename In, typename Out>
auto BindUnarySetup(xnn_status (*setup)(xnn_operator_t, const In*, Out*), int input_index = 0) {
  return [setup, input_index](xnn_operator_t op, Node& node, void* /*workspace*/) {
    return setup(op, node.input(input_index).data<In>(), node.output().data<Out>());
  };
}

// Adapts a setup function of (operator, workspace, input, output) in the same way.
template <typename In, typename Out>
auto BindUnarySetup(xnn_status (*setup)(xnn_operator_t, void*, const In*, Out*),
                    int input_index = 0) {
  return [setup, input_index](xnn_operator_t op, Node& node, void* workspace) {
    return setup(op, workspace, node.input(input_index).data<In>(), node.output().data<Out>());
  };
}

}  // namespace twite::xnnpack

#endif  // TWITE_DELEGATES_XNNPACK_OPERATOR_KERNEL_H_
