#ifndef TWITE_TOOLS_TWITE_COMMANDS_PROFILE_H_
#define TWITE_TOOLS_TWITE_COMMANDS_PROFILE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "tools/twite/commands/inputs.h"
#include "tools/twite/commands/loaded_model.h"
#include "tools/twite/commands/timing.h"
#include "tools/twite/reporting/report.h"

namespace twite::cli {

struct ProfileOptions {
  ModelOptions model;
  InputOptions inputs;
  DurationOptions duration;
  // If this is set, the text lists only the `top` slowest steps.
  std::optional<int> top;
  std::optional<std::string> trace_path;
  std::optional<std::string> html_path;
  bool overwrite = false;
};

// Executes `twite profile`.
absl::StatusOr<Report> ExecuteProfile(const ProfileOptions& options);

// Profiles a loaded `model` whose inputs are already set.
absl::StatusOr<Report> ProfileModel(const ProfileOptions& options, LoadedModel& model);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_PROFILE_H_
