#ifndef TWITE_KERNELS_CPU_CONVOLUTION_INPUT_PACKER_H_
#define TWITE_KERNELS_CPU_CONVOLUTION_INPUT_PACKER_H_

#include <cstddef>
#include <cstdint>

#include "kernels/common/window.h"
#include "kernels/cpu/conversion.h"
#include "kernels/cpu/convolution/packed_weights.h"

namespace twite::cpu {

// Copies the input rows that some output rows need, adds the padding, and converts them to a
// micro-kernel's input format. It is not im2col: a packed line holds one input row or, for an
// integer depthwise filter, kr interleaved rows.
class InputPacker {
 public:
  // Rows [begin, end) of one image.
  struct Rows {
    const std::byte* data;
    int64_t begin;
    int64_t end;
    DynamicQuantizationParams quantization;  // For dynamic range.
  };

  InputPacker() = default;
  InputPacker(const Tensor& input, int64_t channel_count, const WindowAxis& height,
              const WindowAxis& width, const PackedWeights::Plan& plan);

  // Whether the micro-kernel can read the input tensor itself, where it reads no padding.
  bool has_native_format() const { return has_native_format_; }
  // These strides in the packed input are in bytes.
  int64_t pixel_stride() const { return pixel_bytes_; }
  int64_t output_row_stride() const { return height_.stride / rows_between_lines_ * line_bytes_; }
  int64_t tap_row_stride() const {
    return height_.dilation * rows_per_line_ / rows_between_lines_ * line_bytes_;
  }
  int64_t GetPackedBytes(int64_t output_row_count) const;

  void Pack(const Rows& input, int64_t first_output_row, int64_t output_row_count,
            std::byte* to) const;

 private:
  int64_t CountLines(int64_t output_row_count) const;
  void Convert(const uint8_t* const* rows, int64_t count,
               const DynamicQuantizationParams& quantization, std::byte* to) const;

  const GemmConfig* config_ = nullptr;
  ComputeType compute_type_ = ComputeType::kFloat32;
  WindowAxis height_;
  WindowAxis width_;
  int64_t channel_count_ = 0;
  int64_t input_element_size_ = 0;
  bool is_signed_ = false;
  bool has_native_format_ = false;
  int32_t zero_point_ = 0;
  Dequantizer dequantizer_;
  int64_t rows_per_line_ = 1;
  // The distance between the first input rows of consecutive lines.
  int64_t rows_between_lines_ = 1;
  int64_t pixel_bytes_ = 0;
  int64_t pixels_per_line_ = 0;
  int64_t line_bytes_ = 0;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_CONVOLUTION_INPUT_PACKER_H_
