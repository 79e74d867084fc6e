// Support for optimized kernels: rejecting a node, and caching what is packed from its constants.
#ifndef TWITE_KERNELS_COMMON_PACKING_H_
#define TWITE_KERNELS_COMMON_PACKING_H_

#include <memory>
#include <type_traits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "interpreter/memory/mapped_buffer.h"
#include "interpreter/model/weight_cache.h"
#include "interpreter/platform/thread_pool.h"
#include "twite/operator.h"

// In a kernel factory: rejects the node, which goes to the next kernel, unless `condition` holds.
// The message names the parameter, its value and what the kernel supports.
#define TWITE_REJECT_UNLESS(condition, ...) TWITE_REQUIRE(condition, __VA_ARGS__)

namespace twite {

using StatusOrKernel = absl::StatusOr<std::unique_ptr<Kernel>>;

const ThreadPool& GetThreadPool(const Node& node);

// Whether each of these inputs is a constant or is absent.
bool AreInputsConstant(const Node& node, absl::Span<const int> inputs);

// Rejects a node unless each of these inputs is absent, or is float32 and has elements.
absl::Status CheckFloatInputs(absl::Span<Tensor* const> inputs);

// Calls `use` while the constants among `inputs` are loaded.
absl::Status RunWithConstants(const Node& node, absl::Span<const int> inputs,
                              absl::FunctionRef<absl::Status()> use);

// The constant inputs that a packing function reads, and the resources that it may use.
class PackingContext {
 public:
  // `inputs` are indices of the node's inputs. Those that it lacks, or that are negative, give null
  // constants.
  PackingContext(const Node& node, absl::Span<const int> inputs) : node_(node), inputs_(inputs) {}

  // The constant at `inputs[index]`, which is loaded while a packing function runs.
  const Tensor* GetConstant(int index) const;
  // A context with only the first `count` constants.
  PackingContext GetPrefix(size_t count) const { return {node_, inputs_.first(count)}; }
  const ThreadPool& threads() const { return GetThreadPool(node_); }
  absl::StatusOr<MappedBuffer> AllocateWeights(size_t size) const;

  // Returns what `pack` makes of the constants. All interpreters of the model share the result,
  // and only the first calls `pack`. The cache key is derived from the function's address and its
  // arguments, and a function pointer captures nothing, so the key cannot omit a dependency.
  template <typename Packed, CacheKey Params>
  absl::StatusOr<std::shared_ptr<const Packed>> PackOnce(
      const Params& params,
      std::type_identity_t<absl::Status (*)(const Params&, const PackingContext&, Packed&)> pack)
      const {
    return FindOrPack<Packed>(Fingerprint().Add(pack).Add(params),
                              [&](Packed& packed) { return pack(params, *this, packed); });
  }

  // The lower level of PackOnce, for an adapter to another library's packing function. The adapter
  // must derive `key` from the arguments that it forwards.
  template <typename Packed>
  absl::StatusOr<std::shared_ptr<const Packed>> FindOrPack(
      const Fingerprint& key, absl::FunctionRef<absl::Status(Packed&)> pack) const {
    TWITE_ASSIGN(const WeightCache::Entry entry,
                 FindOrCreate(key, [&]() -> absl::StatusOr<WeightCache::Entry> {
                   auto packed = std::make_shared<Packed>();
                   TWITE_TRY(pack(*packed));
                   return packed;
                 }));
    return std::static_pointer_cast<const Packed>(entry);
  }

 private:
  absl::StatusOr<WeightCache::Entry> FindOrCreate(
      Fingerprint key, absl::FunctionRef<absl::StatusOr<WeightCache::Entry>()> create) const;

  const Node& node_;
  absl::Span<const int> inputs_;
};

// A kernel factory for a class with `absl::Status Prepare(Node&, const Arguments&...)`.
template <typename T, typename... Arguments>
StatusOrKernel Create(Node& node, const Arguments&... arguments) {
  auto kernel = std::make_unique<T>();
  TWITE_TRY(kernel->Prepare(node, arguments...));
  return std::unique_ptr<Kernel>(std::move(kernel));
}

}  // namespace twite

#endif  // TWITE_KERNELS_COMMON_PACKING_H_
