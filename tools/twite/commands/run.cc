#include "tools/twite/commands/run.h"

#include <string>
#include <vector>

#include "tools/twite/formats/files.h"

namespace twite::cli {

absl::StatusOr<Report> ExecuteRun(const RunOptions& options) {
  TWITE_ASSIGN(LoadedModel model, LoadModel(options.model));
  std::vector<std::string> input_paths = ListInputPaths(options.model, options.inputs);
  if (options.outputs.labels_path) input_paths.push_back(*options.outputs.labels_path);
  TWITE_TRY(CheckOutputPaths(ListOutputPaths(options.outputs, model.runner), input_paths,
                             options.outputs.overwrite));
  TWITE_ASSIGN(const std::vector<std::string> notes, SetInputs(options.inputs, model));
  TWITE_TRY(WithErrorContext(options.model.path, model.runner.Invoke()));
  TWITE_ASSIGN(Report report, ReportOutputs(options.outputs, model));
  report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
  if (options.inputs.arguments.empty() && !options.inputs.seed && !model.runner.inputs().empty()) {
    report.notes.emplace_back("No input files were given, so the inputs are random (--seed 0).");
  }
  return report;
}

}  // namespace twite::cli
