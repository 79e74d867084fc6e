#include "kernels/ops/recurrent/lstm_precision.h"

#include <cstddef>
#include <cstdint>

#include "kernels/common/float_view.h"
#include "kernels/ops/recurrent/operands.h"

namespace twite {
namespace {

// Without layer normalization, a gate's sum is in Q3.12 format.
constexpr float kGateSumScale = 0x1p-12F;
// The product of two activations is in Q0.15 format.
constexpr float kActivationScale = 0x1p-15F;

// An LSTM with 16-bit products has an intermediate tensor for each gate's sum, and then one for the
// hidden values.
constexpr size_t kInt16IntermediateCount = 5;
// An LSTM with 8-bit products has three intermediate tensors for each gate: its sum, its input
// product and its recurrent product.
constexpr size_t kInt8IntermediateCount = 12;

FakeQuantizer MakeInt16Quantizer(float scale) { return {scale, INT16_MIN, INT16_MAX}; }

// Returns the identity unless `tensor` has per-tensor quantization.
FakeQuantizer MakeTensorQuantizer(const Tensor& tensor) {
  if (!kQuantizedTypes.contains(tensor.type()) || GetPerTensorScale(tensor) == 0) return {};
  const auto [min, max] = GetIntegerRange(tensor.type());
  return {tensor.scale(), static_cast<float>(min - tensor.zero_point()),
          static_cast<float>(max - tensor.zero_point())};
}

FakeQuantizer MakeIntermediateQuantizer(const Node& node, size_t index) {
  const Tensor* tensor = index < node.intermediates.size() ? node.intermediates[index] : nullptr;
  return tensor == nullptr ? FakeQuantizer() : MakeTensorQuantizer(*tensor);
}

// Returns a quantizer with the scale of `quantizer`, whose range is wide enough not to saturate a
// term that a later addition could bring back into range.
FakeQuantizer WidenRange(const FakeQuantizer& quantizer) {
  constexpr float kMaxValue = 0x1p20F;
  return quantizer.is_identity() ? quantizer
                                 : FakeQuantizer(quantizer.scale(), -kMaxValue, kMaxValue);
}

}  // namespace

absl::StatusOr<LstmPrecision> ReadLstmPrecision(const Node& node, const Tensor& cell_state,
                                                bool has_layer_norm, bool has_projection) {
  LstmPrecision precision;
  if (!node.input(0).is_quantized()) return precision;
  const size_t count = node.intermediates.size();
  TWITE_REQUIRE(count == 0 || count == kInt16IntermediateCount || count == kInt8IntermediateCount,
                "the node has ", count, " intermediate tensors, but an integer LSTM requires 0, ",
                kInt16IntermediateCount, " or ", kInt8IntermediateCount);
  const bool has_int8_products = count == kInt8IntermediateCount;
  for (size_t i = 0; i < precision.gates.size(); ++i) {
    if (has_int8_products) {
      precision.gates[i] = {.input_product = MakeIntermediateQuantizer(node, (3 * i) + 1),
                            .recurrent_product = MakeIntermediateQuantizer(node, (3 * i) + 2),
                            .sum = MakeIntermediateQuantizer(node, 3 * i)};
    } else {
      const FakeQuantizer sum =
          has_layer_norm ? MakeIntermediateQuantizer(node, i) : MakeInt16Quantizer(kGateSumScale);
      precision.gates[i] = {.input_product = sum, .recurrent_product = WidenRange(sum), .sum = sum};
    }
  }
  precision.cell_state = MakeTensorQuantizer(cell_state);
  if (has_projection) {
    precision.hidden = has_int8_products
                           ? MakeInt16Quantizer(kActivationScale)
                           : MakeIntermediateQuantizer(node, kInt16IntermediateCount - 1);
  }
  return precision;
}

}  // namespace twite
