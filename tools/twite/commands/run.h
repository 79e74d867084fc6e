#ifndef TWITE_TOOLS_TWITE_COMMANDS_RUN_H_
#define TWITE_TOOLS_TWITE_COMMANDS_RUN_H_

#include "absl/status/statusor.h"
#include "tools/twite/commands/inputs.h"
#include "tools/twite/commands/loaded_model.h"
#include "tools/twite/commands/outputs.h"

namespace twite::cli {

struct RunOptions {
  ModelOptions model;
  InputOptions inputs;
  OutputOptions outputs;
};

// Executes `twite run`.
absl::StatusOr<Report> ExecuteRun(const RunOptions& options);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_RUN_H_
