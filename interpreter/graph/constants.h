#ifndef TWITE_INTERPRETER_GRAPH_CONSTANTS_H_
#define TWITE_INTERPRETER_GRAPH_CONSTANTS_H_

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "interpreter/model/weight_cache.h"
#include "twite/model.h"

namespace twite {

// A constant that is computed on demand from other constants. The cache key is derived from the
// same values that the computation receives, and the computation captures nothing else.
class LazyConstant {
 public:
  using Sources = absl::Span<Tensor* const>;

  // `compute` writes `result`, a zero-filled tensor of the constant's type and shape. The constants
  // in `sources`, which may contain nulls, are loaded while it runs.
  template <CacheKey Params>
  LazyConstant(std::vector<Tensor*> sources, const Params& params,
               std::type_identity_t<void (*)(const Params&, Sources, Tensor& result)> compute)
      : sources_(std::move(sources)), compute_([params, compute](Sources loaded, Tensor& result) {
          compute(params, loaded, result);
          return absl::OkStatus();
        }) {
    cache_key_.Add(compute).Add(params);
  }
  // Creates a constant whose elements are a copy of the `size` bytes at `bytes`.
  LazyConstant(const void* bytes, size_t size);
  // Creates a constant for the only output of `node`, a node of the model whose inputs are all
  // constant.
  explicit LazyConstant(std::shared_ptr<Node> node);

 private:
  friend class Constants;

  Fingerprint cache_key_;
  std::vector<Tensor*> sources_;
  std::function<absl::Status(Sources sources, Tensor& result)> compute_;
};

// The constants of a graph. Those that must be decoded or computed are loaded only on demand. A
// kernel that packs such a constant therefore leaves only the packed copy in memory, and a kernel
// that finds the packed copy in the cache never computes the constant.
class Constants {
 public:
  explicit Constants(const Model& model) : model_(model) {}

  void Clear() { entries_.clear(); }
  void AddStored(Tensor& tensor, const TensorInfo& info);
  void AddDerived(Tensor& tensor, LazyConstant lazy_constant);

  // Loads the elements of `tensor`. It has no effect unless `tensor` is constant.
  absl::Status Load(Tensor& tensor);
  // Frees the memory that Load allocated, or releases the pages of a mapped file.
  void Unload(Tensor& tensor);

  // Runs `use` with `tensors` loaded, and unloads those that were not loaded before.
  absl::Status RunWithLoaded(absl::Span<Tensor* const> tensors,
                             absl::FunctionRef<absl::Status()> use);

  // Constants that are derived in the same way from the same sources have equal fingerprints.
  const Fingerprint& GetFingerprint(const Tensor& tensor);

  // Returns the model's description of `tensor`, or null if `tensor` is a derived constant.
  const TensorInfo* GetStoredInfo(const Tensor& tensor) const {
    return entries_[tensor.index()].stored;
  }

  // Keeps the latest packed form of a constant in the model's cache across resizes, so that shapes
  // for which a kernel reads the constant in place do not cause it to be packed again later.
  void RetainPacked(const Tensor& tensor, WeightCache::Entry packed);
  void ReleasePacked() { packed_.clear(); }
  // Returns the length of the longest chain of lazy constants that ends in `tensor`. Load recurses
  // to that depth.
  int GetDepth(const Tensor& tensor) const { return entries_[tensor.index()].depth; }

  // Returns references to the memory of the loaded constants, which keep it in the model's cache.
  std::vector<WeightCache::Entry> GetLoadedMemory() const;

 private:
  struct Entry {
    const TensorInfo* stored = nullptr;
    std::unique_ptr<LazyConstant> lazy_constant;
    std::optional<Fingerprint> fingerprint;
    int depth = 0;
    bool is_loaded = false;
    WeightCache::Entry memory;
  };

  Entry& ResetEntry(const Tensor& tensor);
  absl::StatusOr<WeightCache::Entry> ComputeValue(const Tensor& tensor, const Entry& entry);

  const Model& model_;
  // Both vectors are indexed by tensor. Clear does not affect `packed_`.
  std::vector<Entry> entries_;
  std::vector<WeightCache::Entry> packed_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_CONSTANTS_H_
