#include <algorithm>
#include <complex>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/signal/fft.h"
#include "kernels/ops/signal/register.h"

namespace twite {
namespace {

// Transforms the last two axes of input 0, after truncating or zero-padding them to the two lengths
// in input 1.
class Rfft2d final : public FftOperator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 2, .types = kFloatComputeTypes, .shape_inputs = {1}};

  void ReserveBuffers(Node& node) override { input_ = FloatView(node, node.input(0)); }

  void RunWithFft(Node& node, const Fft& fft) const override {
    const Tensor& input = node.input(0);
    Tensor& output = node.output();
    const float* image = input_.Read(node, input).data();
    auto* spectrum = output.data<std::complex<float>>();
    const int64_t height = output.dim(-2);
    const int64_t bin_count = output.dim(-1);
    const int64_t image_count = output.size() / (height * bin_count);
    if (height == 1 && input.dim(-2) == 1) {
      // A batch of 1-D transforms, as in a spectrogram, is one call so that it can be vectorized.
      fft.TransformRows(node, image, image_count, input.dim(-1), spectrum);
      return;
    }
    const int64_t row_count = std::min(height, input.dim(-2));
    for (int64_t i = 0; i < image_count; ++i) {
      fft.TransformRows(node, image, row_count, input.dim(-1), spectrum);
      std::fill(spectrum + (row_count * bin_count), spectrum + (height * bin_count), 0.0F);
      fft.TransformColumns(node, spectrum, bin_count);
      image += input.dim(-2) * input.dim(-1);
      spectrum += height * bin_count;
    }
  }

 private:
  absl::StatusOr<FftConfig> Configure(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireFloatOrQuantized(input, "the input"));
    TWITE_TRY(RequireMinRank(input, 2, "the input"));
    TWITE_TRY(RequireShape(node.input(1), {2}, "fft_length"));
    TWITE_ASSIGN(const Shape lengths, ReadIntegers(node.input(1), "fft_length"));
    const FftAxis rows = {.length = lengths[1],
                          .signal_count = lengths[0] == 1
                                              ? input.shape().Product(0, input.rank() - 1)
                                              : input.dim(-2)};
    const FftAxis columns = {.length = lengths[0], .signal_count = rows.bin_count()};
    TWITE_TRY(columns.CheckLength("fft_length[0]"));
    TWITE_TRY(rows.CheckLength("fft_length[1]"));
    Shape shape = input.shape().Slice(0, input.rank() - 2);
    shape.Append({columns.length, rows.bin_count()});
    TWITE_TRY(node.SetOutput(0, DataType::kComplex64, shape));
    return FftConfig{rows, columns};
  }

  FloatView input_;
};

}  // namespace

void RegisterRfft2d(Registry& registry) { registry.Add<Rfft2d>(schema::BuiltinOperator_RFFT2D); }

}  // namespace twite
