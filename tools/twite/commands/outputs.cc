#include "tools/twite/commands/outputs.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/twite/formats/conversions.h"
#include "tools/twite/formats/files.h"
#include "tools/twite/formats/labels.h"
#include "tools/twite/formats/npy.h"
#include "tools/twite/formats/zip.h"
#include "twite/tensor_text.h"

namespace twite::cli {
namespace {

constexpr int64_t kMaxPrintedValues = 100;
constexpr int kDefaultTopCount = 5;

struct Output {
  const Tensor& values() const { return dequantized ? *dequantized : *tensor; }
  std::string subject() const { return absl::StrCat("output '", name, "'"); }

  std::string_view name;
  const Tensor* tensor;
  std::optional<Tensor> dequantized;
  std::string saved_as;
  // `top` and `value_names` are null unless labels apply to the output.
  Json top;
  Json value_names;
};

absl::StatusOr<std::vector<Output>> ReadOutputs(const Runner& runner, bool raw) {
  std::vector<Output> outputs;
  for (const Tensor* tensor : runner.outputs()) {
    Output output{runner.output_names()[outputs.size()], tensor};
    TWITE_REQUIRE(tensor->data() != nullptr, output.subject(), " is never computed");
    if (!raw && tensor->is_quantized() && kAnyIntegerTypes.contains(tensor->type())) {
      TWITE_ASSIGN(output.dequantized, ToFloat32(*tensor));
    }
    outputs.push_back(std::move(output));
  }
  return outputs;
}

absl::Status SaveOutputs(const OutputOptions& options, const Runner& runner,
                         std::vector<Output>& outputs) {
  if (!options.output_directory) return absl::OkStatus();
  // All outputs are encoded first, so that one that cannot be saved leaves no partial result.
  std::vector<std::string> contents(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    TWITE_ASSIGN(contents[i],
                 WithErrorContext(outputs[i].subject(), EncodeNpy(outputs[i].values())));
  }
  std::error_code error;
  std::filesystem::create_directories(*options.output_directory, error);
  TWITE_REQUIRE(!error, *options.output_directory,
                ": cannot create the directory: ", error.message());
  const std::vector<std::string> paths = ListOutputPaths(options, runner);
  for (size_t i = 0; i < outputs.size(); ++i) {
    TWITE_TRY(WithErrorContext(paths[i], WriteFile(paths[i], contents[i], options.overwrite)));
    outputs[i].saved_as = paths[i];
  }
  return absl::OkStatus();
}

absl::Status RankScores(const Labels& labels, const OutputOptions& options, Output& output) {
  if (labels.MatchesOutput(output.values())) {
    TWITE_ASSIGN(output.top,
                 labels.GetTopScores(output.values(), options.top.value_or(kDefaultTopCount)));
  }
  return absl::OkStatus();
}

absl::Status ApplyLabelFile(const OutputOptions& options, std::vector<Output>& outputs) {
  TWITE_ASSIGN(const std::string text, ReadFile(*options.labels_path));
  TWITE_ASSIGN(const Labels labels, Labels::Parse(text));
  std::vector<std::string> unmatched_outputs;
  for (Output& output : outputs) {
    TWITE_TRY(RankScores(labels, options, output));
    if (output.top.is_null()) unmatched_outputs.push_back(output.tensor->ToString());
  }
  TWITE_REQUIRE(unmatched_outputs.size() < outputs.size(), "it has ", labels.size(),
                " labels, but the outputs are ", absl::StrJoin(unmatched_outputs, ", "));
  return absl::OkStatus();
}

absl::Status ApplyPackedLabels(const OutputOptions& options, const LoadedModel& model,
                               Output& output) {
  TWITE_ASSIGN(const TensorMetadata metadata, model.ReadTensorMetadata(*output.tensor));
  const bool has_value_labels = metadata.axis_labels.empty();
  const std::string file(has_value_labels ? metadata.value_labels : metadata.axis_labels);
  if (file.empty()) return absl::OkStatus();
  TWITE_ASSIGN(const std::string text, WithErrorContext(model.path, ReadFromZip(model.path, file)));
  TWITE_ASSIGN(const Labels labels, WithErrorContext(file, Labels::Parse(text)));
  if (!has_value_labels) return RankScores(labels, options, output);
  if (output.tensor->size() <= kMaxPrintedValues) {
    TWITE_ASSIGN(output.value_names, labels.GetValueLabels(output.values()));
  }
  return absl::OkStatus();
}

// Unreadable packed labels are returned as a note, so that the values are still printed.
absl::StatusOr<std::string> ApplyLabels(const OutputOptions& options, const LoadedModel& model,
                                        std::vector<Output>& outputs) {
  if (options.labels_path) {
    TWITE_TRY(WithErrorContext(*options.labels_path, ApplyLabelFile(options, outputs)));
    return "";
  }
  if (!options.top && (options.all_values || options.raw || options.output_directory)) return "";
  absl::Status packed_label_status;
  for (Output& output : outputs) {
    packed_label_status.Update(ApplyPackedLabels(options, model, output));
    if (options.top && output.top.is_null()) {
      TWITE_TRY(RankScores(Labels::CreateIndexLabels(output.values()), options, output));
    }
  }
  return packed_label_status.ok() ? "" : absl::StrCat("No labels: ", packed_label_status.message());
}

std::string FormatTop(const Json& samples) {
  std::string text;
  for (size_t sample = 0; sample < samples.size(); ++sample) {
    if (samples.size() > 1) absl::StrAppend(&text, "sample ", sample, "\n");
    for (const Json& item : samples[sample]) {
      const Json& score = item["score"];
      absl::StrAppendFormat(
          &text, "%10s  %s\n",
          score.is_number() ? absl::StrFormat("%.4f", score.get<double>()) : FormatText(score),
          FormatText(item["label"]));
    }
  }
  return text;
}

std::string FormatValues(const Tensor& tensor, bool all) {
  if (all || tensor.size() <= kMaxPrintedValues) return PrintElements(tensor);
  return absl::StrCat(PrintElements(tensor, {0, kMaxPrintedValues}), ",... (",
                      tensor.size() - kMaxPrintedValues, " more; see --all)");
}

std::string FormatOutput(const OutputOptions& options, const Output& output) {
  const bool saved = !output.saved_as.empty();
  std::string text = absl::StrCat(EscapeControlCharacters(output.name), ": ", *output.tensor,
                                  output.dequantized ? ", dequantized" : "",
                                  saved ? ", saved as " : "", output.saved_as, "\n");
  if (!output.top.is_null()) return text + FormatTop(output.top);
  if (!saved) absl::StrAppend(&text, FormatValues(output.values(), options.all_values), "\n");
  if (!output.value_names.is_null()) absl::StrAppend(&text, FormatText(output.value_names), "\n");
  return text;
}

Json DescribeOutput(const Output& output) {
  Json json = {{"name", output.name},
               {"type", Name(output.tensor->type())},
               {"shape", ToJson(output.tensor->shape())},
               {"dequantized", output.dequantized.has_value()}};
  if (!output.top.is_null()) json["top"] = output.top;
  if (!output.value_names.is_null()) json["labels"] = output.value_names;
  if (!output.saved_as.empty()) {
    json["saved_as"] = output.saved_as;
    return json;
  }
  Json& values = json["values"] = Json::array();
  for (int64_t i = 0; i < output.tensor->size(); ++i) values.push_back(ToJson(output.values(), i));
  return json;
}

// Splits each output into samples. `row_offsets` applies to the outputs whose row count equals its
// last offset. Every other output must have one row for each sample.
absl::StatusOr<std::vector<Samples>> SplitIntoSamples(const std::vector<Output>& outputs,
                                                      absl::Span<const int64_t> row_offsets) {
  const auto is_covered = [&](const Output& output) {
    return !row_offsets.empty() && output.tensor->rank() > 0 &&
           output.tensor->dim(0) == row_offsets.back();
  };
  // If the offsets match no output, they are applied to all, so that the error shows the mismatch.
  const bool covers_none = std::none_of(outputs.begin(), outputs.end(), is_covered);
  std::vector<Samples> split_outputs;
  for (const Output& output : outputs) {
    const auto offsets =
        covers_none || is_covered(output) ? row_offsets : absl::Span<const int64_t>();
    TWITE_ASSIGN(Samples samples,
                 WithErrorContext(output.subject(), Samples::Of(*output.tensor, offsets)));
    split_outputs.push_back(std::move(samples));
    const int64_t batch_size =
        row_offsets.empty() ? split_outputs[0].size() : std::ssize(row_offsets) - 1;
    TWITE_TRY(
        WithErrorContext(output.subject(), CheckBatchSize(*output.tensor, batch_size, offsets)));
  }
  return split_outputs;
}

absl::StatusOr<std::string> FormatBySample(const OutputOptions& options,
                                           const std::vector<Output>& outputs) {
  TWITE_ASSIGN(const std::vector<Samples> samples, SplitIntoSamples(outputs, options.row_offsets));
  std::string text;
  for (int64_t sample = 0; !samples.empty() && sample < samples[0].size(); ++sample) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      TWITE_ASSIGN(const ElementRange bounds, samples[i].Bounds(sample));
      AppendElements(outputs[i].values(), bounds, text);
      text += i + 1 < outputs.size() ? '\t' : '\n';
    }
  }
  return text;
}

}  // namespace

std::vector<std::string> ListOutputPaths(const OutputOptions& options, const Runner& runner) {
  std::vector<std::string> paths;
  if (!options.output_directory) return paths;
  const std::filesystem::path directory = *options.output_directory;
  paths.reserve(runner.outputs().size());
  for (size_t i = 0; i < runner.outputs().size(); ++i) {
    paths.push_back((directory / absl::StrCat("output_", i, ".npy")).string());
  }
  return paths;
}

absl::StatusOr<Report> ReportOutputs(const OutputOptions& options, const LoadedModel& model) {
  TWITE_ASSIGN(std::vector<Output> outputs, ReadOutputs(model.runner, options.raw));
  Report report = {.json = {{"outputs", Json::array()}}};
  if (options.per_sample) {
    TWITE_ASSIGN(report.text, FormatBySample(options, outputs));
    TWITE_TRY(SaveOutputs(options, model.runner, outputs));
    return report;
  }
  TWITE_ASSIGN(const std::string note, ApplyLabels(options, model, outputs));
  if (!note.empty()) report.notes.push_back(note);
  TWITE_TRY(SaveOutputs(options, model.runner, outputs));
  for (const Output& output : outputs) {
    if (options.json) {
      report.json["outputs"].push_back(DescribeOutput(output));
    } else {
      report.text += FormatOutput(options, output);
    }
  }
  return report;
}

}  // namespace twite::cli
