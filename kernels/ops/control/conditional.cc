// IF, STABLEHLO_CASE and STABLEHLO_COMPOSITE, which each run one of their branch subgraphs.
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/control/callee.h"
#include "kernels/ops/control/register.h"

namespace twite {
namespace {

class ConditionalOperator : public Operator {
 public:
  absl::Status Run(Node& node) final {
    selected_branch_ = SelectBranch(node, branches_.size());
    Callee& branch = *branches_[selected_branch_];
    TWITE_TRY(branch.Call(GetArguments(node)));
    for (int i = 0; i < node.num_outputs(); ++i) {
      TWITE_TRY(CopyToOutput(*branch.outputs()[i], node, i));
    }
    return absl::OkStatus();
  }

  uint64_t MultiplyAccumulates(const Node& /*node*/) const final {
    return selected_branch_ < branches_.size()
               ? branches_[selected_branch_]->plan().MultiplyAccumulates()
               : 0;
  }

 protected:
  static constexpr OperatorSpec MakeSpec(
      int selector_count, TypeSet types,
      decltype(OperatorSpec::get_called_subgraphs) get_branches) {
    return {.inputs = {selector_count, Count::kAny},
            .outputs = {0, Count::kAny},
            .types = types,
            .stateful = true,
            .get_called_subgraphs = get_branches};
  }

  virtual size_t SelectBranch(const Node& node, size_t branch_count) const = 0;

  absl::Status Prepare(Node& node) {
    const std::vector<int32_t> subgraphs = node.entry().spec.get_called_subgraphs(node.source());
    TWITE_REQUIRE(!subgraphs.empty(),
                  "branch_subgraph_indices is empty, but should have at least 1 entry");
    // The previous branches stay alive so that the new ones find their packed weights in the cache.
    const auto previous_branches = std::exchange(branches_, {});
    for (const int32_t subgraph : subgraphs) {
      TWITE_ASSIGN(auto branch, Callee::Create(node, subgraph, GetArguments(node), node.outputs));
      if (subgraphs.size() > 1) branch->plan().MarkAsConditional();
      TWITE_TRY(branch->plan().Prepare());
      branches_.push_back(std::move(branch));
    }
    for (int i = 0; i < node.num_outputs(); ++i) {
      const Tensor& first = *branches_[0]->outputs()[i];
      bool has_static_shape = true;
      for (const auto& branch : branches_) {
        const Tensor& result = *branch->outputs()[i];
        has_static_shape =
            has_static_shape && !result.is_dynamic() && result.shape() == first.shape();
      }
      TWITE_TRY(has_static_shape ? node.SetOutput(i, first.type(), first.shape())
                                 : node.DeferOutput(i, first.type()));
    }
    return absl::OkStatus();
  }

 private:
  // Returns the inputs that follow the branch selector.
  static Callee::Tensors GetArguments(const Node& node) {
    return absl::MakeConstSpan(node.inputs).subspan(node.entry().spec.inputs.min);
  }

  std::vector<std::unique_ptr<Callee>> branches_;
  size_t selected_branch_ = 0;
};

std::vector<int32_t> GetIfBranches(const schema::Operator* op) {
  const auto& options = GetBuiltinOptions<schema::IfOptions>(op);
  return {options.then_subgraph_index(), options.else_subgraph_index()};
}

class If final : public ConditionalOperator {
 public:
  static constexpr OperatorSpec kSpec = MakeSpec(1, DataType::kBool, GetIfBranches);

  absl::Status Check(Node& node) override {
    TWITE_TRY(RequireSize(node.input(0), 1, "the condition"));
    return Prepare(node);
  }

 private:
  size_t SelectBranch(const Node& node, size_t /*branch_count*/) const override {
    return *node.input(0).data<uint8_t>() != 0 ? 0 : 1;
  }
};

std::vector<int32_t> GetCaseBranches(const schema::Operator* op) {
  const auto indices =
      GetView(GetBuiltinOptions<schema::StablehloCaseOptions>(op).branch_subgraph_indices());
  return {indices.begin(), indices.end()};
}

class Case final : public ConditionalOperator {
 public:
  static constexpr OperatorSpec kSpec = MakeSpec(1, kIndexTypes, GetCaseBranches);

  absl::Status Check(Node& node) override {
    TWITE_TRY(RequireSize(node.input(0), 1, "the index"));
    return Prepare(node);
  }

 private:
  // An out-of-range index selects the last branch.
  size_t SelectBranch(const Node& node, size_t branch_count) const override {
    const auto index = static_cast<uint64_t>(GetIntegerAt(node.input(0), 0));
    return index < branch_count ? index : branch_count - 1;
  }
};

std::vector<int32_t> GetDecomposition(const schema::Operator* op) {
  return {GetBuiltinOptions<schema::StableHLOCompositeOptions>(op).decomposition_subgraph_index()};
}

class Composite final : public ConditionalOperator {
 public:
  static constexpr OperatorSpec kSpec = MakeSpec(0, kAllTypes, GetDecomposition);

  absl::Status Check(Node& node) override { return Prepare(node); }

 private:
  size_t SelectBranch(const Node& /*node*/, size_t /*branch_count*/) const override { return 0; }
};

}  // namespace

void RegisterConditionals(Registry& registry) {
  registry.Add<If>(schema::BuiltinOperator_IF);
  registry.Add<Case>(schema::BuiltinOperator_STABLEHLO_CASE);
  registry.Add<Composite>(schema::BuiltinOperator_STABLEHLO_COMPOSITE);
}

}  // namespace twite
