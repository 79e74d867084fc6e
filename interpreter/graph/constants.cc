#include "interpreter/graph/constants.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "interpreter/graph/step.h"
#include "interpreter/model/constant_decoder.h"

namespace twite {

LazyConstant::LazyConstant(const void* bytes, size_t size)
    : compute_(
          [copy = std::string(static_cast<const char*>(bytes), size)](Sources, Tensor& result) {
            std::copy(copy.begin(), copy.end(), result.data<char>());
            return absl::OkStatus();
          }) {
  cache_key_.AddBytes(bytes, size);
}

LazyConstant::LazyConstant(std::shared_ptr<Node> node) : sources_(node->inputs) {
  cache_key_.Add(&node->entry()).Add(node->source());
  compute_ = [node = std::move(node)](Sources, Tensor& result) {
    Tensor* constant = std::exchange(node->outputs[0], &result);
    absl::Status status = Step::RunOnce(*node);
    node->outputs[0] = constant;
    return status;
  };
}

Constants::Entry& Constants::ResetEntry(const Tensor& tensor) {
  if (tensor.index() >= std::ssize(entries_)) entries_.resize(tensor.index() + 1);
  return entries_[tensor.index()] = Entry();
}

void Constants::AddStored(Tensor& tensor, const TensorInfo& info) {
  ResetEntry(tensor).stored = &info;
}

void Constants::AddDerived(Tensor& tensor, LazyConstant lazy_constant) {
  Fingerprint fingerprint = lazy_constant.cache_key_;
  int depth = 0;
  for (const Tensor* source : lazy_constant.sources_) {
    if (source == nullptr) {
      fingerprint.Add(Fingerprint());
      continue;
    }
    fingerprint.Add(GetFingerprint(*source));
    depth = std::max(depth, GetDepth(*source) + 1);
  }
  Entry& entry = ResetEntry(tensor);
  entry.lazy_constant = std::make_unique<LazyConstant>(std::move(lazy_constant));
  entry.fingerprint = fingerprint.AddLayout(tensor);
  entry.depth = depth;
  tensor.SetExternalData(nullptr);
}

void Constants::RetainPacked(const Tensor& tensor, WeightCache::Entry packed) {
  packed_.resize(std::max(packed_.size(), entries_.size()));
  packed_[tensor.index()] = std::move(packed);
}

const Fingerprint& Constants::GetFingerprint(const Tensor& tensor) {
  Entry& entry = entries_[tensor.index()];
  if (!entry.fingerprint.has_value()) {
    const TensorInfo& info = *entry.stored;
    entry.fingerprint = Fingerprint()
                            .Add(info.stored.data())
                            .Add(info.stored.size())
                            .Add(info.sparsity)
                            .AddLayout(tensor);
  }
  return *entry.fingerprint;
}

absl::Status Constants::Load(Tensor& tensor) {
  if (!tensor.is_constant()) return absl::OkStatus();
  Entry& entry = entries_[tensor.index()];
  if (entry.is_loaded) return absl::OkStatus();
  if (entry.stored != nullptr && IsUsableInPlace(*entry.stored, model_.file())) {
    tensor.SetExternalData(entry.stored->stored.data());
  } else {
    TWITE_ASSIGN(entry.memory, model_.weight_cache().FindOrCreate(GetFingerprint(tensor), [&] {
      return ComputeValue(tensor, entry);
    }));
    tensor.SetExternalData(static_cast<const Memory*>(entry.memory.get())->data());
  }
  entry.is_loaded = true;
  return absl::OkStatus();
}

absl::StatusOr<WeightCache::Entry> Constants::ComputeValue(const Tensor& tensor,
                                                           const Entry& entry) {
  TWITE_ASSIGN(Memory memory, Memory::Allocate(tensor.byte_size()));
  Tensor result(tensor.type(), tensor.quantization(), tensor.name());
  TWITE_TRY(result.SetShape(tensor.shape()));
  result.SetExternalData(memory.data());
  if (entry.lazy_constant != nullptr) {
    const LazyConstant& lazy_constant = *entry.lazy_constant;
    TWITE_TRY(RunWithLoaded(lazy_constant.sources_, [&] {
      return lazy_constant.compute_(lazy_constant.sources_, result);
    }));
  } else {
    TWITE_TRY(AddErrorContext(DecodeConstant(*entry.stored, result), "tensor ", tensor.index(),
                              " ('", tensor.name(), "')"));
    model_.file().Release(entry.stored->stored);
  }
  return std::make_shared<Memory>(std::move(memory));
}

void Constants::Unload(Tensor& tensor) {
  Entry& entry = entries_[tensor.index()];
  if (!entry.is_loaded) return;
  if (entry.memory == nullptr) model_.file().Release(entry.stored->stored);
  entry.memory = nullptr;
  entry.is_loaded = false;
  tensor.SetExternalData(nullptr);
}

absl::Status Constants::RunWithLoaded(absl::Span<Tensor* const> tensors,
                                      absl::FunctionRef<absl::Status()> use) {
  absl::InlinedVector<Tensor*, 4> newly_loaded;
  absl::Status status;
  for (Tensor* tensor : tensors) {
    if (tensor == nullptr || !tensor->is_constant() || entries_[tensor->index()].is_loaded)
      continue;
    newly_loaded.push_back(tensor);
    if (status.ok()) status = Load(*tensor);
  }
  if (status.ok()) status = use();
  for (Tensor* tensor : newly_loaded) Unload(*tensor);
  return status;
}

std::vector<WeightCache::Entry> Constants::GetLoadedMemory() const {
  std::vector<WeightCache::Entry> memory;
  for (const Entry& entry : entries_) {
    if (entry.memory != nullptr) memory.push_back(entry.memory);
  }
  return memory;
}

}  // namespace twite
