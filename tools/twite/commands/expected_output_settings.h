// The run count and tolerances that a .npz file of expected outputs may specify.
#ifndef TWITE_TOOLS_TWITE_COMMANDS_EXPECTED_OUTPUT_SETTINGS_H_
#define TWITE_TOOLS_TWITE_COMMANDS_EXPECTED_OUTPUT_SETTINGS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/twite/commands/difference.h"
#include "twite/interpreter.h"

namespace twite::cli {

struct ExpectedOutputSettings {
  // Reads the arrays "steps", "atol" and "rtol" of the file at `path`. An array is ignored if an
  // input or output of `runner` has the same name.
  static absl::StatusOr<ExpectedOutputSettings> Read(const std::string& path, const Runner& runner);

  std::optional<int> runs;
  // This has one entry for each output, or is empty.
  std::vector<Tolerance> tolerances;
};

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_EXPECTED_OUTPUT_SETTINGS_H_
