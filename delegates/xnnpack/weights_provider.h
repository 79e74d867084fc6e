#ifndef TWITE_DELEGATES_XNNPACK_WEIGHTS_PROVIDER_H_
#define TWITE_DELEGATES_XNNPACK_WEIGHTS_PROVIDER_H_

#include <xnnpack.h>

#include <memory>

#include "kernels/common/packing.h"

namespace twite::xnnpack {

// Stores the packed weights of one operator in the model's WeightCache, by implementing XNNPACK's
// weights cache interface. It must outlive the operator.
class WeightsProvider {
 public:
  WeightsProvider();
  WeightsProvider(const WeightsProvider&) = delete;
  WeightsProvider& operator=(const WeightsProvider&) = delete;
  ~WeightsProvider() = default;

  // Calls `create`, which creates an operator that looks up its weights in `cache` before it packs
  // them. If the weights for `key` are already packed, the constant `inputs` are not loaded.
  absl::Status CreateOperator(const Node& node, const Fingerprint& key,
                              absl::Span<const int> inputs,
                              absl::FunctionRef<xnn_status(xnn_weights_cache_t cache)> create);

 private:
  static WeightsProvider& FromContext(void* context) {
    return *static_cast<WeightsProvider*>(context);
  }

  xnn_weights_cache_provider interface_;
  Memory* packing_buffer_ = nullptr;
  std::shared_ptr<const Memory> packed_;
};

}  // namespace twite::xnnpack

#endif  // TWITE_DELEGATES_XNNPACK_WEIGHTS_PROVIDER_H_
