#include "tools/twite/commands/loaded_model.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "tools/twite/formats/files.h"

namespace twite::cli {
namespace {

absl::StatusOr<std::shared_ptr<const Registry>> CreateRegistry(const ModelOptions& options) {
  const std::shared_ptr<const Registry>& builtin = BuiltinRegistry(options.kernels);
  if (options.disabled_passes.empty()) return builtin;
  auto registry = std::make_shared<Registry>(*builtin);
  for (const std::string& name : options.disabled_passes) {
    TWITE_TRY(WithErrorContext("--disable-pass", CheckPassName(*builtin, name)));
    registry->RemovePass(name);
  }
  return registry;
}

}  // namespace

absl::Status CheckPassName(const Registry& registry, std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(registry.passes().size());
  for (const Pass& pass : registry.passes()) names.push_back(pass.name);
  TWITE_REQUIRE(!names.empty(), "there is no pass '", name, "'; this kernel set runs no passes");
  TWITE_REQUIRE(std::ranges::find(names, name) != names.end(), "there is no pass '", name,
                "'; the passes are '", absl::StrJoin(names, "', '"), "'");
  return absl::OkStatus();
}

absl::StatusOr<TensorMetadata> LoadedModel::ReadTensorMetadata(const Tensor& tensor) const {
  TWITE_ASSIGN(const Metadata metadata,
               WithErrorContext(path, Metadata::FromModel(*interpreter.model())));
  return metadata.Find(runner.subgraph_index(), tensor.index());
}

absl::StatusOr<LoadedModel> LoadModel(const ModelOptions& options) {
  TWITE_ASSIGN(auto model, Model::FromFile(options.path));
  TWITE_ASSIGN(auto registry, CreateRegistry(options));
  const InterpreterOptions settings = {.num_threads = options.threads,
                                       .preserve_all_tensors = options.preserve_all_tensors,
                                       .pass_observer = options.pass_observer};
  TWITE_ASSIGN(Interpreter interpreter,
               WithErrorContext(options.path, Interpreter::Create(std::move(model),
                                                                  std::move(registry), settings)));
  if (options.time_limit) {
    TWITE_ASSIGN(const auto limit, MakeTimeLimit(*options.time_limit));
    interpreter.SetTimeLimit(limit);
  }
  TWITE_ASSIGN(Runner runner,
               WithErrorContext(options.path, options.signature
                                                  ? interpreter.GetSignature(*options.signature)
                                                  : interpreter.GetSubgraph(0)));
  if (!options.form_pipelines) runner.DisablePipelines();
  return LoadedModel{options.path, std::move(interpreter), std::move(runner)};
}

}  // namespace twite::cli
