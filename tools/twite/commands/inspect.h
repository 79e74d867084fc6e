#ifndef TWITE_TOOLS_TWITE_COMMANDS_INSPECT_H_
#define TWITE_TOOLS_TWITE_COMMANDS_INSPECT_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "tools/twite/commands/inputs.h"
#include "tools/twite/commands/loaded_model.h"
#include "tools/twite/reporting/report.h"

namespace twite::cli {

struct InspectOptions {
  ModelOptions model;
  InputOptions inputs;
  bool plan = false;
  // With `plan`, the report has the graph after this pass instead of the execution plan.
  std::optional<std::string> after_pass;
  bool pass_times = false;
};

// Executes `twite inspect`. If the model loads but cannot run, the report includes the error.
absl::StatusOr<Report> ExecuteInspect(const InspectOptions& options);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_INSPECT_H_
