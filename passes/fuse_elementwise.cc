#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/ops/fused/elementwise_group.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

// Partitions the elementwise nodes into groups. A group runs at the index of its last member, so it
// accepts new members only until a node outside it consumes one of its results.
class GroupBuilder {
 public:
  explicit GroupBuilder(GraphRewriter& rewriter)
      : rewriter_(rewriter), group_indices_(rewriter.graph().num_tensors(), -1) {}

  void AddNode(Node& node) {
    const bool is_fusible = !node.is_dynamic() &&
                            rewriter_.SupportsFusion(node, FusionKind::kElementwiseGroup) &&
                            GraphRewriter::IsPure(node) && node.output().size() > 0;
    std::vector<Node*> members;
    for (const Tensor* input : node.inputs) {
      if (input == nullptr || group_indices_[input->index()] < 0) continue;
      Group& group = groups_[group_indices_[input->index()]];
      if (std::exchange(group.is_open, false) && is_fusible &&
          input->shape() == node.output().shape() &&
          members.size() + group.members.size() < ElementwiseGroup::kMaxMemberCount) {
        members.insert(members.end(), group.members.begin(), group.members.end());
        group.members.clear();
      }
    }
    if (!is_fusible) return;
    members.push_back(&node);
    for (const Node* member : members)
      group_indices_[member->output().index()] = static_cast<int>(groups_.size());
    groups_.push_back({std::move(members)});
  }

  absl::Status FuseGroups() {
    for (const Group& group : groups_) {
      if (group.members.size() > 1) TWITE_TRY(FuseGroup(group.members));
    }
    return absl::OkStatus();
  }

 private:
  struct Group {
    std::vector<Node*> members;
    bool is_open = true;
  };

  absl::Status FuseGroup(const std::vector<Node*>& members) {
    Node& last = *members.back();
    const int group_index = group_indices_[last.output().index()];
    std::unique_ptr<Node> fused = rewriter_.CreateNode(kElementwiseGroup, last, {}, last.output());
    const int node_index = GraphRewriter::GetNodeIndex(last);
    std::vector<Tensor*>& inputs = fused->inputs;
    for (Node* member : members) {
      for (Tensor* input : member->inputs) {
        if (group_indices_[input->index()] != group_index &&
            std::find(inputs.begin(), inputs.end(), input) == inputs.end()) {
          inputs.push_back(input);
        }
      }
      fused->op<ElementwiseGroup>().AddMember(rewriter_.Remove(*member));
    }
    for (Node* member : members) {
      if (member != &last && !rewriter_.IsUnused(member->output()))
        fused->outputs.push_back(&member->output());
    }
    return rewriter_.Insert(node_index, std::move(fused));
  }

  GraphRewriter& rewriter_;
  std::vector<Group> groups_;
  // For each tensor index, this is the index of the group that produces the tensor, or -1.
  std::vector<int> group_indices_;
};

}  // namespace

absl::Status FuseElementwise(GraphRewriter& rewriter) {
  GroupBuilder builder(rewriter);
  for (const std::unique_ptr<Node>& node : rewriter.graph().nodes()) {
    if (node != nullptr) builder.AddNode(*node);
  }
  return builder.FuseGroups();
}

}  // namespace twite
