#include "tools/twite/reporting/report.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "twite/tensor_text.h"

namespace twite::cli {
namespace {

// Each of `units` is 1000 times the previous one.
std::string FormatWithUnit(const Json& value, absl::Span<const std::string_view> units) {
  if (value.is_null()) return "";
  double scaled = value.get<double>();
  size_t unit = 0;
  for (; scaled >= 999.5 && unit + 1 < units.size(); ++unit) scaled /= 1000;
  return absl::StrCat(FormatNumber(unit == 0 ? value : Json(scaled)), units[unit]);
}

const Json& GetField(const Json& object, const char* key) {
  static const Json absent;
  return object.contains(key) ? object[key] : absent;
}

// Counts UTF-8 characters, and not their continuation bytes.
size_t GetDisplayWidth(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

void AppendColumn(const std::vector<std::string>& cells, bool align_right,
                  std::vector<std::string>& lines) {
  size_t width = 0;
  for (const std::string& cell : cells) width = std::max(width, GetDisplayWidth(cell));
  lines.resize(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string padding(width - GetDisplayWidth(cells[i]), ' ');
    absl::StrAppend(&lines[i], align_right ? padding + cells[i] : cells[i] + padding, "  ");
  }
}

std::string JoinLines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace

Json ToJson(const Shape& shape) { return std::vector<int64_t>(shape.begin(), shape.end()); }

Json ToJson(const Tensor& tensor, int64_t element) {
  if (tensor.type() == DataType::kString) return tensor.data<std::string_view>()[element];
  // Converting through text preserves the shortest decimal form of a float.
  const std::string text = PrintElements(tensor, {element, element + 1});
  const Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return value.is_discarded() ? Json(text) : value;
}

std::string Serialize(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string EscapeControlCharacters(std::string_view text) {
  std::string escaped;
  for (const char& byte : text) {
    escaped += absl::ascii_iscntrl(byte) ? absl::CEscape({&byte, 1}) : std::string(1, byte);
  }
  return escaped;
}

std::string FormatText(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return EscapeControlCharacters(value.get<std::string>());
  if (value.is_number_float()) return absl::StrCat(value.get<double>());
  if (!value.is_array()) return Serialize(value);
  return absl::StrJoin(value, ", ",
                       [](std::string* text, const Json& item) { *text += FormatText(item); });
}

std::string FormatNumber(const Json& value) {
  if (!value.is_number_float()) return FormatText(value);
  const double number = value.get<double>();
  const double size = std::abs(number);
  if (size >= 99.95 && size < 1e9) return absl::StrFormat("%.0f", number);
  return size == 0 ? "0" : absl::StrFormat("%#.3g", number);
}

std::string FormatCount(const Json& value) {
  return FormatWithUnit(value, {"", " k", " M", " G", " T"});
}

std::string FormatBytes(const Json& bytes) {
  return FormatWithUnit(bytes, {" B", " kB", " MB", " GB"});
}

std::string FormatTime(const Json& microseconds) {
  return FormatWithUnit(microseconds, {" us", " ms", " s"});
}

std::string FormatPercent(const Json& fraction) {
  return fraction.is_null() ? "" : absl::StrFormat("%.1f%%", 100 * fraction.get<double>());
}

std::string FormatTable(const Json& rows, absl::Span<const Column> columns) {
  std::vector<std::string> lines;
  for (const Column& column : columns) {
    std::vector<std::string> cells = {std::string(column.heading)};
    bool is_empty = true;
    bool has_numbers = false;
    for (const Json& row : rows) {
      const Json& value = GetField(row, column.key);
      is_empty &= cells.emplace_back(column.format(value)).empty();
      has_numbers |= value.is_number();
    }
    if (!is_empty) AppendColumn(cells, has_numbers, lines);
  }
  return JoinLines(lines);
}

std::string FormatFields(const Json& object, absl::Span<const Column> fields) {
  std::vector<std::string> headings;
  std::vector<std::string> values;
  for (const Column& field : fields) {
    const std::string value = field.format(GetField(object, field.key));
    if (value.empty()) continue;
    headings.emplace_back(field.heading);
    values.push_back(value);
  }
  std::vector<std::string> lines;
  AppendColumn(headings, /*align_right=*/false, lines);
  AppendColumn(values, /*align_right=*/false, lines);
  return JoinLines(lines);
}

std::string FormatSection(std::string_view title, std::string_view body) {
  if (body.empty()) return "";
  std::string text = absl::StrCat("\n", title, "\n");
  for (const std::string_view line : absl::StrSplit(body, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&text, "  ", line, "\n");
  }
  return text;
}

}  // namespace twite::cli
