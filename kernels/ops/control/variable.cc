// Resource variables, and CALL_ONCE, which initializes them.
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "interpreter/graph/context.h"
#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/control/callee.h"
#include "kernels/ops/control/register.h"

namespace twite {
namespace {

// Older models identify variables by int32 ids instead of VAR_HANDLE.
constexpr TypeSet kHandleTypes = DataType::kResource | DataType::kInt32;

absl::StatusOr<Variable*> FindVariable(const Node& node) {
  Resources& resources = node.graph().context().resources;
  int32_t handle = *node.input(0).data<int32_t>();
  if (node.input(0).type() == DataType::kInt32) {
    TWITE_ASSIGN(handle, resources.Open<Variable>(handle));
  }
  return resources.Find<Variable>(handle);
}

// Returns null unless the handle is a constant.
Variable* FindVariableWithConstantHandle(Node& node) {
  const bool is_constant =
      node.input(0).is_constant() && node.graph().constants().Load(*node.inputs[0]).ok();
  return is_constant ? FindVariable(node).value_or(nullptr) : nullptr;
}

class VarHandle final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 0, .types = DataType::kResource};

  absl::Status Check(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::VarHandleOptions>(node);
    const Resources::Name name = {kNamedVariableId, GetView(options.container()),
                                  GetView(options.shared_name())};
    TWITE_ASSIGN(handle_, node.graph().context().resources.Open<Variable>(name));
    return node.SetOutput(0, DataType::kResource, {});
  }

  absl::Status Run(Node& node) override {
    *node.output().data<int32_t>() = handle_;
    return absl::OkStatus();
  }

 private:
  // The id of all named variables. It is outside the range of int32 ids.
  static constexpr int64_t kNamedVariableId = INT64_MAX;

  int32_t handle_ = 0;
};

class AssignVariable final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 2, .outputs = 0, .typed_input = 1, .stateful = true};

  absl::Status Check(Node& node) override {
    TWITE_TRY(RequireScalar(node.input(0), kHandleTypes, "the handle"));
    const Graph& graph = node.graph();
    const Variable* variable = FindVariableWithConstantHandle(node);
    // The arguments of a called subgraph may change shape during a run.
    if (variable == nullptr || (graph.caller() != nullptr && !graph.inputs().empty())) {
      graph.entry_state().variable_shapes_vary = true;
    } else if (!graph.entry_state().variable_shapes_vary) {
      graph.entry_state().AssumeVariableShape(*variable, node.input(1).shape());
    }
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    TWITE_ASSIGN(Variable * variable, FindVariable(node));
    const Tensor& source = node.input(1);
    std::optional<Tensor>& value = variable->value;
    if (value && value->type() == source.type() && source.type() != DataType::kString &&
        source.size() <= value->size()) {
      return value->CopyFrom(source);
    }
    // If allocating the new value fails, the variable keeps its old value.
    Tensor copy(source.type());
    TWITE_TRY(copy.CopyFrom(source));
    value = std::move(copy);
    return absl::OkStatus();
  }
};

class ReadVariable final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.types = kHandleTypes, .stateful = true};

  absl::Status Check(Node& node) override {
    TWITE_TRY(RequireSize(node.input(0), 1, "the handle"));
    EntryState& state = node.graph().entry_state();
    const Variable* variable = FindVariableWithConstantHandle(node);
    // A static shape is assumed only in an entry point, which can be rebuilt if the assumption
    // fails.
    if (variable == nullptr || state.variable_shapes_vary || node.graph().caller() != nullptr) {
      return node.DeferOutput(0, node.output().type());
    }
    // The output still has the shape that the model stores, which does not depend on earlier runs.
    const Shape shape = node.output().shape();
    state.AssumeVariableShape(*variable, shape);
    state.has_static_variable_read = true;
    return node.SetOutput(0, node.output().type(), shape);
  }

  absl::Status Run(Node& node) override {
    TWITE_ASSIGN(const Variable* variable, FindVariable(node));
    if (!variable->value) return Invalid("the variable is read before anything is assigned to it");
    TWITE_TRY(RequireType(*variable->value, node.output().type(), "the variable"));
    return CopyToOutput(*variable->value, node, 0);
  }
};

std::vector<int32_t> GetInitializerSubgraph(const schema::Operator* op) {
  return {GetBuiltinOptions<schema::CallOnceOptions>(op).init_subgraph_index()};
}

// Runs a subgraph once per interpreter, in whichever signature reaches the node first.
class CallOnce final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 0, .outputs = 0, .stateful = true, .get_called_subgraphs = GetInitializerSubgraph};

  absl::Status Check(Node& node) override {
    const int subgraph = GetInitializerSubgraph(node.source())[0];
    Resources& resources = node.graph().context().resources;
    TWITE_ASSIGN(const int32_t handle, resources.Open<Initializer>(subgraph));
    TWITE_ASSIGN(initializer_, resources.Find<Initializer>(handle));
    TWITE_ASSIGN(callee_, Callee::Create(node, subgraph, {}, {}));
    // The caller's plan depends on the shapes that the subgraph assigns, even after it has run.
    return initializer_->has_run ? callee_->plan().graph().Build() : callee_->plan().Prepare();
  }

  absl::Status Run(Node& /*node*/) override {
    if (!initializer_->has_run) TWITE_TRY(callee_->Call({}));
    initializer_->has_run = true;
    callee_ = nullptr;
    return absl::OkStatus();
  }

 private:
  Initializer* initializer_ = nullptr;
  std::unique_ptr<Callee> callee_;
};

}  // namespace

void RegisterVariables(Registry& registry) {
  registry.Add<AssignVariable>(schema::BuiltinOperator_ASSIGN_VARIABLE);
  registry.Add<CallOnce>(schema::BuiltinOperator_CALL_ONCE);
  registry.Add<ReadVariable>(schema::BuiltinOperator_READ_VARIABLE);
  registry.Add<VarHandle>(schema::BuiltinOperator_VAR_HANDLE);
}

}  // namespace twite
