#include "tools/twite/commands/arguments.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "tools/twite/formats/files.h"
#include "tools/twite/formats/literal_values.h"
#include "tools/twite/formats/zip.h"
#include "twite/status.h"

namespace twite::cli {
namespace {

using TensorSources = std::vector<std::optional<TensorSource>>;

std::string_view GetKindName(const TensorNames& tensors) {
  return tensors.is_input ? "input" : "output";
}

std::string DescribeTensor(const TensorNames& tensors, size_t index) {
  return absl::StrCat(GetKindName(tensors), " '", tensors.names[index], "'");
}

std::string ListNames(const TensorNames& tensors) {
  return absl::StrCat("the ", GetKindName(tensors), "s are '", absl::StrJoin(tensors.names, "', '"),
                      "'");
}

bool FileExists(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error);
}

bool IsNamedArgument(const std::string& argument) {
  return argument.find('=') != std::string::npos && !FileExists(argument) &&
         !AreLiteralValues(argument);
}

bool IsNpz(std::string_view path) { return path.ends_with(".npz"); }

// Returns the name of the archive entry that holds the array for tensor `index`, if there is one.
std::optional<std::string> FindArray(const std::vector<ZipEntry>& entries,
                                     const TensorNames& tensors, size_t index) {
  const std::string stems[] = {
      std::string(tensors.names[index]), absl::StrCat(GetKindName(tensors), "_", index),
      absl::StrCat(tensors.is_input ? "in" : "out", index), absl::StrCat("arr_", index)};
  for (const std::string& stem : stems) {
    for (const ZipEntry& entry : entries) {
      if (entry.name == stem + ".npy") return entry.name;
    }
  }
  return std::nullopt;
}

absl::Status MakeMissingArrayError(const std::vector<ZipEntry>& entries,
                                   const TensorNames& tensors) {
  std::vector<std::string_view> arrays;
  arrays.reserve(entries.size());
  for (const ZipEntry& entry : entries) arrays.push_back(absl::StripSuffix(entry.name, ".npy"));
  return Invalid("its arrays are '", absl::StrJoin(arrays, "', '"), "', but ", ListNames(tensors));
}

absl::StatusOr<TensorSource> ReadArray(const std::string& path, const std::string& file) {
  TWITE_ASSIGN(std::string bytes, ReadFromZip(path, file));
  return TensorSource{absl::StrCat(path, " (", file, ")"), std::move(bytes), /*is_literal=*/false,
                      path};
}

absl::StatusOr<TensorSource> ReadSource(const std::string& value, const TensorNames& tensors,
                                        size_t index) {
  if (IsLiteralArgument(value))
    return TensorSource{std::string(absl::StripAsciiWhitespace(value)), value, /*is_literal=*/true};
  const bool resembles_path = value.find_first_of("./") != std::string::npos;
  TWITE_REQUIRE(resembles_path || FileExists(value),
                R"(it is neither a file nor values such as 1,2.5 or true or '"text"')");
  if (!FileExists(value) || !IsNpz(value)) {
    TWITE_ASSIGN(std::string bytes, ReadFile(value));
    return TensorSource{value, std::move(bytes)};
  }
  TWITE_ASSIGN(const std::vector<ZipEntry> entries, ListZip(value));
  const auto file = entries.size() == 1 ? entries[0].name : FindArray(entries, tensors, index);
  return file ? ReadArray(value, *file) : MakeMissingArrayError(entries, tensors);
}

// Fills only the empty `sources`, so that another argument can override one array of the archive.
absl::Status FillFromArchive(const std::string& path, const TensorNames& tensors,
                             TensorSources& sources) {
  TWITE_ASSIGN(const std::vector<ZipEntry> entries, ListZip(path));
  bool has_matching_array = false;
  for (size_t index = 0; index < sources.size(); ++index) {
    const std::optional<std::string> file = FindArray(entries, tensors, index);
    has_matching_array |= file.has_value();
    if (file && !sources[index]) {
      TWITE_ASSIGN(sources[index], ReadArray(path, *file));
    }
  }
  return has_matching_array ? absl::OkStatus() : MakeMissingArrayError(entries, tensors);
}

}  // namespace

bool IsLiteralArgument(const std::string& text) {
  return AreLiteralValues(text) && !FileExists(text);
}

std::string GetArgumentValue(const std::string& argument) {
  return IsNamedArgument(argument) ? argument.substr(argument.find('=') + 1) : argument;
}

absl::StatusOr<std::vector<std::optional<std::string>>> MatchArguments(
    const std::vector<std::string>& arguments, const TensorNames& tensors) {
  std::vector<std::optional<std::string>> values(tensors.names.size());
  TWITE_REQUIRE(arguments.size() <= values.size(), "too many ", GetKindName(tensors),
                "s: ", arguments.size(), " given, and the model has ", values.size());
  std::vector<std::string> positional;
  for (const std::string& argument : arguments) {
    if (!IsNamedArgument(argument)) {
      positional.push_back(argument);
      continue;
    }
    const std::string name = argument.substr(0, argument.find('='));
    const size_t index =
        std::find(tensors.names.begin(), tensors.names.end(), name) - tensors.names.begin();
    TWITE_REQUIRE(index < values.size(), "there is no ", GetKindName(tensors), " '", name, "'; ",
                  ListNames(tensors));
    TWITE_REQUIRE(!values[index], DescribeTensor(tensors, index), " is given twice");
    values[index] = GetArgumentValue(argument);
  }
  for (const std::string& argument : positional) {
    *std::find(values.begin(), values.end(), std::nullopt) = argument;
  }
  return values;
}

absl::StatusOr<TensorSources> ReadSources(const std::vector<std::string>& arguments,
                                          const TensorNames& tensors) {
  std::vector<std::string> archives;
  std::vector<std::string> others;
  for (const std::string& argument : arguments) {
    const bool is_archive = IsNpz(argument) && !IsNamedArgument(argument) && FileExists(argument);
    (is_archive ? archives : others).push_back(argument);
  }
  TWITE_ASSIGN(const auto values, MatchArguments(others, tensors));
  TensorSources sources(values.size());
  for (size_t index = 0; index < values.size(); ++index) {
    if (const std::optional<std::string>& value = values[index]) {
      TWITE_ASSIGN(sources[index],
                   WithErrorContext(absl::StrCat(*value, " for ", DescribeTensor(tensors, index)),
                                    ReadSource(*value, tensors, index)));
    }
  }
  for (const std::string& path : archives) {
    TWITE_TRY(WithErrorContext(path, FillFromArchive(path, tensors, sources)));
  }
  return sources;
}

}  // namespace twite::cli
