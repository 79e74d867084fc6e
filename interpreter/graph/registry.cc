#include "twite/registry.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "interpreter/graph/backend.h"
#include "twite/model.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {
namespace {

// Passes and kernels infer an operator's class from its opcode, so the opcode is CUSTOM even if the
// entry replaces a builtin operator.
OperatorEntry MakeCustomEntry(std::string_view name, OperatorSpec spec, OperatorFactory create) {
  spec.stateful = spec.stateful || !spec.pure;
  return {schema::BuiltinOperator_CUSTOM, std::string(name), spec, create};
}

}  // namespace

void Registry::AddCustom(std::string_view name, const OperatorSpec& spec, OperatorFactory create) {
  InsertOrReplace(Find(name), MakeCustomEntry(name, spec, create));
}

void Registry::Add(schema::BuiltinOperator code, const OperatorSpec& spec, OperatorFactory create) {
  const std::string_view name = schema::EnumNameBuiltinOperator(code);
  if (is_adding_own_builtins_) {
    AddFused(code, name, spec, create);
  } else {
    InsertOrReplaceBuiltin(code, MakeCustomEntry(name, spec, create));
  }
}

void Registry::AddOwnBuiltins(void (*register_operators)(Registry&)) {
  is_adding_own_builtins_ = true;
  register_operators(*this);
  is_adding_own_builtins_ = false;
}

void Registry::AddFused(schema::BuiltinOperator code, std::string_view name,
                        const OperatorSpec& spec, OperatorFactory create) {
  InsertOrReplaceBuiltin(code, {code, std::string(name), spec, create});
}

void Registry::InsertOrReplaceBuiltin(schema::BuiltinOperator code, OperatorEntry entry) {
  const OperatorEntry* existing = Find(code);
  if (existing == nullptr) {
    if (code >= std::ssize(index_by_code_)) index_by_code_.resize(code + 1, -1);
    index_by_code_[code] = static_cast<int>(operators_.size());
  }
  InsertOrReplace(existing, std::move(entry));
}

void Registry::InsertOrReplace(const OperatorEntry* existing, OperatorEntry entry) {
  if (existing == nullptr) {
    constexpr size_t kExpectedOperatorCount = 192;
    operators_.reserve(kExpectedOperatorCount);
    operators_.push_back(std::move(entry));
  } else {
    operators_[existing - operators_.data()] = std::move(entry);
  }
}

void Registry::AddKernel(const OperatorEntry* entry, const KernelEntry& kernel) {
  if (entry == nullptr) return;
  std::vector<KernelEntry>& kernels = operators_[entry - operators_.data()].kernels;
  const auto first_lower_priority = std::find_if(
      kernels.begin(), kernels.end(), [&](const KernelEntry& k) { return k.rank > kernel.rank; });
  kernels.insert(first_lower_priority, kernel);
}

void Registry::AddBackend(std::shared_ptr<const Backend> backend) {
  backends_.emplace_back(std::move(backend))->RegisterKernels(*this);
}

bool Registry::SupportsFusion(const Node& node, FusionKind fusion) const {
  return std::any_of(backends_.begin(), backends_.end(),
                     [&](const auto& backend) { return backend->SupportsFusion(node, fusion); });
}

const OperatorEntry* Registry::Find(schema::BuiltinOperator code) const {
  if (code < 0 || code >= std::ssize(index_by_code_)) return nullptr;
  const int index = index_by_code_[code];
  return index < 0 ? nullptr : &operators_[index];
}

const OperatorEntry* Registry::Find(std::string_view custom_name) const {
  for (const OperatorEntry& entry : operators_) {
    if (entry.code == schema::BuiltinOperator_CUSTOM && entry.name == custom_name) return &entry;
  }
  return nullptr;
}

const OperatorEntry* Registry::Find(const OperatorInfo& op) const {
  if (op.code == schema::BuiltinOperator_CUSTOM) return Find(op.name);
  // Higher opcodes belong to fused operators, which a model cannot use.
  return op.code <= schema::BuiltinOperator_MAX ? Find(op.code) : nullptr;
}

bool Registry::RemovePass(std::string_view name) {
  return std::erase_if(passes_, [&](const Pass& pass) { return pass.name == name; }) > 0;
}

Registry Registry::WithOnlyKernel(std::string_view kernel_name) const {
  Registry copy = *this;
  copy.passes_.clear();
  for (OperatorEntry& entry : copy.operators_) {
    std::erase_if(entry.kernels, [&](const KernelEntry& k) { return k.name != kernel_name; });
  }
  return copy;
}

}  // namespace twite
