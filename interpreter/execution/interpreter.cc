#include "twite/interpreter.h"

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "interpreter/execution/execution_plan.h"
#include "interpreter/execution/state_serializer.h"
#include "interpreter/graph/context.h"

namespace twite {

absl::StatusOr<std::chrono::nanoseconds> MakeTimeLimit(double seconds) {
  TWITE_REQUIRE(seconds > 0, "the time limit is ", seconds, " s, but should be positive");
  const std::chrono::duration<double> limit(seconds);
  return limit < kNoTimeLimit / 2 ? std::chrono::duration_cast<std::chrono::nanoseconds>(limit)
                                  : kNoTimeLimit;
}

struct Interpreter::State {
  State(std::shared_ptr<const Model> model, std::shared_ptr<const Registry> registry,
        const InterpreterOptions& options)
      : context(std::move(model), std::move(registry), options),
        plans(context.model->subgraphs().size()) {}

  ExecutionPlan& GetOrCreatePlan(int subgraph) {
    if (!plans[subgraph]) plans[subgraph] = std::make_unique<ExecutionPlan>(context, subgraph);
    return *plans[subgraph];
  }

  Context context;
  // The plans of the entry points are indexed by subgraph, and are created on first use.
  std::vector<std::unique_ptr<ExecutionPlan>> plans;
};

Interpreter::Interpreter(std::unique_ptr<State> state)
    : Runner(state->GetOrCreatePlan(0), nullptr), state_(std::move(state)) {}

Interpreter::Interpreter(Interpreter&& other) noexcept = default;
Interpreter& Interpreter::operator=(Interpreter&& other) noexcept = default;
Interpreter::~Interpreter() = default;

absl::StatusOr<Interpreter> Interpreter::Create(std::shared_ptr<const Model> model,
                                                std::shared_ptr<const Registry> registry,
                                                const InterpreterOptions& options) {
  TWITE_REQUIRE(model != nullptr && registry != nullptr, model == nullptr ? "model" : "registry",
                " is null");
  TWITE_REQUIRE(options.num_threads >= 1 && options.num_threads <= kMaxThreads, "num_threads is ",
                options.num_threads, ", but should be from 1 to ", kMaxThreads);
  return Interpreter(std::make_unique<State>(std::move(model), std::move(registry), options));
}

const std::shared_ptr<const Model>& Interpreter::model() const { return state_->context.model; }

absl::StatusOr<Runner> Interpreter::GetSignature(std::string_view key) {
  TWITE_ACQUIRE_ACCESS(state_->context.access);
  const absl::Span<const SignatureInfo> signatures = model()->signatures();
  std::string keys;
  for (const SignatureInfo& signature : signatures) {
    if (signature.key == key || (key.empty() && signatures.size() == 1)) {
      return Runner(state_->GetOrCreatePlan(signature.subgraph), &signature);
    }
    absl::StrAppend(&keys, keys.empty() ? "'" : ", '", signature.key, "'");
  }
  return Error(
      absl::StatusCode::kNotFound,
      key.empty() ? "a signature key is needed" : absl::StrCat("there is no signature '", key, "'"),
      "; the model has ", keys.empty() ? "no signatures" : keys);
}

absl::StatusOr<Runner> Interpreter::GetSubgraph(int index) {
  TWITE_ACQUIRE_ACCESS(state_->context.access);
  TWITE_REQUIRE(index >= 0 && index < std::ssize(state_->plans), "there is no subgraph ", index,
                "; the model has ", state_->plans.size());
  return Runner(state_->GetOrCreatePlan(index), nullptr);
}

absl::Status Interpreter::ResetVariableTensors() {
  TWITE_ACQUIRE_ACCESS(state_->context.access);
  for (const std::unique_ptr<ExecutionPlan>& plan : state_->plans) {
    if (plan != nullptr && plan->is_prepared()) TWITE_TRY(plan->ResetVariables());
  }
  return absl::OkStatus();
}

absl::StatusOr<Memory> Interpreter::SaveState() const {
  TWITE_ACQUIRE_ACCESS(state_->context.access);
  return StateSerializer(state_->context, state_->plans).Save();
}

absl::Status Interpreter::RestoreState(absl::Span<const std::byte> bytes) {
  TWITE_ACQUIRE_ACCESS(state_->context.access);
  return AddErrorContext(StateSerializer(state_->context, state_->plans).Restore(bytes),
                         "cannot restore the state");
}

void Interpreter::Cancel() { state_->context.cancellation.Cancel(); }

void Interpreter::SetTimeLimit(std::chrono::nanoseconds limit) {
  state_->context.cancellation.set_time_limit(limit);
}

void Interpreter::SetStopCheck(std::function<absl::Status()> check) {
  state_->context.cancellation.set_stop_check(std::move(check));
}

}  // namespace twite
