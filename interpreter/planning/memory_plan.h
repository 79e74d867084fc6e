#ifndef TWITE_INTERPRETER_PLANNING_MEMORY_PLAN_H_
#define TWITE_INTERPRETER_PLANNING_MEMORY_PLAN_H_

#include <cstdint>
#include <vector>

#include "interpreter/graph/graph.h"
#include "interpreter/graph/step.h"
#include "interpreter/memory/mapped_buffer.h"
#include "interpreter/planning/arena_planner.h"

namespace twite {

// Assigns memory to the tensors of a graph. The caller adds the nodes in execution order.
//
// Inputs, variables, strings and dynamic tensors own their memory. Other tensors and scratch
// buffers share one arena according to their live ranges, and tensors may alias one another.
class MemoryPlan {
 public:
  explicit MemoryPlan(Graph& graph);

  // Returns false if `node` alone rules out AddAsView.
  static bool MayBeView(const Node& node);

  // If all outputs of `node` can be views of its inputs, aliases them and returns true. The node
  // then need not run.
  bool AddAsView(const Node& node);

  // Adds the next `step`, whose kernel must have been selected unless its node is dynamic.
  void AddStep(const Step& step);

  // Allocates `arena`, and sets the addresses of the tensors and of the scratch buffers of `steps`.
  absl::Status Apply(absl::Span<Step> steps, MappedBuffer& arena);

 private:
  static constexpr int kNone = -1;

  struct TensorAllocation {
    // The tensor is at byte `offset` of the arena block `block`, or else of the graph input
    // `input`.
    int block = kNone;
    const Tensor* input = nullptr;
    uint64_t offset = 0;
    // See UseDefIndex::GetLastUse.
    int last_use = kNone;
  };

  int AddBlock(uint64_t size);
  void AllocateOutput(const Step& step, int output);
  void AllocateBlock(const Tensor& tensor);
  void AliasTensor(const Tensor& tensor, const Tensor& source, uint64_t offset);
  // Returns whether the small tensor `view` would extend the live range of a large `block` by many
  // nodes.
  bool WouldPinLargeBlock(const Tensor& view, int block) const;
  bool CanRunInPlace(const Tensor& input, const Tensor& output, const Step& step) const;

  Graph& graph_;
  int node_count_;
  // The index of the next node to be added.
  int node_index_ = 0;
  // This is indexed by tensor.
  std::vector<TensorAllocation> allocations_;
  std::vector<ArenaBlock> blocks_;
  // This is indexed by step.
  std::vector<int> scratch_blocks_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_PLANNING_MEMORY_PLAN_H_
