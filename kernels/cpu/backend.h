#ifndef TWITE_KERNELS_CPU_BACKEND_H_
#define TWITE_KERNELS_CPU_BACKEND_H_

#include <array>
#include <string_view>

#include "interpreter/graph/backend.h"
#include "interpreter/platform/cpu_info.h"
#include "kernels/microkernels/gemm/gemm_config.h"

namespace twite::cpu {

// Twite's own optimized kernels, configured for one processor.
class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const CpuInfo& cpu);

  std::string_view name() const override { return "simd"; }
  void RegisterKernels(Registry& registry) const override;
  bool SupportsFusion(const Node& node, FusionKind fusion) const override;

  const CpuInfo& cpu() const { return cpu_; }
  const GemmConfig& GetGemmConfig(GemmType type) const {
    return *gemm_configs_[static_cast<int>(type)];
  }
  // Whether the micro-kernel of `type` is at least as fast as XNNPACK's on this processor.
  bool IsPreferred(GemmType type) const {
    return !GetGemmConfig(type).superseded_on.Intersects(cpu_.instruction_sets);
  }

 private:
  CpuInfo cpu_;
  std::array<const GemmConfig*, kGemmTypeCount> gemm_configs_ = {};
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_BACKEND_H_
