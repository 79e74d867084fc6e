#ifndef TWITE_REGISTRY_H_
#define TWITE_REGISTRY_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "twite/operator.h"
#include "twite/trimming.h"

namespace twite {

class Backend;
class UseDefIndex;
struct OperatorInfo;
enum class FusionKind : uint8_t;

using OperatorFactory = std::unique_ptr<Operator> (*)();

// Creates a kernel for a checked `node`, or returns the reason for rejecting the node.
using KernelFactory = std::function<absl::StatusOr<std::unique_ptr<Kernel>>(Node& node)>;

// An optimized kernel.
struct KernelEntry {
  // Kernels are tried in this order. If all of them reject a node, the reference kernel runs it.
  enum class Rank : uint8_t { kPreferred, kDelegate, kFallback };

  // The name that an execution plan shows, such as "xnnpack".
  std::string_view name;
  Rank rank;
  KernelFactory create;
};

struct OperatorEntry {
  schema::BuiltinOperator code;
  std::string name;
  OperatorSpec spec;
  OperatorFactory create;
  std::vector<KernelEntry> kernels;
};

// Rewrites a checked graph into a faster one with the same outputs. All passes over a graph share
// one `index`, through which they read and edit it.
struct Pass {
  std::string_view name;
  absl::Status (*run)(UseDefIndex& index);
};

// The operators, kernels and passes that an interpreter may use. Members that call
// IsOperatorEnabled are always inlined, so that the linker drops disabled operators from a
// selective build.
class Registry {
 public:
  // Adds the class Op, which has a `static constexpr OperatorSpec kSpec`, as the custom operator
  // `name`. It replaces any operator of that name, along with its kernels. Unless the spec sets
  // `pure`, the operator is assumed to have side effects, and each of its nodes runs on every call.
  template <typename Op>
  [[gnu::always_inline]] void AddCustom(std::string_view name) {
    if (IsOperatorEnabled(name)) AddCustom(name, Op::kSpec, &Make<Op>);
  }
  void AddCustom(std::string_view name, const OperatorSpec& spec, OperatorFactory create);

  // Adds the class Op as the builtin operator `code`, under the same rules as AddCustom.
  template <typename Op>
  [[gnu::always_inline]] void Add(schema::BuiltinOperator code,
                                  const OperatorSpec& spec = Op::kSpec) {
    if (IsOperatorEnabled(code)) Add(code, spec, &Make<Op>);
  }
  void Add(schema::BuiltinOperator code, const OperatorSpec& spec, OperatorFactory create);

  // Internal: calls `register_operators`, whose calls of Add register Twite's own builtin
  // operators. Passes may rewrite those, and they are pure unless their spec sets `stateful`.
  void AddOwnBuiltins(void (*register_operators)(Registry&));

  // Internal: adds an operator that only passes create. It is pure unless `spec` sets `stateful`,
  // and `code` is above the builtin opcodes.
  void AddFused(schema::BuiltinOperator code, std::string_view name, const OperatorSpec& spec,
                OperatorFactory create);

  // Adds `kernel` to an operator. It has no effect if the registry lacks the operator.
  [[gnu::always_inline]] void AddKernel(schema::BuiltinOperator code, const KernelEntry& kernel) {
    if (IsOperatorEnabled(code)) AddKernel(Find(code), kernel);
  }
  [[gnu::always_inline]] void AddKernel(std::string_view custom_name, const KernelEntry& kernel) {
    if (IsOperatorEnabled(custom_name)) AddKernel(Find(custom_name), kernel);
  }

  // Adds the kernels of `backend` to the operators that are already registered.
  void AddBackend(std::shared_ptr<const Backend> backend);
  // Returns whether any backend supports `node` with `fusion` applied.
  bool SupportsFusion(const Node& node, FusionKind fusion) const;

  // Passes run in the order in which they are added. A registry without passes runs a graph exactly
  // as the model stores it.
  void AddPass(const Pass& pass) { passes_.push_back(pass); }
  // Removes the passes called `name`. Returns false if there is none.
  bool RemovePass(std::string_view name);

  // Each overload returns null if the registry lacks the operator.
  const OperatorEntry* Find(schema::BuiltinOperator code) const;
  const OperatorEntry* Find(std::string_view custom_name) const;
  const OperatorEntry* Find(const OperatorInfo& op) const;

  absl::Span<const OperatorEntry> operators() const { return operators_; }
  absl::Span<const Pass> passes() const { return passes_; }

  // Returns a copy that has no passes, and no optimized kernels except those called `kernel_name`.
  Registry WithOnlyKernel(std::string_view kernel_name) const;

  template <typename Op>
  static std::unique_ptr<Operator> Make() {
    return std::unique_ptr<Operator>(new Op());
  }

 private:
  void InsertOrReplaceBuiltin(schema::BuiltinOperator code, OperatorEntry entry);
  void InsertOrReplace(const OperatorEntry* existing, OperatorEntry entry);
  void AddKernel(const OperatorEntry* entry, const KernelEntry& kernel);

  std::vector<OperatorEntry> operators_;
  std::vector<int> index_by_code_;
  std::vector<Pass> passes_;
  std::vector<std::shared_ptr<const Backend>> backends_;
  bool is_adding_own_builtins_ = false;
};

}  // namespace twite

#endif  // TWITE_REGISTRY_H_
