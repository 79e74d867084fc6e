// Registries and comparisons that the tests of the graph passes share.
#ifndef TWITE_TESTS_PASSES_PASS_HELPERS_H_
#define TWITE_TESTS_PASSES_PASS_HELPERS_H_

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "interpreter/graph/backend.h"
#include "kernels/cpu/elementwise/program.h"
#include "passes/passes.h"
#include "twite/kernel_comparison.h"
#include "twite/model_builder.h"

namespace twite::test {

// Supports every fusion on every processor. It has no kernels, so the reference kernels run the
// fused nodes.
class FusingBackend final : public Backend {
 public:
  std::string_view name() const override { return "fusing"; }
  void RegisterKernels(Registry& /*registry*/) const override {}
  bool SupportsFusion(const Node& node, FusionKind fusion) const override {
    switch (fusion) {
      case FusionKind::kEpilogue:
        return node.code() != BuiltinOperator_CONV_3D &&
               node.code() != BuiltinOperator_CONV_3D_TRANSPOSE;
      case FusionKind::kStridedOperands:
        return node.input(0).type() == DataType::kFloat32 &&
               node.input(1).type() == DataType::kFloat32 && node.output().size() > 0;
      case FusionKind::kElementwiseGroup:
        return cpu::ElementwiseProgram::SupportsNode(node);
    }
    return false;
  }
};

// Returns a registry with the reference kernels, all passes and a FusingBackend.
inline std::shared_ptr<Registry> CreateFusingRegistry() {
  auto registry = std::make_shared<Registry>(*BuiltinRegistry(KernelSet::kReference));
  RegisterPasses(*registry);
  registry->AddBackend(std::make_shared<FusingBackend>());
  return registry;
}

inline std::vector<std::string_view> GetPassNames(const Registry& registry) {
  std::vector<std::string_view> names;
  for (const Pass& pass : registry.passes()) names.push_back(pass.name);
  return names;
}

// Removes the passes of `registry` for which `should_keep(name)` is false.
inline void FilterPasses(Registry& registry,
                         absl::FunctionRef<bool(std::string_view name)> should_keep) {
  for (const std::string_view name : GetPassNames(registry)) {
    if (!should_keep(name)) registry.RemovePass(name);
  }
}

// Runs `model` on `registry` and on the reference kernels. It is an error if they disagree.
inline absl::StatusOr<KernelComparison> CompareWithReference(
    const ModelBuilder& model, const std::shared_ptr<const Registry>& registry,
    double tolerance_scale = 1) {
  TWITE_ASSIGN(const auto built_model, model.Build());
  TWITE_ASSIGN(KernelComparison comparison,
               KernelComparison::Create(built_model, {registry, tolerance_scale}));
  for (size_t i = 0; i < model.inputs().size(); ++i) {
    TWITE_ASSIGN(const Tensor values,
                 model.tensors()[model.inputs()[i]].ToTensor(~model.seed() - i));
    TWITE_TRY(comparison.reference().inputs()[i]->CopyFrom(values));
  }
  const KernelComparison::Outcome outcome = comparison.Invoke();
  TWITE_TRY(outcome.run);
  TWITE_TRY(outcome.agreement);
  return comparison;
}

}  // namespace twite::test

#endif  // TWITE_TESTS_PASSES_PASS_HELPERS_H_
