// Operators that normalize each row, which is a vector along the last axis.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/clamp.h"
#include "kernels/common/float_view.h"
#include "kernels/common/options.h"
#include "kernels/ops/neural/register.h"

namespace twite {
namespace {

using Row = absl::Span<const float>;

class RowOperator : public FloatComputeOperator {
 public:
  static constexpr OperatorSpec kSpec = {.types = kFloatComputeTypes};

 protected:
  virtual absl::Status CheckOptions(const Node& /*node*/) { return absl::OkStatus(); }
  virtual void ComputeRow(Row input, float* output) const = 0;

 private:
  absl::StatusOr<Shape> InferOutputShape(Node& node) final {
    TWITE_TRY(CheckOptions(node));
    return node.input(0).shape();
  }

  void Compute(const Node& node, Row input, absl::Span<float> output) const final {
    const size_t row_size = node.input(0).rank() == 0 ? 1 : node.input(0).dim(-1);
    for (size_t start = 0; start < input.size(); start += row_size) {
      ComputeRow(input.subspan(start, row_size), &output[start]);
    }
  }
};

// Writes beta * (x - offset) to `output` for each x in `input`, where the offset makes the largest
// result zero. Returns the sum of the results' exponentials.
double ComputeShiftedLogits(Row input, float beta, float* output) {
  const float offset = beta < 0 ? *std::min_element(input.begin(), input.end())
                                : *std::max_element(input.begin(), input.end());
  double sum = 0;
  for (size_t i = 0; i < input.size(); ++i) {
    output[i] = (input[i] - offset) * beta;
    sum += std::exp(output[i]);
  }
  return sum;
}

class Softmax final : public RowOperator {
  absl::Status CheckOptions(const Node& node) override {
    beta_ = GetBuiltinOptions<schema::SoftmaxOptions>(node).beta();
    return absl::OkStatus();
  }

  void ComputeRow(Row input, float* output) const override {
    const auto sum = static_cast<float>(ComputeShiftedLogits(input, beta_, output));
    for (size_t i = 0; i < input.size(); ++i) output[i] = std::exp(output[i]) / sum;
  }

  float beta_ = 1;
};

class LogSoftmax final : public RowOperator {
  void ComputeRow(Row input, float* output) const override {
    const auto log_sum = static_cast<float>(std::log(ComputeShiftedLogits(input, 1, output)));
    for (size_t i = 0; i < input.size(); ++i) output[i] -= log_sum;
  }
};

double ComputeSumOfSquares(Row values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return sum;
}

class L2Normalization final : public RowOperator {
  absl::Status CheckOptions(const Node& node) override {
    const auto& options = GetBuiltinOptions<schema::L2NormOptions>(node);
    TWITE_ASSIGN(clamp_, Clamp::FromActivation(options.fused_activation_function()));
    return absl::OkStatus();
  }

  void ComputeRow(Row input, float* output) const override {
    constexpr double kMinNorm = 1e-6;
    const double norm = std::max(std::sqrt(ComputeSumOfSquares(input)), kMinNorm);
    for (size_t i = 0; i < input.size(); ++i)
      output[i] = clamp_(static_cast<float>(input[i] / norm));
  }

  Clamp clamp_;
};

class LocalResponseNormalization final : public RowOperator {
  absl::Status CheckOptions(const Node& node) override {
    options_ = &GetBuiltinOptions<schema::LocalResponseNormalizationOptions>(node);
    TWITE_REQUIRE(options_->radius() >= 0, "radius is ", options_->radius(),
                  ", but should be 0 or more");
    return RequireRank(node.input(0), 4, "the input");
  }

  void ComputeRow(Row input, float* output) const override {
    const auto radius = static_cast<size_t>(options_->radius());
    for (size_t i = 0; i < input.size(); ++i) {
      const size_t first = i - std::min(i, radius);
      const double sum_of_squares =
          ComputeSumOfSquares(input.subspan(first, i - first + radius + 1));
      const double base = options_->bias() + (options_->alpha() * sum_of_squares);
      output[i] = static_cast<float>(input[i] * std::pow(base, -options_->beta()));
    }
  }

  const schema::LocalResponseNormalizationOptions* options_ = nullptr;
};

}  // namespace

void RegisterNormalizations(Registry& registry) {
  registry.Add<L2Normalization>(schema::BuiltinOperator_L2_NORMALIZATION);
  registry.Add<LocalResponseNormalization>(schema::BuiltinOperator_LOCAL_RESPONSE_NORMALIZATION);
  registry.Add<LogSoftmax>(schema::BuiltinOperator_LOG_SOFTMAX);
  registry.Add<Softmax>(schema::BuiltinOperator_SOFTMAX);
}

}  // namespace twite
