#ifndef TWITE_TOOLS_TWITE_COMMANDS_INPUTS_H_
#define TWITE_TOOLS_TWITE_COMMANDS_INPUTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/twite/commands/loaded_model.h"

namespace twite::cli {

struct InputOptions {
  // MatchArguments matches each of these three lists to the inputs.
  std::vector<std::string> arguments;  // Each is a file or a list of literal values.
  std::vector<std::string> shapes;
  std::vector<std::string> ranges;  // Each is the LOW,HIGH range of random values.
  // If `seed` is set or `arguments` is empty, inputs without an argument get random values.
  std::optional<uint64_t> seed;

  // These options for images and audio override the model's metadata.
  std::optional<std::pair<float, float>> pixel_range;
  std::vector<float> mean;
  std::vector<float> deviation;
  std::optional<uint32_t> sample_rate;
};

// Returns the paths of the files that a command may read: the model and its inputs.
std::vector<std::string> ListInputPaths(const ModelOptions& model, const InputOptions& inputs);

// Sets the shape and the values of every input of `model`. Returns notes for the user on implicit
// conversions.
absl::StatusOr<std::vector<std::string>> SetInputs(const InputOptions& options, LoadedModel& model);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_INPUTS_H_
