#include "kernels/ops/elementwise/expression.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/common/arithmetic.h"

namespace twite {

absl::StatusOr<DataType> ExpressionOperator::Prepare(const Node& node) {
  const Tensor& a = node.input(0);
  const Tensor& b = *node.inputs.back();
  computes_in_float_ = node.entry().spec.types.contains(DataType::kFloat32) &&
                       (IsComputedInFloat(&a) || IsComputedInFloat(&b));
  // Quantized operands may differ in width, such as the int16 input and int8 alpha of PRELU.
  TWITE_REQUIRE(
      a.type() == b.type() || (computes_in_float_ && a.is_quantized() && b.is_quantized()),
      "the inputs have different types: ", a.type(), " and ", b.type());
  TWITE_ASSIGN(binding_, Bind(node, computes_in_float_ ? DataType::kFloat32 : a.type()));
  const bool has_float_result = computes_in_float_ && binding_.result_type == DataType::kFloat32;
  return has_float_result ? GetFloatComputeOutputType(a, node.output()) : binding_.result_type;
}

absl::Status ExpressionOperator::Compute(const StridedLoop& loop, Inputs inputs,
                                         Tensor& output) const {
  const Tensor& a = *inputs.front();
  const Tensor& b = *inputs.back();
  absl::Status status;
  loop.ForEachRow([&](const StridedLoop::Offsets& offsets) {
    if (!status.ok()) return;
    if (computes_in_float_) {
      status = ComputeRowInFloat(loop, offsets, inputs, output);
      return;
    }
    status =
        binding_.compute(*this, {.inputs = {a.data() + (offsets[1] * a.element_size()),
                                            b.data() + (offsets[2] * b.element_size())},
                                 .strides = {loop.row_strides()[1], loop.row_strides()[2]},
                                 .output = output.data() + (offsets[0] * output.element_size()),
                                 .length = loop.row_length()});
  });
  return status;
}

absl::Status ExpressionOperator::ComputeRowInFloat(const StridedLoop& loop,
                                                   const StridedLoop::Offsets& offsets,
                                                   Inputs inputs, Tensor& output) const {
  constexpr int64_t kTileLength = 256;
  std::array<std::array<float, kTileLength>, 2> operands;
  std::array<float, kTileLength> results;
  const bool has_float_result = binding_.result_type == DataType::kFloat32;
  for (int64_t start = 0; start < loop.row_length(); start += kTileLength) {
    const int64_t length = std::min(kTileLength, loop.row_length() - start);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int64_t stride = loop.row_strides()[i + 1];
      DequantizeToFloat(*inputs[i], offsets[i + 1] + (start * stride), stride,
                        absl::MakeSpan(operands[i].data(), length));
    }
    void* dst = results.data();
    if (!has_float_result) dst = output.data() + ((offsets[0] + start) * output.element_size());
    TWITE_TRY(
        binding_.compute(*this, {{operands[0].data(), operands[1].data()}, {1, 1}, dst, length}));
    if (has_float_result)
      QuantizeFromFloat(absl::MakeSpan(results.data(), length), output, offsets[0] + start);
  }
  return absl::OkStatus();
}

}  // namespace twite
