#ifndef TWITE_KERNELS_OPS_NEURAL_POOL_H_
#define TWITE_KERNELS_OPS_NEURAL_POOL_H_

#include "kernels/common/clamp.h"
#include "kernels/common/float_view.h"
#include "kernels/common/window.h"

namespace twite {

// MAX_POOL_2D, AVERAGE_POOL_2D and L2_POOL_2D. Padding is excluded from each window.
class Pool final : public FloatComputeOperator {
 public:
  static constexpr OperatorSpec kSpec = {.types = kFloatComputeTypes};

  const Window& window() const { return window_; }
  const Clamp& clamp() const { return clamp_; }

 private:
  absl::StatusOr<Shape> InferOutputShape(Node& node) override;
  void Compute(const Node& node, absl::Span<const float> input,
               absl::Span<float> output) const override;

  Window window_;
  Clamp clamp_;
};

// Returns the pooling window of size `height` by `width` over `input`, which is [batch, height,
// width, channels].
absl::StatusOr<Window> MakePoolWindow(const Tensor& input, schema::Padding padding, int64_t height,
                                      int64_t width, int64_t stride_height, int64_t stride_width);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_NEURAL_POOL_H_
