#include "kernels/ops/recurrent/operands.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"

namespace twite {
namespace {

std::string FormatInputName(int input_index, std::string_view description) {
  return absl::StrCat("input ", input_index, " (", description, ")");
}

absl::Status RequireNumericInput(const Node& node, int input_index, std::string_view description) {
  TWITE_REQUIRE(HasInput(node, input_index), FormatInputName(input_index, description),
                " is missing");
  return RequireFloatOrQuantized(node.input(input_index),
                                 FormatInputName(input_index, description));
}

}  // namespace

absl::Status RequireOperand(const Node& node, int input_index, int rank,
                            std::string_view description) {
  TWITE_TRY(RequireNumericInput(node, input_index, description));
  return RequireRank(node.input(input_index), rank, FormatInputName(input_index, description));
}

absl::Status RequireWeights(const Node& node, int input_index, const Shape& shape,
                            std::string_view description) {
  TWITE_TRY(RequireNumericInput(node, input_index, description));
  return RequireShape(node.input(input_index), shape, FormatInputName(input_index, description));
}

absl::Status RequireState(const Node& node, int input_index, int64_t batch_size, int64_t state_size,
                          std::string_view description) {
  TWITE_TRY(RequireNumericInput(node, input_index, description));
  const Shape shape = {batch_size, state_size};
  TWITE_REQUIRE(node.input(input_index).size() == shape.NumElements(),
                FormatInputName(input_index, description), " has shape ",
                node.input(input_index).shape(), ", but should have ", shape);
  return absl::OkStatus();
}

void LoadWeights(const Node& node, int input_index, int64_t start, absl::Span<float> values) {
  const Tensor& weights = node.input(input_index);
  if (node.input(0).is_quantized()) {
    DequantizeToFloat(weights, start, 1, values);
  } else {
    DequantizeWeightsToFloat(weights, start, values);
  }
}

float GetPerTensorScale(const Tensor& tensor) {
  return tensor.is_quantized() && tensor.quantization()->per_tensor() ? tensor.scale() : 0;
}

absl::Status Bias::Check(const Node& node, int input_index, int64_t size, float product_scale,
                         std::string_view description) {
  input_index_ = input_index;
  if (!HasInput(node, input_index)) return absl::OkStatus();
  scale_ = kIndexTypes.contains(node.input(input_index).type()) ? product_scale : 0;
  if (scale_ == 0) TWITE_TRY(RequireNumericInput(node, input_index, description));
  return RequireShape(node.input(input_index), {size}, FormatInputName(input_index, description));
}

void Bias::Load(const Node& node, absl::Span<float> values) const {
  const Tensor* bias = node.optional_input(input_index_);
  if (bias == nullptr || values.empty()) {
    std::fill(values.begin(), values.end(), 0.0F);
    return;
  }
  const int64_t size = bias->size();
  if (scale_ == 0) {
    DequantizeToFloat(*bias, 0, 1, values.first(size));
  } else if (bias->type() == DataType::kInt32) {
    std::transform(bias->data<int32_t>(), bias->data<int32_t>() + size, values.begin(),
                   [scale = scale_](int32_t value) { return static_cast<float>(value) * scale; });
  } else {
    for (int64_t i = 0; i < size; ++i)
      values[i] = static_cast<float>(GetIntegerAt(*bias, i)) * scale_;
  }
  for (int64_t start = size; start < std::ssize(values); start += size) {
    std::copy_n(values.begin(), size, values.begin() + start);
  }
}

}  // namespace twite
