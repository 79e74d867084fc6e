#include "tools/twite/formats/npy_header.h"

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "twite/status.h"

namespace twite::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::string_view kNativeOrder = std::endian::native == std::endian::little ? "<" : ">";
constexpr std::string_view kForeignOrder = kNativeOrder == "<" ? ">" : "<";

// Returns NumPy's kind character for `type`, or an empty string if NumPy lacks the type.
std::string_view GetKindCode(DataType type) {
  if (type == DataType::kBool) return "b";
  if (type == DataType::kString) return "S";
  if (kSignedTypes.contains(type)) return "i";
  if (kUnsignedTypes.contains(type)) return "u";
  if (kComplexTypes.contains(type)) return "c";
  return (kFloatTypes - DataType::kBFloat16).contains(type) ? "f" : "";
}

// Returns the text after `key` in `dictionary`, the header's Python dict literal.
absl::StatusOr<std::string_view> FindValueText(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  TWITE_REQUIRE(colon != std::string_view::npos, "the .npy header has no '", key, "'");
  return absl::StripLeadingAsciiWhitespace(dictionary.substr(colon + 1));
}

// Reads a quoted type such as '<f4'.
absl::Status ParseType(std::string_view text, NpyHeader& header) {
  TWITE_REQUIRE(absl::ConsumePrefix(&text, "'") || absl::ConsumePrefix(&text, "\""),
                "the array has named fields; save one field on its own");
  const std::string_view name = text.substr(0, text.find_first_of("'\""));
  text = name;
  header.is_byte_swapped = text.starts_with(kForeignOrder);
  if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
  TWITE_REQUIRE(!text.starts_with('O'),
                "the array holds Python objects; save it with a dtype such as float32 or str");

  uint32_t size = 0;
  if (!text.empty() && absl::SimpleAtoi(text.substr(1), &size) && size > 0) {
    header.is_unicode = text.starts_with('U');
    header.item_size = header.is_unicode ? size * sizeof(char32_t) : size;
    const std::string_view kind = header.is_unicode ? "S" : text.substr(0, 1);
    for (int code = 0; code < kNumDataTypes; ++code) {
      header.type = static_cast<DataType>(code);
      if (GetKindCode(header.type) != kind) continue;
      if (kind == "S" || ElementSize(header.type) == size) return absl::OkStatus();
    }
  }
  return Invalid("no tensor has the array's dtype '", absl::CHexEscape(name.substr(0, 20)), "'");
}

// Reads a tuple such as (2, 3).
absl::StatusOr<Shape> ParseShape(std::string_view text) {
  const size_t end = text.find(')');
  TWITE_REQUIRE(text.starts_with('(') && end != std::string_view::npos,
                "the shape in the .npy header is not a tuple");
  Shape shape;
  for (std::string_view item :
       absl::StrSplit(text.substr(1, end - 1), ',', absl::SkipWhitespace())) {
    absl::ConsumeSuffix(&item, "L");  // Python 2 wrote long integers with this suffix.
    int64_t dimension = 0;
    TWITE_REQUIRE(absl::SimpleAtoi(item, &dimension), "the .npy header has the dimension '",
                  absl::CHexEscape(item.substr(0, 30)), "'");
    TWITE_REQUIRE(shape.rank() < kMaxRank, "the array has more than ", kMaxRank, " axes");
    shape.push_back(dimension);
  }
  return shape;
}

absl::StatusOr<std::string_view> ConsumeBytes(std::string_view& bytes, size_t count) {
  TWITE_REQUIRE(count <= bytes.size(), "the file ends inside its .npy header");
  const std::string_view prefix = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return prefix;
}

absl::StatusOr<std::string_view> ConsumeDictionary(std::string_view& bytes) {
  TWITE_REQUIRE(absl::ConsumePrefix(&bytes, kMagic), "it is not a .npy file");
  TWITE_ASSIGN(const std::string_view version, ConsumeBytes(bytes, 2));
  const int major = static_cast<uint8_t>(version[0]);
  TWITE_REQUIRE(major >= 1 && major <= 3, "it is a .npy file of version ", major, ", not 1 to 3");
  TWITE_ASSIGN(const std::string_view digits, ConsumeBytes(bytes, major == 1 ? 2 : 4));
  size_t length = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    length |= size_t{static_cast<uint8_t>(digits[i])} << (8 * i);
  }
  return ConsumeBytes(bytes, length);
}

}  // namespace

bool IsNpy(std::string_view bytes) { return bytes.starts_with(kMagic); }

bool IsNpyType(DataType type) { return !GetKindCode(type).empty(); }

absl::StatusOr<NpyHeader> ConsumeNpyHeader(std::string_view& bytes) {
  TWITE_ASSIGN(const std::string_view dictionary, ConsumeDictionary(bytes));
  NpyHeader header;
  TWITE_ASSIGN(const std::string_view type, FindValueText(dictionary, "descr"));
  TWITE_TRY(ParseType(type, header));
  TWITE_ASSIGN(const std::string_view order, FindValueText(dictionary, "fortran_order"));
  header.fortran_order = order.starts_with("True");
  TWITE_REQUIRE(header.fortran_order || order.starts_with("False"),
                "'fortran_order' in the .npy header is neither True nor False");
  TWITE_ASSIGN(const std::string_view shape, FindValueText(dictionary, "shape"));
  TWITE_ASSIGN(header.shape, ParseShape(shape));
  TWITE_TRY(header.shape.Validate(header.item_size));
  return header;
}

std::string FormatNpyHeader(DataType type, size_t item_size, const Shape& shape) {
  std::string dictionary = absl::StrCat("{'descr': '", kNativeOrder, GetKindCode(type), item_size,
                                        "', 'fortran_order': False, 'shape': (");
  for (const int64_t dimension : shape) absl::StrAppend(&dictionary, dimension, ",");
  dictionary += ")}";

  // The dictionary is padded so that the whole header is a multiple of 64 bytes.
  constexpr size_t kPrefixSize = kMagic.size() + 4;
  const size_t length = ((kPrefixSize + dictionary.size()) | 63U) + 1 - kPrefixSize;
  dictionary.resize(length - 1, ' ');
  const std::string version_and_length = {1, 0, static_cast<char>(length & 0xFFU),
                                          static_cast<char>(length >> 8U)};
  return absl::StrCat(kMagic, version_and_length, dictionary, "\n");
}

}  // namespace twite::cli
