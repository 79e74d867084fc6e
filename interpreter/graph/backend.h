#ifndef TWITE_INTERPRETER_GRAPH_BACKEND_H_
#define TWITE_INTERPRETER_GRAPH_BACKEND_H_

#include <cstdint>
#include <string_view>

#include "twite/registry.h"

namespace twite {

// A rewrite of a node that only some kernels can execute.
enum class FusionKind : uint8_t {
  // A convolution or fully connected layer that also applies a residual, PReLU or hard-swish.
  kEpilogue,
  // A BATCH_MATMUL that reads its operands through arbitrary strides.
  kStridedOperands,
  // An elementwise node as a member of an ELEMENTWISE_GROUP.
  kElementwiseGroup,
};

// A set of kernels, with the options that configure them. A backend is offered one node at a time:
// tensors stay in the interpreter's arena, so the kernels of several backends mix at no cost, and a
// node that one backend rejects goes to the next.
class Backend {
 public:
  virtual ~Backend() = default;

  // The kernel name that an execution plan shows.
  virtual std::string_view name() const = 0;
  // Adds the backend's kernels. Registry::AddBackend calls this, and keeps the backend alive.
  virtual void RegisterKernels(Registry& registry) const = 0;
  // Whether the backend runs the checked `node` with `fusion` applied, and is expected to be at
  // least as fast as any other backend is without it. Passes ask this before they fuse.
  virtual bool SupportsFusion(const Node& /*node*/, FusionKind /*fusion*/) const { return false; }
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_BACKEND_H_
