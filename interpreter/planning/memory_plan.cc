#include "interpreter/planning/memory_plan.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "interpreter/graph/context.h"
#include "interpreter/graph/use_def_index.h"
#include "interpreter/platform/tuning.h"

namespace twite {
namespace {

bool CanUseArena(const Tensor& tensor) {
  return !tensor.is_dynamic() && tensor.type() != DataType::kString;
}

}  // namespace

MemoryPlan::MemoryPlan(Graph& graph)
    : graph_(graph),
      node_count_(static_cast<int>(graph.nodes().size())),
      allocations_(graph.num_tensors()) {
  const UseDefIndex use_def(graph);
  for (int index = 0; index < graph.num_tensors(); ++index) {
    allocations_[index].last_use = graph.context().preserve_all_tensors
                                       ? node_count_
                                       : use_def.GetLastUse(graph.tensor(index));
  }
  for (const Tensor* input : graph.inputs()) {
    if (input->role() == Tensor::Role::kInput && CanUseArena(*input)) {
      allocations_[input->index()].input = input;
    }
  }
}

int MemoryPlan::AddBlock(uint64_t size) {
  blocks_.push_back({.size = size, .first_use = node_index_, .last_use = node_index_});
  return static_cast<int>(blocks_.size()) - 1;
}

void MemoryPlan::AliasTensor(const Tensor& tensor, const Tensor& source, uint64_t offset) {
  const TensorAllocation& source_allocation = allocations_[source.index()];
  TensorAllocation& allocation = allocations_[tensor.index()];
  allocation = {source_allocation.block, source_allocation.input, source_allocation.offset + offset,
                allocation.last_use};
  if (allocation.block != kNone) {
    blocks_[allocation.block].last_use =
        std::max(blocks_[allocation.block].last_use, allocation.last_use);
  }
}

bool MemoryPlan::MayBeView(const Node& node) {
  return node.graph().context().is_optimizing() && !node.is_dynamic() && !node.outputs.empty() &&
         !node.entry().spec.stateful && node.op().OutputAsView(node, 0).has_value();
}

bool MemoryPlan::WouldPinLargeBlock(const Tensor& view, int block) const {
  return block != kNone &&
         blocks_[block].size >=
             std::max<uint64_t>(tuning::kMinPinnedBlockBytes,
                                tuning::kMinPinnedBlockToViewRatio * view.byte_size()) &&
         allocations_[view.index()].last_use >
             blocks_[block].last_use + tuning::kMaxViewLiveRangeExtension;
}

bool MemoryPlan::AddAsView(const Node& node) {
  if (!MayBeView(node)) return false;
  std::vector<Operator::View> views;
  for (int i = 0; i < node.num_outputs(); ++i) {
    const std::optional<Operator::View> view = node.op().OutputAsView(node, i);
    if (!view.has_value() || !CanUseArena(node.output(i))) return false;
    const TensorAllocation& source_allocation = allocations_[node.input(view->input).index()];
    // A graph's output must not change when the caller writes the next input.
    const bool is_graph_output = allocations_[node.output(i).index()].last_use == node_count_;
    if (source_allocation.block == kNone && (source_allocation.input == nullptr || is_graph_output))
      return false;
    if (node.num_outputs() == 1 && WouldPinLargeBlock(node.output(), source_allocation.block))
      return false;
    views.push_back(*view);
  }
  for (int i = 0; i < node.num_outputs(); ++i) {
    AliasTensor(node.output(i), node.input(views[i].input), views[i].offset);
  }
  ++node_index_;
  return true;
}

bool MemoryPlan::CanRunInPlace(const Tensor& input, const Tensor& output, const Step& step) const {
  const TensorAllocation& source_allocation = allocations_[input.index()];
  if (source_allocation.block == kNone || blocks_[source_allocation.block].last_use != node_index_)
    return false;
  // Another operand in the same block could be overwritten before it is read.
  const Node& node = step.node();
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Tensor* other = node.inputs[i];
    if (other == nullptr || allocations_[other->index()].block != source_allocation.block) continue;
    if (allocations_[other->index()].offset != source_allocation.offset ||
        other->size() != output.size() || other->element_size() != output.element_size() ||
        !step.kernel()->CanOverwriteInput(i)) {
      return false;
    }
  }
  // A small output would keep all of a larger block live.
  return blocks_[source_allocation.block].size == output.byte_size();
}

void MemoryPlan::AllocateOutput(const Step& step, int output) {
  const Node& node = step.node();
  const Tensor& tensor = node.output(output);
  if (!CanUseArena(tensor)) return;
  if (const auto [parent, offset] = graph_.GetSubBuffer(tensor); parent != nullptr) {
    if (allocations_[parent->index()].block == kNone) AllocateBlock(*parent);
    AliasTensor(tensor, *parent, offset);
    return;
  }
  // A tensor with sub-buffers was allocated along with the first of them.
  if (allocations_[tensor.index()].block != kNone) return;
  if (output == 0 && graph_.context().is_optimizing()) {
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (node.inputs[i] != nullptr && step.kernel()->CanOverwriteInput(i) &&
          CanRunInPlace(node.input(i), tensor, step)) {
        AliasTensor(tensor, node.input(i), 0);
        return;
      }
    }
  }
  AllocateBlock(tensor);
}

void MemoryPlan::AllocateBlock(const Tensor& tensor) {
  TensorAllocation& allocation = allocations_[tensor.index()];
  allocation.block = AddBlock(tensor.byte_size());
  blocks_[allocation.block].last_use = std::max(node_index_, allocation.last_use);
}

void MemoryPlan::AddStep(const Step& step) {
  const Node& node = step.node();
  for (int i = 0; i < node.num_outputs(); ++i) AllocateOutput(step, i);
  const bool has_scratch = !node.is_dynamic() && step.scratch_size() > 0;
  scratch_blocks_.push_back(has_scratch ? AddBlock(step.scratch_size()) : kNone);
  ++node_index_;
}

absl::Status MemoryPlan::Apply(absl::Span<Step> steps, MappedBuffer& arena) {
  const uint64_t size = PlanArena(absl::MakeSpan(blocks_));
  if (size != arena.size() || arena.data() == nullptr) {
    arena = MappedBuffer();
    TWITE_ASSIGN(arena, MappedBuffer::Allocate(std::min<uint64_t>(size, SIZE_MAX)));
  }

  for (Tensor* input : graph_.inputs()) TWITE_TRY(input->Allocate());
  for (int index = 0; index < graph_.num_tensors(); ++index) {
    const TensorAllocation& allocation = allocations_[index];
    if (allocation.block != kNone) {
      graph_.tensor(index).SetExternalData(arena.data() + blocks_[allocation.block].offset +
                                           allocation.offset);
    } else if (allocation.input != nullptr) {
      graph_.tensor(index).SetExternalData(allocation.input->data() + allocation.offset);
    }
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    const int block = scratch_blocks_[i];
    if (block != kNone) steps[i].SetScratch(arena.data() + blocks_[block].offset);
    for (Tensor* output : steps[i].node().outputs) {
      if (!output->is_dynamic()) TWITE_TRY(output->Allocate());
    }
  }
  return absl::OkStatus();
}

}  // namespace twite
