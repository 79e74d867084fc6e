// QUANTIZE, DEQUANTIZE, FAKE_QUANT and BUCKETIZE.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/elementwise/expression.h"
#include "kernels/ops/elementwise/register.h"

namespace twite {
namespace {

constexpr TypeSet kScaledTypes =
    kQuantizedTypes | kSubByteTypes | DataType::kUInt16 | DataType::kInt32;
constexpr TypeSet kNarrowFloatTypes = kHalfTypes | kFloat8Types;

bool IsPerTensor(const Tensor& tensor) {
  return tensor.is_quantized() && tensor.quantization()->per_tensor();
}

// float cannot represent every int32, so this computes in double.
void RequantizeToInt32(const Tensor& input, Tensor& output) {
  const double ratio = static_cast<double>(input.scale()) / output.scale();
  for (int64_t i = 0; i < output.size(); ++i) {
    const double scaled = static_cast<double>(GetIntegerAt(input, i) - input.zero_point()) * ratio;
    SetIntegerAt(output, i, RoundAndSaturate(scaled, output.zero_point(), INT32_MIN, INT32_MAX));
  }
}

// Converts the input to the type and quantization of the output.
template <TypeSet kInputTypes, TypeSet kOutputTypes>
class Conversion final : public ElementwiseOperator {
 public:
  static constexpr OperatorSpec kSpec = {.types = kInputTypes};

 private:
  absl::StatusOr<DataType> Prepare(const Node& node) override {
    TWITE_TRY(RequireType(node.output(), kOutputTypes, "the output"));
    TWITE_TRY(RequireFloatOrQuantized(node.input(0), "the input"));
    TWITE_TRY(RequireFloatOrQuantized(node.output(), "the output"));
    return node.output().type();
  }

  absl::Status Compute(const StridedLoop& /*loop*/, Inputs inputs, Tensor& output) const override {
    if (output.type() == DataType::kFloat32) {
      DequantizeToFloat(*inputs[0], 0, 1, output.values<float>());
      return absl::OkStatus();
    }
    if (output.type() == DataType::kInt32 && IsPerTensor(*inputs[0]) && IsPerTensor(output)) {
      RequantizeToInt32(*inputs[0], output);
      return absl::OkStatus();
    }
    ConvertViaFloat(*inputs[0], {}, output, {}, output.size());
    return absl::OkStatus();
  }
};

using Quantize =
    Conversion<kScaledTypes | kHalfTypes | DataType::kFloat32, kScaledTypes | kNarrowFloatTypes>;
using Dequantize = Conversion<kScaledTypes | kNarrowFloatTypes, kHalfTypes | DataType::kFloat32>;

// Rounds to a uniform quantization grid, which is nudged so that zero is exactly representable.
struct FakeQuant {
  absl::Status Check(const Node& node) {
    const auto& options = GetBuiltinOptions<schema::FakeQuantOptions>(node);
    TWITE_REQUIRE(options.num_bits() >= 2 && options.num_bits() <= 16, "num_bits is ",
                  options.num_bits(), ", but should be from 2 to 16");
    const auto max_quantized =
        static_cast<float>((1 << options.num_bits()) - (options.narrow_range() ? 2 : 1));
    scale = (options.max() - options.min()) / max_quantized;
    TWITE_REQUIRE(std::isnormal(scale) && scale > 0, "min is ", options.min(), " and max is ",
                  options.max(),
                  ", but should be finite with min < max and give a scale that is not subnormal");
    const float zero_point = std::round(std::clamp(-options.min() / scale, 0.0F, max_quantized));
    range = {-zero_point * scale, (max_quantized - zero_point) * scale};
    return absl::OkStatus();
  }

  float operator()(float x) const {
    // This computes std::round for non-negative values without a library call.
    const float scaled = (range(x) - range.min) * (1 / scale);
    const float nearest_even = (scaled + 0x1p23F) - 0x1p23F;
    return ((scaled - nearest_even == 0.5F ? nearest_even + 1 : nearest_even) * scale) + range.min;
  }

  Clamp range;
  float scale = 1;
};

// Returns the number of boundaries that are less than or equal to the input.
struct Bucketize {
  using Output = int32_t;

  absl::Status Check(const Node& node) {
    boundaries = GetView(GetBuiltinOptions<schema::BucketizeOptions>(node).boundaries());
    for (size_t i = 1; i < boundaries.size(); ++i) {
      TWITE_REQUIRE(boundaries[i - 1] <= boundaries[i],
                    "the boundaries are not sorted: ", boundaries[i], " follows ",
                    boundaries[i - 1]);
    }
    return absl::OkStatus();
  }

  template <typename T>
  Output operator()(T x) const {
    // This is a branchless binary search. NaN is treated as greater than every boundary.
    const auto is_at_least = [&](size_t i) {
      return static_cast<size_t>(!(static_cast<double>(x) < boundaries[i]));
    };
    if (boundaries.empty()) return 0;
    size_t first = 0;
    for (size_t count = boundaries.size(); count > 1; count -= count / 2)
      first += is_at_least(first + (count / 2)) * (count / 2);
    return static_cast<Output>(first + is_at_least(first));
  }

  absl::Span<const float> boundaries;
};

}  // namespace

void RegisterQuantize(Registry& registry) {
  registry.Add<Quantize>(schema::BuiltinOperator_QUANTIZE);
  registry.Add<Dequantize>(schema::BuiltinOperator_DEQUANTIZE);
  AddUnary<TypeSet(DataType::kFloat32)>(registry, schema::BuiltinOperator_FAKE_QUANT, FakeQuant());
  AddUnary<kNumberTypes>(registry, schema::BuiltinOperator_BUCKETIZE, Bucketize());
}

}  // namespace twite
