#include "kernels/cpu/recurrent/int16_quantization.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/microkernels/elementwise/elementwise.h"
#include "kernels/microkernels/gemm/dynamic_quantization.h"

namespace twite::cpu {

bool QuantizeRowsToInt16(const float* rows, int64_t depth, int16_t* quantized,
                         absl::Span<float> row_scales) {
  const ElementwiseMicrokernel quantize =
      FindElementwiseMicrokernel(ElementwiseOpcode::kFromFloat, DataType::kInt16);
  const auto max_value = static_cast<float>(std::min<int64_t>(INT16_MAX, INT32_MAX / 128 / depth));
  for (float& scale : row_scales) {
    scale = GetMaxAbsValue(rows, depth) / max_value;
    if (!std::isfinite(scale)) return false;
    RunUnaryMicrokernel(quantize, {{scale, 0, -max_value, max_value}}, rows, quantized, depth);
    rows += depth;
    quantized += depth;
  }
  return true;
}

}  // namespace twite::cpu
