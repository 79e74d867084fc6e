#include "kernels/cpu/convolution/input_packer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

namespace twite::cpu {

InputPacker::InputPacker(const Tensor& input, int64_t channel_count, const WindowAxis& height,
                         const WindowAxis& width, const PackedWeights::Plan& plan)
    : config_(plan.config),
      compute_type_(plan.compute_type),
      height_(height),
      width_(width),
      channel_count_(channel_count),
      input_element_size_(static_cast<int64_t>(input.element_size())),
      is_signed_(input.type() == DataType::kInt8),
      zero_point_(input.zero_point()),
      rows_per_line_(plan.is_depthwise ? config_->kr : 1) {
  if (compute_type_ == ComputeType::kFloat32) {
    dequantizer_ = Dequantizer::Create(input).value_or(Dequantizer());
    has_native_format_ = !dequantizer_.is_needed();
  } else {
    has_native_format_ = compute_type_ == ComputeType::kInt8 && config_->CanReadInPlace(is_signed_);
  }
  rows_between_lines_ = height.size <= rows_per_line_
                            ? height.stride
                            : std::gcd(height.stride, height.dilation * rows_per_line_);
  pixel_bytes_ = channel_count * config_->input_element_size() * rows_per_line_;
  pixels_per_line_ = ((width.output - 1) * width.stride) + width.effective_kernel_size();
  line_bytes_ = pixels_per_line_ * pixel_bytes_;
}

int64_t InputPacker::CountLines(int64_t output_row_count) const {
  const int64_t last_tap = (height_.size - 1) / rows_per_line_ * rows_per_line_ * height_.dilation;
  return ((((output_row_count - 1) * height_.stride) + last_tap) / rows_between_lines_) + 1;
}

int64_t InputPacker::GetPackedBytes(int64_t output_row_count) const {
  // A row of padding follows the lines, for those that interleave it with rows of the image.
  return (CountLines(output_row_count) * line_bytes_) +
         (rows_per_line_ > 1 ? pixels_per_line_ * channel_count_ : 0);
}

void InputPacker::Convert(const uint8_t* const* rows, int64_t count,
                          const DynamicQuantizationParams& quantization, std::byte* to) const {
  switch (compute_type_) {
    case ComputeType::kFloat32:
      dequantizer_.Dequantize(rows[0], count, reinterpret_cast<float*>(to));
      break;
    case ComputeType::kInt8:
      config_->pack_input(rows, count, is_signed_, zero_point_, to);
      break;
    case ComputeType::kDynamicRange:
      config_->quantize_input(quantization, reinterpret_cast<const float*>(rows[0]), count, to);
      break;
  }
}

void InputPacker::Pack(const Rows& input, int64_t first_output_row, int64_t output_row_count,
                       std::byte* to) const {
  const int64_t line_count = CountLines(output_row_count);
  const int64_t left_padding = std::clamp<int64_t>(width_.padding_before, 0, pixels_per_line_);
  const int64_t cropped_pixels = std::max<int64_t>(-width_.padding_before, 0);
  const int64_t pixel_count =
      std::clamp<int64_t>(width_.input - cropped_pixels, 0, pixels_per_line_ - left_padding);
  const int64_t row_bytes = width_.input * channel_count_ * input_element_size_;
  const auto* first = reinterpret_cast<const uint8_t*>(input.data) +
                      (cropped_pixels * channel_count_ * input_element_size_);
  const int64_t top = height_.GetInputOrigin(first_output_row);
  const int padding = compute_type_ == ComputeType::kDynamicRange
                          ? config_->GetPackedZeroPoint(false, input.quantization.zero_point)
                          : config_->GetPackedZeroPoint(is_signed_, zero_point_);
  if (rows_per_line_ == 1 && rows_between_lines_ == 1 && pixel_count == pixels_per_line_ &&
      pixel_count == width_.input) {
    // The lines are whole rows, so one call converts all of them.
    const int64_t begin = std::clamp<int64_t>(input.begin - top, 0, line_count);
    const int64_t end = std::clamp<int64_t>(input.end - top, begin, line_count);
    std::memset(to, padding, begin * line_bytes_);
    std::memset(to + (end * line_bytes_), padding, (line_count - end) * line_bytes_);
    if (end == begin) return;
    const uint8_t* rows = first + ((top + begin - input.begin) * row_bytes);
    Convert(&rows, (end - begin) * pixel_count * channel_count_, input.quantization,
            to + (begin * line_bytes_));
    return;
  }
  auto* padding_row = reinterpret_cast<uint8_t*>(to + (line_count * line_bytes_));
  if (rows_per_line_ > 1) std::memset(padding_row, zero_point_, pixel_count * channel_count_);
  for (int64_t line = 0; line < line_count; ++line, to += line_bytes_) {
    std::array<const uint8_t*, 4> rows = {};
    bool is_in_image = false;
    for (int64_t i = 0; i < rows_per_line_; ++i) {
      const int64_t row = top + (line * rows_between_lines_) + (i * height_.dilation);
      is_in_image = row >= input.begin && row < input.end;
      rows[i] = is_in_image ? first + ((row - input.begin) * row_bytes) : padding_row;
      // A row past the filter's last has weights of 0, so a row that is in the cache replaces it.
      if (i >= height_.size) rows[i] = rows[0];
    }
    if (rows_per_line_ == 1 && !is_in_image) {
      std::memset(to, padding, line_bytes_);
      continue;
    }
    std::memset(to, padding, left_padding * pixel_bytes_);
    Convert(rows.data(), pixel_count * channel_count_, input.quantization,
            to + (left_padding * pixel_bytes_));
    std::memset(to + ((left_padding + pixel_count) * pixel_bytes_), padding,
                (pixels_per_line_ - left_padding - pixel_count) * pixel_bytes_);
  }
}

}  // namespace twite::cpu
