#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "interpreter/graph/graph.h"
#include "interpreter/graph/use_def_index.h"
#include "interpreter/planning/memory_plan.h"
#include "interpreter/planning/pipeline.h"
#include "interpreter/platform/tuning.h"

namespace twite {
namespace {

constexpr int kNoNode = UseDefIndex::kNoNode;

// A stage is delayed until the last stage runs, by which time a variable input might have changed.
bool CanBeStage(const Step& step) {
  const std::vector<Tensor*>& inputs = step.node().inputs;
  return step.tiled_kernel() != nullptr &&
         std::none_of(inputs.begin(), inputs.end(), [](const Tensor* input) {
           return input != nullptr && input->role() == Tensor::Role::kVariable;
         });
}

bool IsReshape(const Node& node) {
  return node.num_outputs() == 1 && MemoryPlan::MayBeView(node) &&
         node.op().OutputAsView(node, 0)->input == 0 &&
         node.input(0).size() == node.output().size() &&
         node.input(0).type() == node.output().type();
}

// `tensor` is the output of `producer`, or a reshape of it.
bool CanStreamBetween(const Step& producer, const Tensor& tensor, const Step& consumer) {
  if (producer.node().num_outputs() != 1 || tensor.byte_size() < tuning::kMinStreamedTensorBytes ||
      !CanBeStage(consumer)) {
    return false;
  }
  for (int i = 0; i < consumer.node().num_inputs(); ++i) {
    if (consumer.node().inputs[i] == &tensor && !consumer.tiled_kernel()->CanStream(i))
      return false;
  }
  return true;
}

}  // namespace

absl::Status FormPipelines(Graph& graph, std::vector<Step>& steps) {
  std::vector<std::unique_ptr<Node>>& nodes = graph.nodes();
  // This describes the original graph. Nodes that move into a pipeline keep their addresses and
  // indices.
  const UseDefIndex use_def(graph);
  // Skips reshapes, and returns the index of the sole consumer of a node's output and the tensor
  // that it reads.
  const auto find_consumer = [&](int index) {
    const Tensor* tensor = &nodes[index]->output();
    int next = use_def.GetSoleConsumerIndex(*tensor);
    while (next >= 0 && next - index <= tuning::kMaxPipelineStageDistance &&
           IsReshape(*nodes[next]) && nodes[next]->inputs[0] == tensor) {
      tensor = &nodes[next]->output();
      next = use_def.GetSoleConsumerIndex(*tensor);
    }
    return std::pair(next, tensor);
  };
  std::vector<int> successors(steps.size(), kNoNode);
  // Iterate backwards, so that if a consumer has two producers, the later one becomes its
  // predecessor.
  std::vector<int> predecessors(steps.size(), kNoNode);
  for (int index = static_cast<int>(steps.size()) - 1; index >= 0; --index) {
    if (!CanBeStage(steps[index])) continue;
    const auto [next, tensor] = find_consumer(index);
    if (next >= 0 && next - index <= tuning::kMaxPipelineStageDistance &&
        predecessors[next] == kNoNode && CanStreamBetween(steps[index], *tensor, steps[next])) {
      predecessors[next] = index;
      successors[index] = next;
    }
  }

  std::vector<bool> is_in_pipeline(steps.size());
  for (int start = 0; start < std::ssize(steps); ++start) {
    if (is_in_pipeline[start] || !CanBeStage(steps[start])) continue;
    std::vector<const Step*> chain = {&steps[start]};
    std::optional<Pipeline::Schedule> schedule;
    size_t stage_count = 0;
    for (int current = start; chain.size() < Pipeline::kMaxStages;) {
      current = successors[current];
      if (current < 0 || is_in_pipeline[current]) break;
      chain.push_back(&steps[current]);
      if (auto longer_schedule = Pipeline::Schedule::Create(chain)) {
        schedule = longer_schedule;
        stage_count = chain.size();
      }
    }
    if (!schedule.has_value()) continue;
    std::vector<std::unique_ptr<Node>> chain_nodes;
    std::vector<Step> stages;
    int index = start;
    for (;; index = use_def.GetSoleConsumerIndex(chain_nodes.back()->output())) {
      is_in_pipeline[index] = true;
      chain_nodes.push_back(std::move(nodes[index]));
      if (&steps[index] == chain[stages.size()]) stages.push_back(std::move(steps[index]));
      if (stages.size() == stage_count) break;
    }
    nodes[index] = Pipeline::CreateNode(std::move(chain_nodes), std::move(stages), *schedule);
    steps[index] = Step(*nodes[index]);
    TWITE_TRY(graph.Check(*nodes[index]));
    TWITE_TRY(nodes[index]->Annotate(steps[index].SelectKernel()));
  }
  std::vector<Step> remaining_steps;
  for (size_t index = 0; index < steps.size(); ++index) {
    if (nodes[index] != nullptr) remaining_steps.push_back(std::move(steps[index]));
  }
  steps = std::move(remaining_steps);
  std::erase(nodes, nullptr);
  return absl::OkStatus();
}

}  // namespace twite
