#include "twite/twite.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "delegates/xnnpack/backend.h"
#include "kernels/cpu/backend.h"
#include "kernels/ops/builtin_operators.h"
#include "passes/passes.h"
#include "runtime/builtin_registry.h"

namespace twite {
namespace {

// The registry is created on first use and never destroyed, so that threads may outlive main().
template <KernelSet kKernels>
const std::shared_ptr<const Registry>& GetSharedRegistry() {
  static const auto* const registry =
      new std::shared_ptr<const Registry>(std::make_shared<Registry>(CreateBuiltinRegistry(
          kKernels, kKernels == KernelSet::kReference ? CpuInfo() : CpuInfo::Detect())));
  return *registry;
}

}  // namespace

Registry CreateBuiltinRegistry(KernelSet kernels, const CpuInfo& cpu) {
  Registry registry;
  RegisterBuiltinOperators(registry);
  if (kernels == KernelSet::kReference) return registry;
  RegisterPasses(registry);
  registry.AddBackend(std::make_shared<cpu::CpuBackend>(cpu));
  if (kernels == KernelSet::kAll) registry.AddBackend(std::make_shared<xnnpack::XnnpackBackend>());
  return registry;
}

std::string_view Version() { return TWITE_VERSION; }

const std::shared_ptr<const Registry>& BuiltinRegistry(KernelSet kernels) {
  if (kernels == KernelSet::kReference) return GetSharedRegistry<KernelSet::kReference>();
  if (kernels == KernelSet::kAll) return GetSharedRegistry<KernelSet::kAll>();
  return GetSharedRegistry<KernelSet::kWithoutDelegates>();
}

absl::StatusOr<Interpreter> Load(const std::string& path, const InterpreterOptions& options) {
  TWITE_ASSIGN(auto model, Model::FromFile(path));
  return Interpreter::Create(std::move(model), BuiltinRegistry(), options);
}

}  // namespace twite
