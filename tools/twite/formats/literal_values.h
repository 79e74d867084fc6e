// Parses literal values on the command line: numbers, true, false or JSON strings, such as 1,.5,nan
// or "a","b". Either commas or whitespace separate them, and one pair of brackets may enclose them.
#ifndef TWITE_TOOLS_TWITE_FORMATS_LITERAL_VALUES_H_
#define TWITE_TOOLS_TWITE_FORMATS_LITERAL_VALUES_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "twite/tensor.h"

namespace twite::cli {

// Returns whether `text` looks like literal values, even malformed ones, and not like a path or
// NAME=VALUE.
bool AreLiteralValues(std::string_view text);

// Parses `text` to a rank-1 tensor that ConvertValues can write to `target`. If `target` is
// quantized, the numbers are dequantized values.
absl::StatusOr<Tensor> ParseLiteralValues(std::string_view text, const Tensor& target);

// Parses "1,224,224,3" or "1x224x224x3". An empty `text` is the shape of a scalar.
absl::StatusOr<Shape> ParseShape(std::string_view text);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_LITERAL_VALUES_H_
