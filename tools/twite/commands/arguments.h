// Matches command-line arguments to a model's inputs or outputs.
#ifndef TWITE_TOOLS_TWITE_COMMANDS_ARGUMENTS_H_
#define TWITE_TOOLS_TWITE_COMMANDS_ARGUMENTS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace twite::cli {

// The names of either the inputs or the outputs of an entry point.
struct TensorNames {
  bool is_input;
  absl::Span<const std::string_view> names;
};

// Returns the value for each of `tensors`: that of its NAME=VALUE argument, or else the next
// positional argument, or nullopt if none is left.
absl::StatusOr<std::vector<std::optional<std::string>>> MatchArguments(
    const std::vector<std::string>& arguments, const TensorNames& tensors);

// Returns whether `text` is a list of literal values, and not the path of a file.
bool IsLiteralArgument(const std::string& text);

// Returns the VALUE of an `argument` of the form NAME=VALUE, or else the whole argument.
std::string GetArgumentValue(const std::string& argument);

// The contents of a file, or the text of literal values.
struct TensorSource {
  std::string label;  // Error messages show this path or text.
  std::string bytes;
  bool is_literal = false;
  std::string archive;  // This is the path of the enclosing .npz file, or empty.
};

// Matches `arguments` to `tensors`, and reads the files among them. A positional .npz file supplies
// each array to the tensor of the same name, or to the index in an array name such as "in0",
// "output_1" or "arr_2".
absl::StatusOr<std::vector<std::optional<TensorSource>>> ReadSources(
    const std::vector<std::string>& arguments, const TensorNames& tensors);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_ARGUMENTS_H_
