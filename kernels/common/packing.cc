#include "kernels/common/packing.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "interpreter/graph/context.h"
#include "interpreter/graph/graph.h"

namespace twite {

const ThreadPool& GetThreadPool(const Node& node) { return node.graph().context().threads; }

bool AreInputsConstant(const Node& node, absl::Span<const int> inputs) {
  return std::all_of(inputs.begin(), inputs.end(), [&](int i) {
    return node.optional_input(i) == nullptr || node.input(i).is_constant();
  });
}

absl::Status CheckFloatInputs(absl::Span<Tensor* const> inputs) {
  for (const Tensor* input : inputs) {
    TWITE_REJECT_UNLESS(
        input == nullptr || (input->type() == DataType::kFloat32 && input->size() > 0),
        "an input is ", *input, "; the kernel requires float32 with at least one element");
  }
  return absl::OkStatus();
}

absl::Status RunWithConstants(const Node& node, absl::Span<const int> inputs,
                              absl::FunctionRef<absl::Status()> use) {
  absl::InlinedVector<Tensor*, 4> tensors;
  for (const int i : inputs) {
    if (i >= 0 && i < node.num_inputs()) tensors.push_back(node.inputs[i]);
  }
  return node.graph().constants().RunWithLoaded(tensors, use);
}

const Tensor* PackingContext::GetConstant(int index) const {
  return inputs_[index] < 0 ? nullptr : node_.optional_input(inputs_[index]);
}

absl::StatusOr<MappedBuffer> PackingContext::AllocateWeights(size_t size) const {
  return node_.graph().context().weight_allocator.Allocate(size);
}

absl::StatusOr<WeightCache::Entry> PackingContext::FindOrCreate(
    Fingerprint key, absl::FunctionRef<absl::StatusOr<WeightCache::Entry>()> create) const {
  Constants& constants = node_.graph().constants();
  for (int i = 0; i < std::ssize(inputs_); ++i) {
    const Tensor* constant = GetConstant(i);
    key.Add(constant == nullptr ? Fingerprint() : constants.GetFingerprint(*constant));
  }
  WeightCache::Entry packed;
  TWITE_ASSIGN(packed, node_.graph().context().model->weight_cache().FindOrCreate(
                           key, [&]() -> absl::StatusOr<WeightCache::Entry> {
                             TWITE_TRY(RunWithConstants(node_, inputs_, [&]() -> absl::Status {
                               TWITE_ASSIGN(packed, create());
                               return absl::OkStatus();
                             }));
                             return packed;
                           }));
  constants.RetainPacked(*GetConstant(0), packed);
  return packed;
}

}  // namespace twite
