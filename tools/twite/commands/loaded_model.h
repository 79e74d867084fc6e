#ifndef TWITE_TOOLS_TWITE_COMMANDS_LOADED_MODEL_H_
#define TWITE_TOOLS_TWITE_COMMANDS_LOADED_MODEL_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/twite/formats/metadata.h"
#include "twite/twite.h"

namespace twite::cli {

struct ModelOptions {
  std::string path;
  std::optional<std::string> signature;
  KernelSet kernels = KernelSet::kAll;
  int threads = 1;
  bool preserve_all_tensors = false;
  bool form_pipelines = true;
  std::vector<std::string> disabled_passes;
  std::function<void(const PassInfo&)> pass_observer;
  std::optional<double> time_limit;  // The unit is seconds.
};

// A model and the entry point that ModelOptions selects.
struct LoadedModel {
  // Returns the metadata of an input or output `tensor`. It is parsed on demand, so that corrupt
  // metadata fails only the features that need it.
  absl::StatusOr<TensorMetadata> ReadTensorMetadata(const Tensor& tensor) const;

  std::string path;
  Interpreter interpreter;
  Runner runner;
};

// Fails with the list of pass names unless `registry` has a pass called `name`.
absl::Status CheckPassName(const Registry& registry, std::string_view name);

absl::StatusOr<LoadedModel> LoadModel(const ModelOptions& options);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_LOADED_MODEL_H_
