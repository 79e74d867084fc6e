#include "kernels/ops/neural/convolution_checks.h"

#include "kernels/common/packing.h"
#include "kernels/common/quantization.h"

namespace twite {

bool HasPerChannelInt8Weights(const Convolution& convolution) {
  const Tensor& weights = convolution.operands().weights();
  const bool is_channel_first = convolution.geometry().input_stride == 1;
  return IsSymmetricPerChannelInt8(weights, is_channel_first ? 0 : weights.rank() - 1);
}

absl::Status CheckPackable(const Node& node) {
  const auto& convolution = node.op<Convolution>();
  for (const int index : {Convolution::kWeightsInput, convolution.bias_input(),
                          convolution.fusion.prelu_alpha_input}) {
    const Tensor* operand = index < 0 ? nullptr : node.optional_input(index);
    TWITE_REJECT_UNLESS(operand == nullptr || operand->is_constant(), "input ", index, " (",
                        *operand,
                        ") is computed at run time; packed weights and biases must be constant");
  }
  TWITE_REJECT_UNLESS(convolution.has_standard_weights(),
                      "weights_format is shuffled or microscaled; only DEFAULT can be packed");
  const Tensor& input = convolution.operands().input();
  const Tensor& weights = convolution.operands().weights();
  TWITE_REJECT_UNLESS(input.size() > 0 && weights.size() > 0, "the input is ", input,
                      " and the weights are ", weights, "; both must have elements");
  return absl::OkStatus();
}

}  // namespace twite
