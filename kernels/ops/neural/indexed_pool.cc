// MediaPipe's MaxPoolingWithArgmax2D and MaxUnpooling2D. An index is the row-major position of the
// maximum within its window.
#include <algorithm>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/ops/neural/pool.h"
#include "kernels/ops/neural/register.h"
#include "twite/schema/options_generated.h"

namespace twite {
namespace {

constexpr TypeSet kWindowIndexTypes = DataType::kFloat32 | DataType::kInt32;

enum Field { kPadding, kStrideWidth, kStrideHeight, kWidth, kHeight, kActivation, kFieldCount };

absl::StatusOr<Window> MakeWindowFromFields(const Tensor& image, const Shape& fields) {
  return MakePoolWindow(image, static_cast<schema::Padding>(fields[kPadding]), fields[kHeight],
                        fields[kWidth], fields[kStrideHeight], fields[kStrideWidth]);
}

class MaxPoolWithArgmax final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.outputs = 2, .types = DataType::kFloat32, .pure = true};

  absl::Status Check(Node& node) override {
    TWITE_ASSIGN(const Shape fields, ReadWindowStruct(node.custom_options(), kFieldCount));
    TWITE_ASSIGN(window_, MakeWindowFromFields(node.input(0), fields));
    TWITE_ASSIGN(clamp_, Clamp::FromActivation(
                             static_cast<schema::ActivationFunctionType>(fields[kActivation])));
    TWITE_TRY(RequireType(node.output(1), kWindowIndexTypes, "the index output"));
    const Shape shape = {window_.batch, window_.height.output, window_.width.output,
                         node.input(0).dim(3)};
    TWITE_TRY(node.SetOutput(0, DataType::kFloat32, shape));
    TWITE_TRY(node.SetOutput(1, node.output(1).type(), shape));
    indices_ = FloatView(node, node.output(1));
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    const int64_t channel_count = node.input(0).dim(3);
    indices_.Write(node, node.output(1), [&](absl::Span<float> indices) {
      for (int64_t i = 0; i < node.output().size(); ++i) {
        float max_value = 0;
        int64_t max_tap = -1;
        window_.ForEachTap(i / channel_count, [&](int64_t tap, int64_t input_pixel) {
          const float value =
              node.input(0).data<float>()[(input_pixel * channel_count) + (i % channel_count)];
          if (max_tap >= 0 && !(value > max_value)) return;
          max_value = value;
          max_tap = tap;
        });
        node.output().data<float>()[i] = clamp_(max_value);
        // MediaPipe adds 0.1, so that truncating a float index gives the correct integer.
        indices[i] = static_cast<float>(max_tap) + 0.1F;
      }
    });
    return absl::OkStatus();
  }

 private:
  Window window_;
  Clamp clamp_;
  FloatView indices_;
};

class MaxUnpool final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .types = DataType::kFloat32, .pure = true};

  absl::Status Check(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_ASSIGN(const Shape fields, ReadWindowStruct(node.custom_options(), kFieldCount));
    TWITE_TRY(RequireRank(input, 4, "the input"));
    TWITE_TRY(RequireType(node.input(1), kWindowIndexTypes, "the index tensor"));
    TWITE_TRY(RequireShape(node.input(1), input.shape(), "the index tensor"));
    TWITE_TRY(node.SetOutput(0, DataType::kFloat32,
                             {input.dim(0), input.dim(1) * fields[kHeight],
                              input.dim(2) * fields[kWidth], input.dim(3)}));
    TWITE_ASSIGN(window_, MakeWindowFromFields(node.output(), fields));
    window_.height.output = input.dim(1);
    window_.width.output = input.dim(2);
    for (WindowAxis* axis : {&window_.height, &window_.width}) {
      axis->padding_before = 0;
      axis->padding_before = axis->padding_after() / 2;
    }
    indices_ = FloatView(node, node.input(1));
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    const int64_t channel_count = node.input(0).dim(3);
    const absl::Span<const float> indices = indices_.Read(node, node.input(1));
    const absl::Span<float> output = node.output().values<float>();
    std::fill(output.begin(), output.end(), 0.0F);
    for (int64_t i = 0; i < node.input(0).size(); ++i) {
      TWITE_REQUIRE(indices[i] >= 0 && indices[i] < static_cast<float>(window_.tap_count()),
                    "index ", indices[i], " is outside a window of ", window_.tap_count(),
                    " elements");
      window_.ForEachTap(i / channel_count, [&](int64_t tap, int64_t output_pixel) {
        if (tap != static_cast<int64_t>(indices[i])) return;
        output[(output_pixel * channel_count) + (i % channel_count)] =
            node.input(0).data<float>()[i];
      });
    }
    return absl::OkStatus();
  }

 private:
  Window window_;
  FloatView indices_;
};

}  // namespace

void RegisterIndexedPools(Registry& registry) {
  registry.AddCustom<MaxPoolWithArgmax>("MaxPoolingWithArgmax2D");
  registry.AddCustom<MaxUnpool>("MaxUnpooling2D");
}

}  // namespace twite
