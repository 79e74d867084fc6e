#include "kernels/ops/fused/layer_norm.h"

#include <cstdint>

namespace twite {

absl::Status LayerNorm::Run(Node& node) {
  const int64_t length = node.input(0).dim(-1);
  const Tensor* scales = node.optional_input(1);
  const Tensor* offsets = node.optional_input(2);
  for (int64_t start = 0; start < node.output().size(); start += length) {
    const float* row = node.input(0).data<float>() + start;
    const float mean = LayerNormFormula::ComputeMean(absl::MakeSpan(row, length));
    const float row_scale = formula.ComputeScale(LayerNormFormula::SumSquares(
        absl::MakeSpan(row, length), formula.variance.is_centered ? mean : 0));
    for (int64_t i = 0; i < length; ++i) {
      float value = (formula.is_centered ? row[i] - mean : row[i]) * row_scale;
      if (scales != nullptr) value *= scales->data<float>()[i];
      if (offsets != nullptr) value += offsets->data<float>()[i];
      node.output().data<float>()[start + i] = value;
    }
  }
  return absl::OkStatus();
}

}  // namespace twite
