#ifndef TWITE_TOOLS_TWITE_COMMANDS_OUTPUTS_H_
#define TWITE_TOOLS_TWITE_COMMANDS_OUTPUTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/twite/commands/loaded_model.h"
#include "tools/twite/reporting/report.h"

namespace twite::cli {

struct OutputOptions {
  bool all_values = false;
  bool raw = false;
  std::optional<std::string> output_directory;
  bool overwrite = false;
  std::optional<std::string> labels_path;
  std::optional<int> top;
  bool per_sample = false;
  std::vector<int64_t> row_offsets;
  // Listing every value is slow, so the report's JSON has the values only if this is set.
  bool json = false;
};

// Returns the path that ReportOutputs writes for each output, or none without `output_directory`.
std::vector<std::string> ListOutputPaths(const OutputOptions& options, const Runner& runner);

// Describes the outputs of the latest run, and saves them if `options.output_directory` is set.
absl::StatusOr<Report> ReportOutputs(const OutputOptions& options, const LoadedModel& model);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_OUTPUTS_H_
