// The XNNPACK kernels for MAX_POOL_2D and RESIZE_BILINEAR.
#include <xnnpack.h>

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "delegates/xnnpack/kernels.h"
#include "delegates/xnnpack/operator_kernel.h"
#include "kernels/common/options.h"
#include "kernels/ops/neural/pool.h"

namespace twite::xnnpack {
namespace {

absl::Status CheckSameQuantization(const Node& node) {
  const Tensor& input = node.input(0);
  const Tensor& output = node.output();
  TWITE_REJECT_UNLESS(HasSameTypeAndQuantization(input, output), "output is ", output.type(),
                      " with scale ", output.scale(), " and zero point ", output.zero_point(),
                      "; it must match the input, which is ", input.type(), " with scale ",
                      input.scale(), " and zero point ", input.zero_point());
  return absl::OkStatus();
}

absl::Status CheckPoolAxis(const WindowAxis& axis, std::string_view name) {
  // XNNPACK's indirection buffer has a pointer for each tap, including those in the padding.
  TWITE_REJECT_UNLESS(axis.size <= axis.input, "filter ", name, " is ", axis.size,
                      "; the maximum is the input ", name, " ", axis.input);
  TWITE_REJECT_UNLESS(axis.stride <= axis.size, name, " stride is ", axis.stride,
                      "; the maximum is the filter ", name, " ", axis.size);
  return absl::OkStatus();
}

template <typename Create, typename Reshape, typename Setup, typename Bound>
StatusOrKernel CreateTypedMaxPool(Node& node, Create create, Reshape reshape, Setup setup,
                                  Bound min, Bound max) {
  const Window& window = node.op<Pool>().window();
  const WindowAxis& y = window.height;
  const WindowAxis& x = window.width;
  const int64_t channels = node.input(0).dim(3);
  return CreateOperatorKernel(node, [&](OperatorKernel& kernel) {
    kernel.setup = BindUnarySetup(setup);
    TWITE_TRY(kernel.ReserveIndirectionBuffer(node, window.tap_count()));
    TWITE_TRY(ToStatus(create(y.padding_before, x.padding_after(), y.padding_after(),
                              x.padding_before, y.size, x.size, y.stride, x.stride, 1, 1, min, max,
                              /*flags=*/0, kernel.op.out())));
    return ToStatus(reshape(kernel.op.get(), window.batch, y.input, x.input, channels, channels,
                            channels, nullptr, nullptr, kernel.thread_pool));
  });
}

template <typename Create, typename Reshape, typename Setup>
StatusOrKernel CreateTypedResize(Node& node, Create create, Reshape reshape, Setup setup) {
  const auto& options = GetBuiltinOptions<schema::ResizeBilinearOptions>(node);
  const Tensor& input = node.input(0);
  // XNNPACK accepts lengths up to 2^24, but for the longest its float32 coordinates round to
  // positions outside the input.
  constexpr int64_t kMaxAxisLength = 1 << 21;
  for (const int axis : {1, 2}) {
    const int64_t length = std::max(input.dim(axis), node.output().dim(axis));
    TWITE_REJECT_UNLESS(length <= kMaxAxisLength, "axis ", axis, " has length ", length,
                        "; the maximum is ", kMaxAxisLength);
  }
  uint32_t flags = options.half_pixel_centers() ? 0 : XNN_FLAG_TENSORFLOW_LEGACY_MODE;
  if (options.align_corners()) flags = XNN_FLAG_ALIGN_CORNERS;
  return CreateOperatorKernel(node, [&](OperatorKernel& kernel) {
    if (input.type() == DataType::kFloat32) TWITE_TRY(kernel.EnableReferenceFallback(node, input));
    kernel.setup = BindUnarySetup(setup);
    TWITE_TRY(kernel.ReserveIndirectionBuffer(node, /*tap_count=*/4));
    TWITE_TRY(ToStatus(create(node.output().dim(1), node.output().dim(2), flags, kernel.op.out())));
    return ToStatus(reshape(kernel.op.get(), input.dim(0), input.dim(1), input.dim(2), input.dim(3),
                            input.dim(3), input.dim(3), &kernel.workspace_size,
                            &kernel.workspace_alignment, kernel.thread_pool));
  });
}

}  // namespace

StatusOrKernel CreateMaxPool(Node& node) {
  const Window& window = node.op<Pool>().window();
  TWITE_TRY(CheckSameQuantization(node));
  TWITE_TRY(CheckPoolAxis(window.height, "height"));
  TWITE_TRY(CheckPoolAxis(window.width, "width"));
  // Whether XNNPACK's float kernels propagate a NaN depends on its position in the window.
  TWITE_TRY(CheckType(&node.input(0), "input", DataType::kInt8 | DataType::kUInt8));
  const auto [min, max] = node.op<Pool>().clamp().GetQuantizedRange(node.output());
  if (node.input(0).type() == DataType::kInt8) {
    return CreateTypedMaxPool(node, xnn_create_max_pooling2d_nhwc_s8,
                              xnn_reshape_max_pooling2d_nhwc_s8, xnn_setup_max_pooling2d_nhwc_s8,
                              min, max);
  }
  return CreateTypedMaxPool(node, xnn_create_max_pooling2d_nhwc_u8,
                            xnn_reshape_max_pooling2d_nhwc_u8, xnn_setup_max_pooling2d_nhwc_u8, min,
                            max);
}

StatusOrKernel CreateResizeBilinear(Node& node) {
  TWITE_TRY(CheckSameQuantization(node));
  TWITE_TRY(
      CheckType(&node.input(0), "input", DataType::kFloat32 | DataType::kInt8 | DataType::kUInt8));
  switch (node.input(0).type()) {
    case DataType::kFloat32:
      return CreateTypedResize(node, xnn_create_resize_bilinear2d_nhwc_f32,
                               xnn_reshape_resize_bilinear2d_nhwc_f32,
                               xnn_setup_resize_bilinear2d_nhwc_f32);
    case DataType::kInt8:
      return CreateTypedResize(node, xnn_create_resize_bilinear2d_nhwc_s8,
                               xnn_reshape_resize_bilinear2d_nhwc_s8,
                               xnn_setup_resize_bilinear2d_nhwc_s8);
    default:
      return CreateTypedResize(node, xnn_create_resize_bilinear2d_nhwc_u8,
                               xnn_reshape_resize_bilinear2d_nhwc_u8,
                               xnn_setup_resize_bilinear2d_nhwc_u8);
  }
}

}  // namespace twite::xnnpack
