#include "delegates/xnnpack/weights_provider.h"

#include <cstddef>
#include <cstdint>

#include "delegates/xnnpack/operator_kernel.h"

namespace twite::xnnpack {
namespace {

using LookupKey = xnn_weights_cache_look_up_key;

constexpr size_t kNotFound = SIZE_MAX;

}  // namespace

// The cache has a single entry, at offset zero.
WeightsProvider::WeightsProvider()
    : interface_{
          .context = this,
          .look_up = [](void* context, const LookupKey* /*key*/) -> size_t {
            return FromContext(context).packed_ != nullptr ? 0 : kNotFound;
          },
          .reserve_space = [](void* context, size_t size) -> void* {
            Memory* memory = FromContext(context).packing_buffer_;
            return memory != nullptr && memory->Reserve(size).ok() ? memory->data() : nullptr;
          },
          .look_up_or_insert = [](void* /*context*/, const LookupKey* /*key*/, void* /*weights*/,
                                  size_t /*size*/) -> size_t { return 0; },
          .is_finalized = [](void* /*context*/) { return true; },
          .offset_to_addr = [](void* context, size_t /*offset*/) -> void* {
            const WeightsProvider& provider = FromContext(context);
            return (provider.packed_ ? provider.packed_.get() : provider.packing_buffer_)->data();
          },
          .delete_cache = [](void* /*context*/) { return xnn_status_success; }} {}

absl::Status WeightsProvider::CreateOperator(
    const Node& node, const Fingerprint& key, absl::Span<const int> inputs,
    absl::FunctionRef<xnn_status(xnn_weights_cache_t cache)> create) {
  bool is_created = false;
  TWITE_ASSIGN(packed_, PackingContext(node, inputs).FindOrPack<Memory>(key, [&](Memory& memory) {
    is_created = true;
    packing_buffer_ = &memory;
    const xnn_status status = create(&interface_);
    packing_buffer_ = nullptr;
    return ToStatus(status);
  }));
  return is_created ? absl::OkStatus() : ToStatus(create(&interface_));
}

}  // namespace twite::xnnpack
