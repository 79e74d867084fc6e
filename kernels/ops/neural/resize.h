#ifndef TWITE_KERNELS_OPS_NEURAL_RESIZE_H_
#define TWITE_KERNELS_OPS_NEURAL_RESIZE_H_

#include "kernels/common/float_view.h"
#include "kernels/common/resize_axis.h"

namespace twite {

// Input 0 is [batch, height, width, channels], and input 1 holds the new height and width.
class ResizeBilinear final : public FloatComputeOperator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 2, .types = kFloatComputeTypes, .shape_inputs = {1}};

  const ResizeAxis& rows() const { return rows_; }
  const ResizeAxis& columns() const { return columns_; }

 private:
  absl::StatusOr<Shape> InferOutputShape(Node& node) override;
  void Compute(const Node& node, absl::Span<const float> input,
               absl::Span<float> output) const override;

  ResizeAxis rows_;
  ResizeAxis columns_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_NEURAL_RESIZE_H_
