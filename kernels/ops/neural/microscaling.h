#ifndef TWITE_KERNELS_OPS_NEURAL_MICROSCALING_H_
#define TWITE_KERNELS_OPS_NEURAL_MICROSCALING_H_

#include <cstdint>

#include "absl/types/span.h"
#include "twite/tensor.h"

namespace twite {

// The arithmetic of a FULLY_CONNECTED with a `quant_spec`: the weights are int2, and the input is
// quantized to 4 bits in blocks with power-of-two scales. Models are trained with this coarse
// rounding, so Twite reproduces it exactly.
class Microscaling {
 public:
  static absl::StatusOr<Microscaling> Create(absl::Span<const uint8_t> spec, const Tensor& input,
                                             const Tensor& weights);

  // Adds the products of `row_count` rows of `input` and `weights` to `sums`, which is [row_count,
  // output channels].
  void Accumulate(const float* input, int64_t row_count, const Tensor& weights, float* sums) const;

 private:
  // This is 0.5 if the four quantized weight values are centered on zero, and 0 otherwise.
  float weight_offset_ = 0;
  // The scale of a block maps its largest magnitude to at most this value, before clamping.
  float max_scaled_value_ = 0;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_NEURAL_MICROSCALING_H_
