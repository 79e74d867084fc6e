#ifndef TWITE_KERNELS_OPS_FUSED_ELEMENTWISE_GROUP_H_
#define TWITE_KERNELS_OPS_FUSED_ELEMENTWISE_GROUP_H_

#include <memory>
#include <utility>
#include <vector>

#include "kernels/ops/fused/opcodes.h"
#include "twite/operator.h"

namespace twite {

// A group of checked elementwise nodes with the same output shape, which a kernel can run in a
// single pass over memory. The group's outputs are the member outputs that are used outside it. The
// first is the output of the last member.
class ElementwiseGroup final : public Operator {
 public:
  static constexpr int kMaxMemberCount = 24;
  static constexpr OperatorSpec kSpec = {.inputs = {1, Count::kAny}, .outputs = {1, Count::kAny}};

  void AddMember(std::unique_ptr<Node> member);
  // Returns the members in execution order.
  absl::Span<const Node* const> members() const { return members_; }

  absl::Status Check(Node& node) override;
  absl::Status Run(Node& node) override;

 private:
  std::vector<std::unique_ptr<Node>> owned_members_;
  std::vector<const Node*> members_;
  std::vector<std::pair<Tensor*, Scratch<std::byte>>> intermediates_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_FUSED_ELEMENTWISE_GROUP_H_
