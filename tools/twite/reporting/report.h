// The result of a command. A command collects its data as JSON, and formats its text from that.
#ifndef TWITE_TOOLS_TWITE_REPORTING_REPORT_H_
#define TWITE_TOOLS_TWITE_REPORTING_REPORT_H_

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "twite/tensor.h"

namespace twite::cli {

using Json = nlohmann::ordered_json;

struct Report {
  Json json = Json::object();
  std::string text;
  // These go to standard error, and describe choices that the command made implicitly.
  std::vector<std::string> notes;
  // This is set if `twite check` found a difference or a NaN.
  bool is_check_failure = false;
};

Json ToJson(const Shape& shape);
// Returns `element` of `tensor` without dequantizing it. A value that JSON has no number for, such
// as "nan" or "1+2j", becomes a string.
Json ToJson(const Tensor& tensor, int64_t element);

// Serializes `json`. Invalid UTF-8 is replaced, because names in a model can be any bytes.
std::string Serialize(const Json& json, int indent = -1);

// Escapes the control characters of `text`, so that text from a file stays on one line.
std::string EscapeControlCharacters(std::string_view text);

// These functions format null as an empty string.
std::string FormatText(const Json& value);         // Joins an array's items with commas.
std::string FormatNumber(const Json& value);       // Returns "0.0123", "12.3" or "1234".
std::string FormatCount(const Json& value);        // Returns, for example, "301 M".
std::string FormatBytes(const Json& bytes);        // Returns, for example, "4.07 MB".
std::string FormatTime(const Json& microseconds);  // Returns, for example, "1.92 ms".
std::string FormatPercent(const Json& fraction);   // Returns, for example, "12.5%".

struct Column {
  std::string_view heading;
  const char* key;
  std::string (*format)(const Json&) = FormatText;
};

// Formats one line for each object in `rows`. Numbers are right-aligned, and empty columns omitted.
std::string FormatTable(const Json& rows, absl::Span<const Column> columns);

// Formats one line for each of `fields` that `object` has.
std::string FormatFields(const Json& object, absl::Span<const Column> fields);

// Formats an empty line, `title` and the indented `body`. The result is empty if `body` is.
std::string FormatSection(std::string_view title, std::string_view body);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_REPORTING_REPORT_H_
