#include "twite/tensor_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "absl/strings/charconv.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "twite/scalar.h"

namespace twite {
namespace {

using Digits = std::array<char, 32>;

// Returns the number with the fewest decimal digits that rounds to `value` in `type`, which is
// narrower than float.
double RoundToFewestDigits(double value, DataType type) {
  for (int precision = 1; std::isfinite(value); ++precision) {
    Digits digits = {};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                    std::chars_format::general, precision)
                          .ptr;
    double shortened = 0;
    absl::from_chars(digits.data(), end, shortened);
    alignas(double) std::array<std::byte, sizeof(double)> element = {};
    Scalar(shortened).Store(type, element.data(), 0).IgnoreError();  // Any number can be stored.
    if (Scalar::Load(type, element.data(), 0).value() == Scalar::Value(value)) return shortened;
  }
  return value;
}

void AppendFloat(double value, DataType type, std::string& text) {
  if (std::isnan(value)) {
    text += "nan";
    return;
  }
  if ((kHalfTypes | kFloat8Types).contains(type)) value = RoundToFewestDigits(value, type);
  Digits digits = {};
  char* const limit = digits.data() + digits.size();
  const bool is_float = type == DataType::kFloat32 || type == DataType::kComplex64;
  text.append(digits.data(),
              is_float ? std::to_chars(digits.data(), limit, static_cast<float>(value)).ptr
                       : std::to_chars(digits.data(), limit, value).ptr);
}

void AppendElement(const Tensor& tensor, int64_t index, std::string& text) {
  const auto append = [&]<typename T>(T value) {
    if constexpr (std::is_same_v<T, bool>) {
      text += value ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
      absl::StrAppend(&text, value);
    } else if constexpr (std::is_same_v<T, double>) {
      AppendFloat(value, tensor.type(), text);
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      absl::StrAppend(&text, "\"", absl::Utf8SafeCEscape(value), "\"");
    } else {
      AppendFloat(value.real(), tensor.type(), text);
      if (!std::signbit(value.imag()) || std::isnan(value.imag())) text += '+';
      AppendFloat(value.imag(), tensor.type(), text);
      text += 'j';
    }
  };
  std::visit(append, Scalar::Load(tensor.type(), tensor.data(), index).value());
}

}  // namespace

void AppendElements(const Tensor& tensor, ElementRange range, std::string& text) {
  const int64_t readable_count = tensor.data() == nullptr ? 0 : tensor.size();
  if (range.begin < 0 || range.begin > range.end || range.end > readable_count) {
    text += kAccessViolation;
    return;
  }
  for (int64_t index = range.begin; index < range.end; ++index) {
    if (index > range.begin) text += ',';
    AppendElement(tensor, index, text);
  }
}

std::string PrintElements(const Tensor& tensor, ElementRange range) {
  std::string text;
  AppendElements(tensor, range, text);
  return text;
}

std::string PrintElements(const Tensor& tensor) {
  return PrintElements(tensor, {0, tensor.size()});
}

absl::StatusOr<Samples> Samples::Of(const Tensor& tensor, absl::Span<const int64_t> row_offsets) {
  TWITE_REQUIRE(tensor.rank() > 0, tensor, " is a scalar, so it has no rows");
  const int64_t rows = tensor.dim(0);
  TWITE_REQUIRE(row_offsets.empty() || (row_offsets.front() == 0 && row_offsets.back() == rows &&
                                        std::is_sorted(row_offsets.begin(), row_offsets.end())),
                "row offsets ", absl::StrJoin(row_offsets, ","),
                " should be non-decreasing from 0 to the ", rows, " rows of ", tensor);
  Samples samples;
  samples.size_ = row_offsets.empty() ? rows : std::ssize(row_offsets) - 1;
  samples.row_size_ = tensor.shape().Product(1, tensor.rank());
  samples.row_offsets_.assign(row_offsets.begin(), row_offsets.end());
  return samples;
}

absl::StatusOr<ElementRange> Samples::Bounds(int64_t sample) const {
  if (sample < 0 || sample >= size_) {
    return Error(absl::StatusCode::kOutOfRange, "there is no sample ", sample, "; the batch has ",
                 size_);
  }
  const auto start = [&](int64_t i) {
    return (row_offsets_.empty() ? i : row_offsets_[i]) * row_size_;
  };
  return ElementRange{start(sample), start(sample + 1)};
}

absl::Status CheckBatchSize(const Tensor& output, int64_t batch_size,
                            absl::Span<const int64_t> row_offsets) {
  TWITE_ASSIGN(const Samples samples, Samples::Of(output, row_offsets));
  TWITE_REQUIRE(samples.size() == batch_size, output, " has ", samples.size(),
                " samples, but the batch has ", batch_size);
  return absl::OkStatus();
}

}  // namespace twite
