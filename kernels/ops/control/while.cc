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

// Returns the indices of the condition subgraph and the body subgraph, in that order.
std::vector<int32_t> GetWhileSubgraphs(const schema::Operator* op) {
  const auto& options = GetBuiltinOptions<schema::WhileOptions>(op);
  return {options.cond_subgraph_index(), options.body_subgraph_index()};
}

// The loop-carried values are stored in the inputs of the body subgraph.
class While final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {0, Count::kAny},
                                         .outputs = {0, Count::kAny},
                                         .stateful = true,
                                         .get_called_subgraphs = GetWhileSubgraphs};

  absl::Status Check(Node& node) override {
    const std::vector<int32_t> subgraphs = GetWhileSubgraphs(node.source());
    TWITE_REQUIRE(node.num_inputs() == node.num_outputs(), "the node has ", node.num_inputs(),
                  " inputs and ", node.num_outputs(), " outputs, but the counts should be equal");
    Tensor predicate(DataType::kBool);
    TWITE_ASSIGN(auto condition, Callee::Create(node, subgraphs[0], node.inputs, {&predicate}));
    TWITE_ASSIGN(auto body, Callee::Create(node, subgraphs[1], node.inputs, node.inputs));
    body->plan().graph().MarkAsLoopBody();
    body->plan().MarkAsConditional();
    TWITE_TRY(PrepareBody(*body));
    saved_values_.clear();
    for (int i = 0; i < node.num_inputs(); ++i) {
      const Tensor& value = *body->inputs()[i];
      if (value.is_dynamic()) condition->plan().MakeInputDynamic(*condition->inputs()[i]);
      TWITE_TRY(value.is_dynamic() ? node.DeferOutput(i, value.type())
                                   : node.SetOutput(i, value.type(), value.shape()));
      saved_values_.emplace_back(value.type());
    }
    TWITE_TRY(condition->plan().Prepare());
    condition_ = std::move(condition);
    body_ = std::move(body);
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    const Callee::Tensors values = body_->inputs();
    for (int i = 0; i < node.num_inputs(); ++i)
      TWITE_TRY(AssignLoopValue(*values[i], node.input(i)));
    for (iteration_count_ = 0;; ++iteration_count_) {
      TWITE_TRY(condition_->Call(values));
      const Tensor& predicate = *condition_->outputs()[0];
      TWITE_TRY(RequireSize(predicate, 1, "the condition"));
      if (*predicate.data<uint8_t>() == 0) break;
      TWITE_TRY(iteration_count_ == 0 ? body_->plan().Run() : body_->plan().RunWithoutPrologue());
      TWITE_TRY(UpdateLoopValues());
    }
    for (int i = 0; i < node.num_outputs(); ++i) TWITE_TRY(CopyToOutput(*values[i], node, i));
    return absl::OkStatus();
  }

  uint64_t MultiplyAccumulates(const Node& /*node*/) const override {
    return iteration_count_ * body_->plan().MultiplyAccumulates();
  }

 private:
  // A value whose shape changes between iterations becomes dynamic. That can make other values
  // dynamic, so this repeats until it reaches a fixed point.
  static absl::Status PrepareBody(Callee& body) {
    while (!body.plan().is_prepared()) {
      TWITE_TRY(body.plan().Prepare());
      for (size_t i = 0; i < body.inputs().size(); ++i) {
        const Tensor& next = *body.outputs()[i];
        if (next.is_dynamic() || next.shape() != body.inputs()[i]->shape()) {
          body.plan().MakeInputDynamic(*body.inputs()[i]);
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status AssignLoopValue(Tensor& value, const Tensor& source) {
    TWITE_TRY(body_->plan().ResizeInput(value, source.shape()));
    return value.CopyFrom(source);
  }

  // Copies the outputs of the body to its inputs for the next iteration.
  absl::Status UpdateLoopValues() {
    const Callee::Tensors values = body_->inputs();
    const Callee::Tensors next = body_->outputs();
    // An output that is a different input of the body is saved before that input is overwritten.
    const auto is_forwarded_input = [&](size_t i) {
      return next[i] != values[i] && next[i]->role() != Tensor::Role::kComputed &&
             !next[i]->is_constant();
    };
    for (size_t i = 0; i < values.size(); ++i) {
      if (is_forwarded_input(i)) TWITE_TRY(saved_values_[i].CopyFrom(*next[i]));
    }
    for (size_t i = 0; i < values.size(); ++i) {
      if (next[i] != values[i]) {
        TWITE_TRY(AssignLoopValue(*values[i], is_forwarded_input(i) ? saved_values_[i] : *next[i]));
      }
    }
    return absl::OkStatus();
  }

  std::unique_ptr<Callee> condition_;
  std::unique_ptr<Callee> body_;
  std::vector<Tensor> saved_values_;
  uint64_t iteration_count_ = 1;  // The count of the most recent run.
};

}  // namespace

void RegisterWhile(Registry& registry) { registry.Add<While>(schema::BuiltinOperator_WHILE); }

}  // namespace twite
