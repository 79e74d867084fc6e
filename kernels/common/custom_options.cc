#include "twite/custom_options.h"

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// FlexBuffers can parse a string as a number, using a locale that is defined in the compiled
// FlatBuffers library. This file never does, and without the locale FlexBuffers is header-only.
#undef FLATBUFFERS_LOCALE_INDEPENDENT
#define FLATBUFFERS_LOCALE_INDEPENDENT 0
#include "flatbuffers/flexbuffers.h"

namespace twite {
namespace {

flexbuffers::Reference GetRootValue(const std::vector<uint8_t>& bytes) {
  return flexbuffers::GetRoot(bytes.data(), bytes.size() - 1);
}

flexbuffers::Reference FindOption(const std::vector<uint8_t>& bytes, const char* name) {
  return bytes.empty() ? flexbuffers::Reference() : GetRootValue(bytes).AsMap()[name];
}

absl::StatusOr<double> ToNumber(const flexbuffers::Reference& value, const char* name) {
  if (value.IsBool()) return value.AsBool() ? 1 : 0;
  TWITE_REQUIRE(value.IsNumeric(), "option '", name, "' has FlexBuffers type ",
                static_cast<int>(value.GetType()), ", but should be a number");
  return value.AsDouble();
}

template <typename Vector>
absl::StatusOr<std::vector<float>> ToNumbers(const Vector& vector, const char* name) {
  std::vector<float> numbers(vector.size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    TWITE_ASSIGN(const double number, ToNumber(vector[i], name));
    numbers[i] = static_cast<float>(number);
  }
  return numbers;
}

}  // namespace

absl::StatusOr<CustomOptions> CustomOptions::Of(const Node& node) {
  return Parse(node.custom_options());
}

absl::StatusOr<CustomOptions> CustomOptions::Parse(absl::Span<const uint8_t> stored) {
  CustomOptions options;
  if (stored.empty()) return options;
  options.bytes_.assign(stored.begin(), stored.end());
  options.bytes_.push_back(0);  // The verifier does not check that a key ends within the buffer.
  std::vector<uint8_t> reuse_tracker;
  TWITE_REQUIRE(
      stored.size() < FLATBUFFERS_MAX_BUFFER_SIZE &&
          flexbuffers::VerifyBuffer(options.bytes_.data(), stored.size(), &reuse_tracker) &&
          GetRootValue(options.bytes_).IsMap(),
      "the ", stored.size(), " bytes of options are not a FlexBuffers map");
  return options;
}

bool CustomOptions::Contains(const char* name) const { return !FindOption(bytes_, name).IsNull(); }

absl::StatusOr<double> CustomOptions::Real(const char* name, std::optional<double> fallback) const {
  const flexbuffers::Reference value = FindOption(bytes_, name);
  if (!value.IsNull()) return ToNumber(value, name);
  if (fallback.has_value()) return *fallback;
  return Invalid("option '", name, "' is missing");
}

absl::StatusOr<int32_t> CustomOptions::Integer(const char* name, int32_t min,
                                               std::optional<int32_t> fallback) const {
  TWITE_ASSIGN(const double value, Real(name, fallback));
  TWITE_REQUIRE(value >= min && value <= INT32_MAX && value == std::trunc(value), "option '", name,
                "' is ", value, ", but should be an integer from ", min, " to ", INT32_MAX);
  return static_cast<int32_t>(value);
}

absl::StatusOr<std::string_view> CustomOptions::Text(const char* name) const {
  const flexbuffers::Reference value = FindOption(bytes_, name);
  TWITE_REQUIRE(value.IsString(), "option '", name, "' is missing, or is not a string");
  return std::string_view(value.AsString().c_str(), value.AsString().size());
}

absl::StatusOr<bool> CustomOptions::Flag(const char* name) const {
  TWITE_ASSIGN(const double value, Real(name, 0));
  return value != 0;
}

absl::StatusOr<std::vector<float>> CustomOptions::Reals(const char* name) const {
  const flexbuffers::Reference value = FindOption(bytes_, name);
  if (value.IsTypedVector()) return ToNumbers(value.AsTypedVector(), name);
  if (value.IsFixedTypedVector()) return ToNumbers(value.AsFixedTypedVector(), name);
  TWITE_REQUIRE(value.IsNull() || value.IsUntypedVector(), "option '", name, "' is not a list");
  return ToNumbers(value.AsVector(), name);
}

}  // namespace twite
