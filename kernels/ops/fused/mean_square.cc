#include "kernels/ops/fused/mean_square.h"

#include <cstdint>
#include <optional>

namespace twite {

std::optional<ReductionSizes> ReductionSizes::FromNode(const Node& reduction) {
  const Tensor& input = reduction.input(0);
  ReductionSizes sizes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t length = input.dim(axis);
    if (length == 1) continue;
    if (!reduction.op<Reduce>().is_reduced_axis(axis)) {
      (sizes.reduced == 1 ? sizes.outer : sizes.inner) *= length;
    } else if (sizes.inner == 1) {
      sizes.reduced *= length;
    } else {
      return std::nullopt;
    }
  }
  return sizes;
}

absl::Status MeanSquare::Run(Node& node) {
  const Tensor* centers = node.optional_input(1);
  for (int64_t i = 0; i < node.output().size(); ++i) {
    const float center = centers == nullptr ? 0 : centers->data<float>()[i];
    const float* values = node.input(0).data<float>() +
                          (i / sizes.inner * sizes.reduced * sizes.inner) + (i % sizes.inner);
    double sum = 0;
    for (int64_t k = 0; k < sizes.reduced; ++k) {
      const float deviation = values[k * sizes.inner] - center;
      sum += deviation * deviation;
    }
    node.output().data<float>()[i] = static_cast<float>(sum / static_cast<double>(divisor));
  }
  return absl::OkStatus();
}

}  // namespace twite
