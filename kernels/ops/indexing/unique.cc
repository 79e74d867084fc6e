#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/common/arithmetic.h"
#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/hash_index.h"
#include "kernels/ops/indexing/register.h"

namespace twite {
namespace {

// Returns a byte string that is identical for equal elements, or nullopt for NaN, which equals no
// element.
std::optional<std::string_view> GetKey(const Tensor& tensor, int64_t index) {
  std::optional<std::string_view> key = GetBytesAt(tensor, index);
  if (!kFloatTypes.contains(tensor.type())) return key;
  Dispatch<kFloatTypes>(tensor.type(), [&]<typename T>() {
    const auto value = static_cast<scalar::ComputeType<T>>(tensor.data<T>()[index]);
    if (value == 0) key = std::string_view();  // +0 and -0 share a key.
    if (std::isnan(value)) key = std::nullopt;
  }).IgnoreError();  // The type was checked above.
  return key;
}

class Unique final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .outputs = 2, .types = kNumberTypes | kSubByteTypes | DataType::kBool | DataType::kString};

  absl::Status Check(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireRank(input, 1, "the input"));
    TWITE_TRY(RequireType(node.output(1), kIndexTypes, "the index output"));
    TWITE_TRY(node.DeferOutput(0, input.type()));
    first_indices_ = node.Reserve<int32_t>(input.size());
    slots_ = node.Reserve<int32_t>(HashIndex::GetSlotCount(input.size()));
    return node.SetOutput(1, node.output(1).type(), input.shape());
  }

  absl::Status Run(Node& node) override {
    const Tensor& input = node.input(0);
    const absl::Span<int32_t> first_indices = node.scratch(first_indices_);
    const HashIndex ids(node.scratch(slots_));
    int32_t unique_count = 0;
    for (int32_t i = 0; i < input.size(); ++i) {
      int32_t id = unique_count;
      if (const std::optional<std::string_view> key = GetKey(input, i)) {
        int32_t& slot = ids.Find(
            *key, [&](int32_t existing_id) { return GetKey(input, first_indices[existing_id]); });
        if (slot == HashIndex::kEmptySlot) slot = unique_count;
        id = slot;
      }
      if (id == unique_count) first_indices[unique_count++] = i;
      SetIntegerAt(node.output(1), i, id);
    }
    TWITE_TRY(node.ResizeOutput(0, {unique_count}));
    for (int32_t id = 0; id < unique_count; ++id)
      CopyElements(input, first_indices[id], node.output(0), id);
    return absl::OkStatus();
  }

 private:
  // For each id, the index of the first occurrence of its value.
  Scratch<int32_t> first_indices_;
  Scratch<int32_t> slots_;
};

}  // namespace

void RegisterUnique(Registry& registry) { registry.Add<Unique>(schema::BuiltinOperator_UNIQUE); }

}  // namespace twite
