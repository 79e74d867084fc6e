#include "kernels/ops/fused/elementwise_group.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace twite {

void ElementwiseGroup::AddMember(std::unique_ptr<Node> member) {
  members_.push_back(owned_members_.emplace_back(std::move(member)).get());
}

absl::Status ElementwiseGroup::Check(Node& node) {
  intermediates_.clear();
  for (const std::unique_ptr<Node>& member : owned_members_) {
    Tensor* result = &member->output();
    if (std::find(node.outputs.begin(), node.outputs.end(), result) != node.outputs.end()) continue;
    intermediates_.emplace_back(result, node.Reserve<std::byte>(result->byte_size()));
  }
  return absl::OkStatus();
}

absl::Status ElementwiseGroup::Run(Node& node) {
  for (const auto& [tensor, scratch] : intermediates_)
    tensor->SetExternalData(node.scratch(scratch).data());
  absl::Status status;
  for (const std::unique_ptr<Node>& member : owned_members_) {
    if (status.ok()) status = member->Annotate(member->op().Run(*member));
  }
  for (const auto& [tensor, scratch] : intermediates_) tensor->SetExternalData(nullptr);
  return status;
}

}  // namespace twite
