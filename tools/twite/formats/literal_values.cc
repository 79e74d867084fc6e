#include "tools/twite/formats/literal_values.h"

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tools/twite/formats/conversions.h"
#include "tools/twite/reporting/report.h"
#include "twite/scalar.h"

namespace twite::cli {
namespace {

constexpr std::string_view kSeparators = ", \t\r\n";

std::string_view StripBrackets(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool is_enclosed = (text.starts_with('[') && text.ends_with(']')) ||
                           (text.starts_with('(') && text.ends_with(')'));
  return is_enclosed ? absl::StripAsciiWhitespace(text.substr(1, text.size() - 2)) : text;
}

// Returns the length of the first token of `text`, which ends at a separator outside double quotes.
size_t FindTokenEnd(std::string_view text) {
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!is_quoted && absl::StrContains(kSeparators, text[i])) return i;
    if (text[i] == '"') is_quoted = !is_quoted;
    if (is_quoted && text[i] == '\\') ++i;
  }
  return text.size();
}

absl::StatusOr<Json> ParseToken(std::string_view token) {
  if (token.starts_with('"')) {
    Json text = Json::parse(token, nullptr, /*allow_exceptions=*/false);
    TWITE_REQUIRE(text.is_string(), token, " is not a valid JSON string");
    return text;
  }
  if (absl::EqualsIgnoreCase(token, "true")) return Json(true);
  if (absl::EqualsIgnoreCase(token, "false")) return Json(false);
  if (uint64_t value = 0; absl::SimpleAtoi(token, &value)) return Json(value);
  if (int64_t value = 0; absl::SimpleAtoi(token, &value)) return Json(value);
  if (double value = 0; absl::SimpleAtod(token, &value)) {
    const bool has_digits = token.find_first_of("0123456789") != std::string_view::npos;
    TWITE_REQUIRE(!std::isinf(value) || !has_digits, "the value ", token, " does not fit float64");
    return Json(value);
  }
  TWITE_REQUIRE(token.find_first_of("[]()") == std::string_view::npos,
                "give the values without nested or unmatched brackets, and the shape with --shape");
  TWITE_REQUIRE(!absl::StrContains(token, ';'),
                "separate the values with commas, not semicolons, and write decimals with a point");
  return Invalid("'", token,
                 "' is not a number, true, false or a string in double quotes, and no file has "
                 "the argument's name");
}

absl::StatusOr<Json> ParseItems(std::string_view text) {
  Json items = Json::array();
  bool has_commas = false;
  bool has_spaces = false;
  text = StripBrackets(text);
  while (!text.empty()) {
    const size_t length = FindTokenEnd(text);
    TWITE_REQUIRE(length > 0, "the value at index ", items.size(), " is empty");
    TWITE_ASSIGN(Json item, ParseToken(text.substr(0, length)));
    items.push_back(std::move(item));
    text = absl::StripLeadingAsciiWhitespace(text.substr(length));
    if (absl::ConsumePrefix(&text, ",")) {
      has_commas = true;
      text = absl::StripLeadingAsciiWhitespace(text);
    } else if (!text.empty()) {
      has_spaces = true;
    }
  }
  // "1,5 2,5" could be four values, or two with decimal commas.
  TWITE_REQUIRE(
      !has_commas || !has_spaces,
      "separate the values with either commas or spaces, and write decimals with a point");
  TWITE_REQUIRE(!items.empty(), "there are no values");
  return items;
}

DataType GetParsingType(const Tensor& target) {
  if (target.is_quantized() || kAnyFloatTypes.contains(target.type())) return DataType::kFloat64;
  const bool fits_int64 = (kAnyIntegerTypes - DataType::kUInt64).contains(target.type());
  return fits_int64 ? DataType::kInt64 : target.type();
}

absl::StatusOr<Scalar> ToScalar(const Json& item, DataType type) {
  if (type == DataType::kString) {
    if (item.is_string()) return item.get_ref<const std::string&>();
  } else if (type == DataType::kBool) {
    if (item.is_boolean() || item == 0 || item == 1) return item == true || item == 1;
  } else if (type == DataType::kUInt64) {
    if (item.is_number_unsigned()) return item.get<uint64_t>();
  } else if (type == DataType::kInt64) {
    const bool is_too_large = item.is_number_unsigned() && item.get<uint64_t>() > INT64_MAX;
    if (item.is_number_integer() && !is_too_large) return item.get<int64_t>();
  } else if (item.is_number()) {
    return item.get<double>();
  }
  // JSON has no text for NaN or the infinities.
  const bool is_finite = !item.is_number_float() || std::isfinite(item.get<double>());
  return Invalid("the value ", is_finite ? Serialize(item) : absl::StrCat(item.get<double>()));
}

}  // namespace

bool AreLiteralValues(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.find('=') < text.find('"')) return false;
  if (text.find_first_of("\"[(") == 0) return true;
  const bool is_list = text.find_first_of(",;") != std::string_view::npos;
  if (is_list && !absl::StrContains(text, '/')) return true;
  const std::string_view token = text.substr(0, FindTokenEnd(text));
  double number = 0;
  return absl::SimpleAtod(token, &number) || ParseToken(token).ok();
}

absl::StatusOr<Tensor> ParseLiteralValues(std::string_view text, const Tensor& target) {
  TWITE_ASSIGN(const Json items, ParseItems(text));
  TWITE_ASSIGN(Tensor values, Tensor::Zeros(GetParsingType(target), {std::ssize(items)}));
  for (int64_t i = 0; i < values.size(); ++i) {
    const absl::StatusOr<Scalar> value = ToScalar(items[i], values.type());
    TWITE_REQUIRE(value.ok(), value.status().message(), " does not fit ", target.type());
    TWITE_TRY(value->Store(values.type(), values.data(), i));
  }
  TWITE_TRY(values.CopyStringData());
  return values;
}

absl::StatusOr<Shape> ParseShape(std::string_view text) {
  Shape shape;
  text = StripBrackets(text);
  if (text.empty()) return shape;
  for (const std::string_view part : absl::StrSplit(text, absl::ByAnyChar(",x"))) {
    int64_t dimension = 0;
    TWITE_REQUIRE(absl::SimpleAtoi(part, &dimension), "'", text,
                  "' is not a shape such as 1,224,224,3");
    shape.push_back(dimension);
  }
  return shape;
}

}  // namespace twite::cli
