#ifndef TWITE_DELEGATES_XNNPACK_BACKEND_H_
#define TWITE_DELEGATES_XNNPACK_BACKEND_H_

#include <string_view>

#include "interpreter/graph/backend.h"

namespace twite::xnnpack {

// Provides kernels that use XNNPACK's operator API. XNNPACK detects the processor itself.
class XnnpackBackend final : public Backend {
 public:
  std::string_view name() const override { return "xnnpack"; }
  void RegisterKernels(Registry& registry) const override;
};

}  // namespace twite::xnnpack

#endif  // TWITE_DELEGATES_XNNPACK_BACKEND_H_
