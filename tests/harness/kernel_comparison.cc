#include "twite/kernel_comparison.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "interpreter/execution/execution_plan.h"
#include "interpreter/graph/operator_lookup.h"
#include "tests/harness/tolerance.h"

namespace twite::test {
namespace {

std::set<std::string_view> GetKernelNames(const Model& model, const Registry& registry) {
  std::set<std::string_view> names;
  for (const SubgraphInfo& subgraph : model.subgraphs()) {
    for (const OperatorInfo& op : subgraph.operators) {
      const OperatorEntry* entry = FindOperator(registry, op);
      if (entry == nullptr) continue;
      for (const KernelEntry& kernel : entry->kernels) names.insert(kernel.name);
    }
  }
  return names;
}

absl::Span<Tensor* const> GetVariables(const Runner& runner) {
  return runner.program().graph().variables();
}

// Poisons the outputs first, because zeroed memory could hide elements that a kernel did not write.
absl::Status InvokeWithPoisonedOutputs(Runner& runner) {
  constexpr std::byte kPoisonByte{0x5A};
  TWITE_TRY(runner.AllocateTensors());
  for (const StepInfo& step : runner.Plan()) {
    for (Tensor* output : runner.outputs()) {
      if (output->is_dynamic() || output->type() == DataType::kString) continue;
      if (std::count(step.outputs.begin(), step.outputs.end(), output) == 0) continue;
      std::fill_n(output->data(), output->byte_size(), kPoisonByte);
    }
  }
  return runner.Invoke();
}

std::string DescribeCandidate(const KernelComparison::Candidate& candidate) {
  std::string steps;
  for (const StepInfo& step : candidate.interpreter.Plan()) {
    absl::StrAppend(&steps, steps.empty() ? "" : ", ", step.op, " on ", step.kernel);
  }
  return absl::StrCat("kernels '", candidate.name, "' (", steps, ")");
}

}  // namespace

KernelComparison::KernelComparison(Interpreter reference, double tolerance_scale)
    : reference_(std::move(reference)), tolerance_scale_(tolerance_scale) {}

absl::StatusOr<KernelComparison> KernelComparison::Create(const std::shared_ptr<const Model>& model,
                                                          const ComparisonOptions& options) {
  const std::shared_ptr<const Registry>& registry =
      options.registry != nullptr ? options.registry : BuiltinRegistry();
  const auto make_registry = [&](std::string_view kernel) {
    return std::make_shared<const Registry>(registry->WithOnlyKernel(kernel));
  };
  TWITE_ASSIGN(Interpreter reference, Interpreter::Create(model, make_registry("")));
  KernelComparison comparison(std::move(reference), options.slack);
  const InterpreterOptions interpreter_options = {.num_threads = options.num_threads};
  for (const std::string_view name : GetKernelNames(*model, *registry)) {
    TWITE_ASSIGN(Interpreter candidate,
                 Interpreter::Create(model, make_registry(name), interpreter_options));
    comparison.candidates_.push_back({std::string(name), std::move(candidate)});
  }
  TWITE_ASSIGN(Interpreter full, Interpreter::Create(model, registry, interpreter_options));
  comparison.candidates_.push_back({"all", std::move(full)});
  return comparison;
}

absl::Status KernelComparison::AllocateCandidate(Interpreter& candidate) {
  for (int i = 0; i < std::ssize(candidate.inputs()); ++i) {
    TWITE_TRY(candidate.ResizeInput(i, reference_.inputs()[i]->shape()));
  }
  return candidate.AllocateTensors();
}

absl::Status KernelComparison::AllocateTensors() {
  TWITE_TRY(reference_.AllocateTensors());
  for (Candidate& candidate : candidates_) TWITE_TRY(AllocateCandidate(candidate.interpreter));
  return absl::OkStatus();
}

absl::Status KernelComparison::RunCandidate(Interpreter& candidate) {
  TWITE_TRY(AllocateCandidate(candidate));
  // If the reference failed to allocate, it has no inputs or variables to copy.
  if (!reference_.is_allocated()) return absl::OkStatus();
  for (size_t i = 0; i < candidate.inputs().size(); ++i) {
    TWITE_TRY(candidate.inputs()[i]->CopyFrom(*reference_.inputs()[i]));
  }
  for (size_t i = 0; i < GetVariables(candidate).size(); ++i) {
    TWITE_TRY(GetVariables(candidate)[i]->CopyFrom(*GetVariables(reference_)[i]));
  }
  return InvokeWithPoisonedOutputs(candidate);
}

absl::Status KernelComparison::CompareCandidate(Interpreter& candidate) {
  const auto compare = [&](std::string_view kind, absl::Span<Tensor* const> actual,
                           absl::Span<Tensor* const> expected) -> absl::Status {
    for (size_t i = 0; i < actual.size(); ++i) {
      const Tolerance tolerance =
          expected[i]->role() == Tensor::Role::kInput
              ? Tolerance()
              : ComputeKernelTolerance(*candidate.model(), *expected[i], tolerance_scale_);
      const absl::Status status = CompareTensors(*actual[i], *expected[i], tolerance);
      TWITE_REQUIRE(status.ok(), kind, " ", i, ": ", status.message());
    }
    return absl::OkStatus();
  };
  TWITE_TRY(compare("output", candidate.outputs(), reference_.outputs()));
  TWITE_TRY(compare("variable", GetVariables(candidate), GetVariables(reference_)));
  return compare("overwritten input", candidate.inputs(), reference_.inputs());
}

KernelComparison::Outcome KernelComparison::Invoke() {
  Outcome outcome = {.run = reference_.AllocateTensors()};
  // The candidates run first, because the reference run updates the variables that they copy.
  std::vector<absl::Status> results;
  results.reserve(candidates_.size());
  for (Candidate& candidate : candidates_) results.push_back(RunCandidate(candidate.interpreter));
  if (outcome.run.ok()) outcome.run = InvokeWithPoisonedOutputs(reference_);

  for (size_t i = 0; i < candidates_.size() && outcome.agreement.ok(); ++i) {
    absl::Status difference = results[i];
    if (outcome.run.ok() && results[i].ok()) {
      difference = CompareCandidate(candidates_[i].interpreter);
    } else if (!outcome.run.ok()) {
      difference = results[i].ok() ? Invalid("only the reference fails: ", outcome.run.message())
                                   : absl::OkStatus();
    }
    if (difference.ok()) continue;
    outcome.agreement = Invalid(DescribeCandidate(candidates_[i]),
                                " disagree with the reference: ", difference.message());
  }
  return outcome;
}

}  // namespace twite::test
