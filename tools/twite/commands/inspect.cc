#include "tools/twite/commands/inspect.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"

#include "tools/twite/formats/files.h"
#include "tools/twite/formats/zip.h"
#include "tools/twite/reporting/pass_recorder.h"
#include "tools/twite/reporting/plan.h"

namespace twite::cli {
namespace {

// Allocates tensors, and runs `model` only if it has data-dependent shapes or loops.
absl::Status ResolvePlan(LoadedModel& model) {
  TWITE_TRY(model.runner.AllocateTensors());
  const std::vector<StepInfo> plan = model.runner.Plan();
  const auto is_undecided = [](const StepInfo& step) { return step.kernel == "undecided"; };
  if (model.interpreter.model()->subgraphs().size() == 1 &&
      std::none_of(plan.begin(), plan.end(), is_undecided)) {
    return absl::OkStatus();
  }
  return model.runner.Invoke();
}

Json DescribeTensors(absl::Span<Tensor* const> tensors, absl::Span<const std::string_view> names,
                     const LoadedModel& model) {
  Json rows = Json::array();
  for (const Tensor* tensor : tensors) {
    const TensorMetadata metadata = model.ReadTensorMetadata(*tensor).value_or(TensorMetadata());
    const Shape& signature = model.runner.subgraph().tensors[tensor->index()].shape_signature;
    Json row = {{"name", names[rows.size()]},
                {"index", tensor->index()},
                {"type", Name(tensor->type())},
                {"shape", ToJson(tensor->shape())}};
    if (std::count(signature.begin(), signature.end(), -1) > 0) {
      row["shape_signature"] = ToJson(signature);
    }
    if (const auto& quantization = tensor->quantization()) {
      row["scales"] = quantization->scales;
      row["zero_points"] = quantization->zero_points;
    }
    if (!metadata.mean.empty()) row.update({{"mean", metadata.mean}, {"std", metadata.deviation}});
    if (metadata.sample_rate > 0) row["sample_rate"] = metadata.sample_rate;
    const auto labels = metadata.axis_labels.empty() ? metadata.value_labels : metadata.axis_labels;
    if (!labels.empty()) row["labels"] = labels;
    if (!metadata.description.empty()) row["description"] = metadata.description;
    rows.push_back(std::move(row));
  }
  return rows;
}

Json DescribeSignatures(const Model& model) {
  const auto names = [](const std::vector<NamedTensor>& tensors) {
    Json list = Json::array();
    for (const NamedTensor& tensor : tensors) list.push_back(tensor.name);
    return list;
  };
  Json rows = Json::array();
  for (const SignatureInfo& signature : model.signatures()) {
    rows.push_back({{"key", signature.key},
                    {"subgraph", signature.subgraph},
                    {"inputs", names(signature.inputs)},
                    {"outputs", names(signature.outputs)}});
  }
  return rows;
}

// Counts the operators of all subgraphs, and lists the most frequent first.
Json CountOperators(const Model& model) {
  std::map<std::pair<std::string, bool>, int> counts;
  for (const SubgraphInfo& subgraph : model.subgraphs()) {
    for (const OperatorInfo& op : subgraph.operators) {
      ++counts[{GetOperatorName(op), BuiltinRegistry()->Find(op) != nullptr}];
    }
  }
  std::multimap<int, Json> by_count;
  for (const auto& [op, count] : counts) {
    by_count.emplace(-count,
                     Json{{"operator", op.first}, {"count", count}, {"supported", op.second}});
  }
  Json rows = Json::array();
  for (const auto& [count, row] : by_count) rows.push_back(row);
  return rows;
}

// Returns the size of the model's constants. A buffer that several tensors share counts once.
uint64_t CountWeightBytes(const Model& model) {
  std::set<const uint8_t*> seen;
  uint64_t bytes = 0;
  for (const SubgraphInfo& subgraph : model.subgraphs()) {
    for (const TensorInfo& tensor : subgraph.tensors) {
      if (seen.insert(tensor.stored.data()).second) bytes += tensor.stored.size();
    }
  }
  return bytes;
}

Json DescribeMetadata(const absl::StatusOr<Metadata>& metadata) {
  if (!metadata.ok()) return {{"error", metadata.status().message()}, {"entries", Json::array()}};
  Json entries = Json::array();
  for (const auto& [name, bytes] : metadata->entries) {
    Json& entry = entries.emplace_back(Json{{"name", name}, {"bytes", bytes.size()}});
    const std::string_view text = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    if (text.size() <= 80 && std::all_of(text.begin(), text.end(), absl::ascii_isprint)) {
      entry["text"] = text;
    }
  }
  return {{"name", metadata->name},
          {"description", metadata->description},
          {"version", metadata->version},
          {"author", metadata->author},
          {"license", metadata->license},
          {"converter", metadata->converter},
          {"entries", entries}};
}

Json ListPackedFiles(const std::string& path) {
  Json rows = Json::array();
  for (const ZipEntry& entry : ListZip(path).value_or(std::vector<ZipEntry>())) {
    rows.push_back({{"name", entry.name}, {"bytes", entry.size}});
  }
  return rows;
}

std::string FormatShape(const Json& shape) { return shape.is_null() ? "" : Serialize(shape); }

std::string FormatShortList(const Json& values) {
  return values.size() > 4 ? absl::StrCat(values.size(), " values") : FormatText(values);
}

std::string FormatSupport(const Json& supported) { return supported ? "" : "unsupported"; }

std::string FormatModel(const Json& model) {
  const Column tensors[] = {{"name", "name"},
                            {"type", "type"},
                            {"shape", "shape", FormatShape},
                            {"resizable", "shape_signature", FormatShape},
                            {"scale", "scales", FormatShortList},
                            {"zero point", "zero_points", FormatShortList},
                            {"mean", "mean"},
                            {"std", "std"},
                            {"sample rate", "sample_rate"},
                            {"labels", "labels"},
                            {"description", "description"}};
  const Column files[] = {{"name", "name"}, {"size", "bytes", FormatBytes}, {"text", "text"}};
  const Json& metadata = model["metadata"];
  return absl::StrCat(
      FormatFields(model, {{"Model", "model"},
                           {"File", "file_bytes", FormatBytes},
                           {"Weights", "weight_bytes", FormatBytes},
                           {"Arena", "arena_bytes", FormatBytes},
                           {"Multiply-accumulates", "multiply_accumulates", FormatCount},
                           {"Subgraphs", "subgraphs"},
                           {"Cannot run", "error"}}),
      FormatSection("Inputs", FormatTable(model["inputs"], tensors)),
      FormatSection("Outputs", FormatTable(model["outputs"], tensors)),
      FormatSection("Signatures",
                    FormatTable(model["signatures"],
                                {{"key", "key"}, {"inputs", "inputs"}, {"outputs", "outputs"}})),
      FormatSection("Operators",
                    FormatTable(model["operators"], {{"count", "count"},
                                                     {"operator", "operator"},
                                                     {"", "supported", FormatSupport}})),
      FormatSection("About", FormatFields(metadata, {{"name", "name"},
                                                     {"description", "description"},
                                                     {"version", "version"},
                                                     {"author", "author"},
                                                     {"license", "license"},
                                                     {"converter", "converter"},
                                                     {"error", "error"}})),
      FormatSection("Metadata", FormatTable(metadata["entries"], files)),
      FormatSection("Packed files", FormatTable(model["packed_files"], files)));
}

std::string FormatPlan(const Json& steps) {
  return FormatSection("Plan", FormatTable(steps, {{"step", "step"},
                                                   {"node", "node"},
                                                   {"operator", "operator"},
                                                   {"kernel", "kernel"},
                                                   {"inputs", "inputs", FormatOperands},
                                                   {"outputs", "outputs", FormatOperands},
                                                   {"why reference", "why_reference"}}));
}

absl::Status CheckDumpedPass(const std::string& name, const ModelOptions& options) {
  TWITE_REQUIRE(std::ranges::count(options.disabled_passes, name) == 0, "pass '", name,
                "' is disabled by --disable-pass");
  return CheckPassName(*BuiltinRegistry(options.kernels), name);
}

void AddGraphs(const std::string& pass_name, const PassRecorder& recorder, Report& report) {
  const Json graphs = recorder.DescribeGraphs();
  report.json.update({{"after_pass", pass_name}, {"graphs", graphs}});
  report.text += FormatGraphs(pass_name, graphs);
  if (graphs.empty()) {
    report.notes.push_back(absl::StrCat(
        "Pass '", pass_name, "' did not run, because the graph is invalid for these inputs."));
  }
}

}  // namespace

absl::StatusOr<Report> ExecuteInspect(const InspectOptions& options) {
  if (options.after_pass) {
    TWITE_TRY(WithErrorContext("--after", CheckDumpedPass(*options.after_pass, options.model)));
  }
  PassRecorder recorder(options.after_pass);
  ModelOptions model_options = options.model;
  model_options.time_limit = model_options.time_limit.value_or(10);
  if (options.after_pass || options.pass_times) {
    model_options.pass_observer = [&](const PassInfo& pass) { recorder.Record(pass); };
  }
  TWITE_ASSIGN(LoadedModel loaded, LoadModel(model_options));
  const Model& model = *loaded.interpreter.model();
  const Runner& runner = loaded.runner;
  absl::Status status = SetInputs(options.inputs, loaded).status();
  if (!options.inputs.arguments.empty() || !options.inputs.shapes.empty()) TWITE_TRY(status);
  if (status.ok()) status = ResolvePlan(loaded);

  Json json = {{"model", options.model.path},
               {"file_bytes", model.bytes().size()},
               {"weight_bytes", CountWeightBytes(model)},
               {"subgraphs", model.subgraphs().size()}};
  if (runner.is_allocated()) json["arena_bytes"] = runner.arena_size();
  if (status.ok()) {
    uint64_t multiply_accumulates = 0;
    for (const StepInfo& step : runner.Plan()) multiply_accumulates += step.multiply_accumulates;
    json["multiply_accumulates"] = multiply_accumulates;
  } else {
    json["error"] = status.message();
  }
  json.update({{"inputs", DescribeTensors(runner.inputs(), runner.input_names(), loaded)},
               {"outputs", DescribeTensors(runner.outputs(), runner.output_names(), loaded)},
               {"signatures", DescribeSignatures(model)},
               {"operators", CountOperators(model)},
               {"metadata", DescribeMetadata(Metadata::FromModel(model))},
               {"packed_files", ListPackedFiles(options.model.path)}});
  std::string text = FormatModel(json);
  Report report = {.json = std::move(json), .text = std::move(text)};
  if (options.pass_times) report.text += FormatPassTimes(report.json["passes"] = recorder.times());
  if (options.after_pass) {
    AddGraphs(*options.after_pass, recorder, report);
  } else if (options.plan) {
    report.text += FormatPlan(report.json["steps"] = DescribeSteps(runner));
  }
  return report;
}

}  // namespace twite::cli
