#include "kernels/cpu/elementwise/quantized_lowering.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "interpreter/graph/graph.h"
#include "kernels/common/eight_bit_types.h"
#include "kernels/common/packing.h"
#include "kernels/ops/elementwise/elementwise_operator.h"

namespace twite::cpu {
namespace {

using enum schema::BuiltinOperator;

// Returns a tensor that views `table` with the type and quantization of `prototype`.
Tensor MakeTableView(const Tensor& prototype, const ElementwiseProgram::Table& table) {
  Tensor tensor(prototype.type(), prototype.quantization());
  tensor.SetShape({std::ssize(table)}).IgnoreError();
  tensor.SetExternalData(table.data());
  return tensor;
}

}  // namespace

bool IsQuantized8Bit(const Node& node) {
  const auto is_quantized_8bit = [](const Tensor* tensor) {
    return k8BitTypes.contains(tensor->type()) && tensor->is_quantized() &&
           tensor->quantization()->per_tensor();
  };
  return is_quantized_8bit(&node.output()) &&
         std::all_of(node.inputs.begin(), node.inputs.end(), is_quantized_8bit);
}

int FindLookupSource(ElementwiseProgramBuilder& builder, const Node& node) {
  int source = -1;
  for (const Tensor* input : node.inputs) {
    if (IsScalarConstant(*input)) continue;
    const int input_source = builder.GetLookupTable(builder.GetValue(*input)).source;
    if (source >= 0 && input_source != source) return -1;
    source = input_source;
  }
  return source;
}

absl::Status BuildLookupTable(ElementwiseProgramBuilder& builder, const Node& node,
                              ElementwiseProgram::Table& table) {
  std::array<Tensor, 2> views;
  std::array<const Tensor*, 2> operands = {};
  for (int i = 0; i < node.num_inputs(); ++i) {
    Tensor& input = *node.inputs[i];
    operands[i] = &views[i];
    if (IsScalarConstant(input)) {
      TWITE_TRY(node.graph().constants().Load(input));
      views[i] = Tensor(input.type(), input.quantization());
      views[i].SetExternalData(input.data());
    } else {
      views[i] = MakeTableView(input, *builder.GetLookupTable(builder.GetValue(input)).entries);
    }
  }
  Tensor results = MakeTableView(node.output(), table);
  return node.op<ElementwiseOperator>().Evaluate({operands.data(), node.inputs.size()}, results);
}

std::optional<ElementwiseParams> ComputeAddMulParams(const Node& node) {
  const Tensor& x = node.input(0);
  const Tensor& y = *node.inputs.back();
  const Tensor& output = node.output();
  const bool is_mul = node.code() == BuiltinOperator_MUL;
  if ((!is_mul && node.code() != BuiltinOperator_ADD && node.code() != BuiltinOperator_SUB) ||
      x.type() != output.type() || y.type() != output.type()) {
    return std::nullopt;
  }
  const double x_scale = static_cast<double>(x.scale()) / output.scale();
  const double y_scale = static_cast<double>(y.scale()) / output.scale();
  const double xy_factor = is_mul ? x_scale * y.scale() : 0;
  const double x_factor = is_mul ? -xy_factor * y.zero_point() : x_scale;
  const double y_factor = is_mul                               ? -xy_factor * x.zero_point()
                          : node.code() == BuiltinOperator_SUB ? -y_scale
                                                               : y_scale;
  const double constant = -(x_factor * x.zero_point()) - (is_mul ? 0 : y_factor * y.zero_point());
  // With larger factors, the float32 rounding error of the terms would change the result.
  constexpr double kMaxFactor = 256;
  if (std::max({xy_factor * 256, std::abs(x_factor), std::abs(y_factor)}) > kMaxFactor) {
    return std::nullopt;
  }
  const auto [min, max] = node.op<ElementwiseOperator>().clamp().GetQuantizedRange(output);
  const int32_t zero_point = output.zero_point();
  return MakeElementwiseParams(x_factor, y_factor, xy_factor, constant, min - zero_point,
                               max - zero_point, zero_point);
}

absl::StatusOr<int> EmitFixedPointSigmoid(ElementwiseProgramBuilder& builder, const Node& node,
                                          const FixedPointSigmoid& sigmoid) {
  static_assert(kSigmoidFractionBits == FixedPointSigmoid::kFractionBits);
  static_assert(kSigmoidArgumentLimit == FixedPointSigmoid::kLastKnot);
  // The micro-kernel multiplies an int16 input by the multiplier in 32 bits.
  TWITE_REJECT_UNLESS(sigmoid.multiplier <= INT16_MAX, "the input scale requires multiplier ",
                      sigmoid.multiplier, "; the SIMD kernel supports at most ",
                      int64_t{INT16_MAX});
  ElementwiseParams params = MakeElementwiseParams(sigmoid.multiplier, sigmoid.shift);
  params.table = reinterpret_cast<const uint8_t*>(sigmoid.knots);
  return builder.EmitUnary(node.code() == BuiltinOperator_TANH ? ElementwiseOpcode::kFixedTanh
                                                               : ElementwiseOpcode::kFixedLogistic,
                           DataType::kInt16, DataType::kInt16, builder.GetValue(node.input(0)),
                           params);
}

}  // namespace twite::cpu
