// NumericVerify, which the quantization debugger inserts, subtracts a float reference from a
// dequantized tensor.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/elementwise/register.h"
#include "twite/custom_options.h"

namespace twite {
namespace {

class NumericVerify final : public Operator {
 public:
  // The operator is not pure, because a mismatch must fail the run even if no node reads the
  // output.
  static constexpr OperatorSpec kSpec = {.inputs = 2, .types = kQuantizedTypes | kHalfTypes};

  absl::Status Check(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireFloatOrQuantized(input, "the input"));
    TWITE_TRY(RequireType(node.input(1), DataType::kFloat32, "the reference"));
    TWITE_TRY(RequireSize(node.input(1), input.size(), "the reference"));
    TWITE_ASSIGN(const CustomOptions options, CustomOptions::Of(node));
    TWITE_ASSIGN(const float tolerance, options.Real("tolerance", 0));
    TWITE_ASSIGN(const bool fails_on_mismatch, options.Flag("log_if_failed"));
    // `tolerance` is in quantization steps. As in LiteRT, a value below kMinTolerance disables the
    // check.
    constexpr float kMinTolerance = 0.1F;
    if (fails_on_mismatch && tolerance >= kMinTolerance) {
      max_difference_ =
          input.is_quantized() ? tolerance * std::ranges::max(input.quantization()->scales) : 0;
    }
    return node.SetOutput(0, DataType::kFloat32, input.shape());
  }

  absl::Status Run(Node& node) override {
    const absl::Span<float> output = node.output().values<float>();
    DequantizeToFloat(node.input(0), 0, 1, output);
    for (size_t i = 0; i < output.size(); ++i) {
      const float dequantized = output[i];
      const float reference = node.input(1).data<float>()[i];
      output[i] = dequantized - reference;
      if (max_difference_.has_value() && std::abs(output[i]) > *max_difference_) {
        return Invalid("element ", i, " is ", dequantized, ", which differs from the reference ",
                       reference, " by more than ", *max_difference_);
      }
    }
    return absl::OkStatus();
  }

 private:
  std::optional<float> max_difference_;
};

}  // namespace

void RegisterNumericVerify(Registry& registry) {
  registry.AddCustom<NumericVerify>("NumericVerify");
}

}  // namespace twite
