#include "tests/harness/schema_text.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "flatbuffers/idl.h"

namespace twite::test {
namespace {

constexpr const char* kSchema =
#include "schema_source.inc"
    ;

absl::StatusOr<std::vector<uint8_t>> ParseTable(std::string_view table, std::string_view json) {
  // Parsing the schema takes much longer than a test case, so the parser is reused until it fails.
  thread_local std::unique_ptr<flatbuffers::Parser> cached_parser;
  std::unique_ptr<flatbuffers::Parser> parser = std::move(cached_parser);
  if (parser == nullptr) {
    parser = std::make_unique<flatbuffers::Parser>();
    parser->opts.no_warnings = true;
    TWITE_REQUIRE(parser->Parse(kSchema), "cannot parse the schema: ", parser->error_);
  }
  TWITE_REQUIRE(parser->SetRootType(absl::StrCat("twite.schema.", table).c_str()) &&
                    parser->ParseJson(std::string(json).c_str()),
                "cannot parse the test's ", table, ": ", parser->error_);
  const flatbuffers::span<uint8_t> bytes = parser->builder_.GetBufferSpan();
  cached_parser = std::move(parser);
  return std::vector<uint8_t>(bytes.begin(), bytes.end());
}

absl::StatusOr<std::vector<uint8_t>> ParseFlexBuffer(const std::string& json) {
  flatbuffers::Parser parser;
  flexbuffers::Builder builder;
  TWITE_REQUIRE(parser.ParseFlexBuffer(json.c_str(), nullptr, &builder),
                "cannot parse the test's custom options: ", parser.error_);
  return builder.GetBuffer();
}

// Returns the index of `name` in the null-terminated `names`, or 0 (NONE) if it is absent.
int FindUnionMember(const char* const* names, std::string_view name) {
  for (int i = 0; names[i] != nullptr; ++i) {
    if (names[i] == name) return i;
  }
  return 0;
}

}  // namespace

absl::StatusOr<OpOptions> SerializeOptions(const OpOptions& options) {
  const std::string_view text = options.text;
  if (text.empty()) return options;
  const size_t brace = std::min(text.find('{'), text.size());
  const std::string_view table = absl::StripAsciiWhitespace(text.substr(0, brace));
  OpOptions encoded;
  if (table.empty()) {
    TWITE_ASSIGN(encoded.bytes, ParseFlexBuffer(options.text));
    return encoded;
  }
  encoded.type = static_cast<BuiltinOptions>(FindUnionMember(EnumNamesBuiltinOptions(), table));
  encoded.second_type =
      static_cast<BuiltinOptions2>(FindUnionMember(EnumNamesBuiltinOptions2(), table));
  TWITE_REQUIRE(encoded.type != BuiltinOptions_NONE || encoded.second_type != BuiltinOptions2_NONE,
                "the schema has no options called '", table, "'");
  TWITE_ASSIGN(encoded.bytes, ParseTable(table, text.substr(brace)));
  return encoded;
}

absl::StatusOr<std::vector<uint8_t>> ModelFromJson(std::string_view json) {
  return ParseTable("Model", json);
}

}  // namespace twite::test
