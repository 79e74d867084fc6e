#include "kernels/ops/neural/resize.h"

#include <cstdint>
#include <cstring>

#include "kernels/common/checks.h"
#include "kernels/ops/indexing/gather.h"
#include "kernels/ops/neural/register.h"

#include "kernels/common/options.h"

namespace twite {
namespace {

template <typename Options>
absl::StatusOr<Shape> ResolveResize(const Node& node, ResizeAxis& rows, ResizeAxis& columns) {
  const auto& options = GetBuiltinOptions<Options>(node);
  const Tensor& input = node.input(0);
  TWITE_TRY(RequireRank(input, 4, "the input"));
  TWITE_TRY(RequireSize(node.input(1), 2, "the size"));
  TWITE_ASSIGN(const Shape size, ReadIntegers(node.input(1), "the size"));
  TWITE_REQUIRE(size[0] > 0 && size[1] > 0, "the size is ", size, ", but should be positive");
  TWITE_REQUIRE(input.dim(1) > 0 && input.dim(2) > 0, "the input has shape ", input.shape(),
                ", but an empty image cannot be resized");
  rows = {input.dim(1), size[0], options.align_corners(), options.half_pixel_centers()};
  columns = {input.dim(2), size[1], options.align_corners(), options.half_pixel_centers()};
  return Shape{input.dim(0), size[0], size[1], input.dim(3)};
}

class ResizeNearestNeighbor final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .shape_inputs = {1}};

  absl::Status Check(Node& node) override {
    TWITE_ASSIGN(const Shape shape,
                 ResolveResize<schema::ResizeNearestNeighborOptions>(node, rows_, columns_));
    TWITE_TRY(node.SetOutput(0, node.input(0).type(), shape));
    source_columns_ = node.Reserve<int64_t>(shape[2]);
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    const Tensor& input = node.input(0);
    Tensor& output = node.output();
    const size_t pixel_size = input.dim(3) * input.element_size();
    const size_t row_size = output.dim(2) * pixel_size;
    const absl::Span<int64_t> source_columns = node.scratch(source_columns_);
    for (int64_t x = 0; x < output.dim(2); ++x) source_columns[x] = columns_.GetNearestIndex(x);
    int64_t previous_source = -1;
    for (int64_t row = 0; row < output.dim(0) * output.dim(1); ++row) {
      const int64_t source =
          (row / output.dim(1) * input.dim(1)) + rows_.GetNearestIndex(row % output.dim(1));
      std::byte* output_row = output.data() + (row * row_size);
      if (source == previous_source) {
        std::memcpy(output_row, output_row - row_size, row_size);
      } else {
        GatherSlices({.axis = input.dim(2), .count = output.dim(2)}, pixel_size,
                     input.data() + (source * input.dim(2) * pixel_size), source_columns.data(),
                     output_row);
      }
      previous_source = source;
    }
    return absl::OkStatus();
  }

 private:
  ResizeAxis rows_;
  ResizeAxis columns_;
  Scratch<int64_t> source_columns_;
};

}  // namespace

absl::StatusOr<Shape> ResizeBilinear::InferOutputShape(Node& node) {
  const auto& options = GetBuiltinOptions<schema::ResizeBilinearOptions>(node);
  TWITE_REQUIRE(!options.align_corners() || !options.half_pixel_centers(),
                "align_corners and half_pixel_centers are both set, but at most one may be");
  return ResolveResize<schema::ResizeBilinearOptions>(node, rows_, columns_);
}

void ResizeBilinear::Compute(const Node& node, absl::Span<const float> input,
                             absl::Span<float> output) const {
  const Shape& input_shape = node.input(0).shape();
  const Shape& output_shape = node.output().shape();
  const auto interpolate = [](float low, float high, float weight) {
    return ((1 - weight) * low) + (weight * high);
  };
  float* result = output.data();
  for (int64_t row = 0; row < output_shape[0] * output_shape[1]; ++row) {
    const ResizeAxis::Interpolation y = rows_.GetInterpolation(row % output_shape[1]);
    const int64_t first_row = row / output_shape[1] * input_shape[1];
    const float* top = &input[(first_row + y.low) * input_shape[2] * input_shape[3]];
    const float* bottom = &input[(first_row + y.high) * input_shape[2] * input_shape[3]];
    for (int64_t column = 0; column < output_shape[2]; ++column) {
      const ResizeAxis::Interpolation x = columns_.GetInterpolation(column);
      for (int64_t c = 0; c < output_shape[3]; ++c) {
        const int64_t left = (x.low * output_shape[3]) + c;
        const int64_t right = (x.high * output_shape[3]) + c;
        *result++ = interpolate(interpolate(top[left], top[right], x.weight),
                                interpolate(bottom[left], bottom[right], x.weight), y.weight);
      }
    }
  }
}

void RegisterResizes(Registry& registry) {
  registry.Add<ResizeBilinear>(schema::BuiltinOperator_RESIZE_BILINEAR);
  registry.Add<ResizeNearestNeighbor>(schema::BuiltinOperator_RESIZE_NEAREST_NEIGHBOR);
}

}  // namespace twite
