#ifndef TWITE_TOOLS_TWITE_COMMANDS_CHECK_H_
#define TWITE_TOOLS_TWITE_COMMANDS_CHECK_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/twite/commands/inputs.h"
#include "tools/twite/commands/loaded_model.h"
#include "tools/twite/reporting/report.h"

namespace twite::cli {

struct CheckOptions {
  ModelOptions model;
  InputOptions inputs;
  // These files or literal values are matched to the outputs.
  std::vector<std::string> expected;
  // `tolerance` and `runs` override the settings in a .npz file of expected outputs. `tolerance` is
  // the maximum Difference::relative that passes.
  std::optional<double> tolerance;
  // Several runs exercise a model with state.
  std::optional<int> runs;
};

// Executes `twite check`.
absl::StatusOr<Report> ExecuteCheck(const CheckOptions& options);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_CHECK_H_
