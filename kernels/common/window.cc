#include "kernels/common/window.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "twite/schema/options_generated.h"
#include "twite/status.h"

namespace twite {

absl::Status WindowAxis::ComputeOutputSize(schema::Padding padding,
                                           int64_t explicit_padding_after) {
  TWITE_REQUIRE(size > 0, "the kernel size is ", size, ", but should be positive");
  TWITE_REQUIRE(stride > 0, "a stride is ", stride, ", but should be positive");
  TWITE_REQUIRE(dilation > 0, "a dilation is ", dilation, ", but should be positive");
  TWITE_REQUIRE(effective_kernel_size() <= kMaxDimension, "a kernel size of ", size,
                " with dilation ", dilation, " is above the limit of ", kMaxDimension);
  const int64_t padded_size = padding_before + input + explicit_padding_after;
  if (padding == schema::Padding_SAME) {
    output = (padded_size + stride - 1) / stride;
    padding_before +=
        std::max<int64_t>(((output - 1) * stride) + effective_kernel_size() - padded_size, 0) / 2;
    return absl::OkStatus();
  }
  TWITE_REQUIRE(padding == schema::Padding_VALID, "padding ", static_cast<int>(padding),
                " is neither SAME nor VALID");
  output = std::max<int64_t>(padded_size + stride - effective_kernel_size(), 0) / stride;
  return absl::OkStatus();
}

absl::StatusOr<Shape> ReadWindowStruct(absl::Span<const uint8_t> options, int count) {
  TWITE_REQUIRE(options.size() >= count * sizeof(int32_t), "the custom options have ",
                options.size(), " bytes, but should have ", count * sizeof(int32_t));
  Shape fields;
  for (int i = 0; i < count; ++i) {
    int32_t field = 0;
    std::memcpy(&field, options.data() + (i * sizeof(field)), sizeof(field));
    fields.push_back(field);
  }
  TWITE_REQUIRE(fields[0] == 1 || fields[0] == 2, "padding ", fields[0],
                " is neither SAME (1) nor VALID (2)");
  fields[0] = fields[0] == 1 ? schema::Padding_SAME : schema::Padding_VALID;
  return fields;
}

}  // namespace twite
