#include "tools/twite/commands/inputs.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "tools/twite/commands/arguments.h"
#include "tools/twite/commands/random_inputs.h"
#include "tools/twite/formats/audio.h"
#include "tools/twite/formats/conversions.h"
#include "tools/twite/formats/files.h"
#include "tools/twite/formats/image.h"
#include "tools/twite/formats/literal_values.h"
#include "tools/twite/formats/npy.h"
#include "tools/twite/formats/npy_header.h"

namespace twite::cli {
namespace {

// Returns whether `bytes` is a plain-text table of numbers, such as a CSV file without a header.
bool IsTextOfNumbers(std::string_view bytes) {
  bytes = absl::StripPrefix(bytes, "\xEF\xBB\xBF");
  return bytes.find_first_not_of("0123456789+-.eE,; \t\r\n[]") == std::string_view::npos &&
         bytes.find_first_of("0123456789") != std::string_view::npos &&
         bytes.find_first_of(",; \t\n") != std::string_view::npos;
}

// Writes one input from a source in any supported format.
class InputWriter {
 public:
  InputWriter(const InputOptions& options, LoadedModel& model, int input_index, bool has_shape)
      : options_(options),
        model_(model),
        input_index_(input_index),
        input_(*model.runner.inputs()[input_index]),
        has_shape_(has_shape),
        shape_signature_(has_shape
                             ? input_.shape()
                             : model.runner.subgraph().tensors[input_.index()].shape_signature) {}

  // The format is detected from the contents. Raw data can start with any signature, so the
  // extensions .bin and .raw override the detection.
  absl::Status Write(const TensorSource& source) {
    const std::string& bytes = source.bytes;
    if (source.is_literal) return WriteLiteral(bytes);
    if (source.label.ends_with(".bin") || source.label.ends_with(".raw")) return WriteRaw(bytes);
    if (IsNpy(bytes)) return WriteArray(bytes);
    if (IsImage(bytes)) return WriteImage(bytes);
    if (IsWav(bytes)) return WriteWav(bytes);
    TWITE_REQUIRE(bytes.size() == input_.byte_size(),
                  "it is not a .npy, PNG, JPEG or WAV file, nor the ", input_.byte_size(),
                  " raw bytes of ", input_);
    // A text file can have the byte size of the input by coincidence.
    TWITE_REQUIRE(!IsTextOfNumbers(bytes),
                  "it is a text file; give the values as an argument or a .npy file, or name raw "
                  "bytes .bin");
    return WriteRaw(bytes);
  }

  const std::string& note() const { return note_; }

 private:
  absl::Status Resize(const Shape& shape) { return model_.runner.ResizeInput(input_index_, shape); }

  // Resizes the last dynamic axis, if that can give the input exactly `count` elements.
  absl::Status ResizeToHold(int64_t count) {
    int axis = shape_signature_.rank() - 1;
    while (axis >= 0 && shape_signature_[axis] != -1) --axis;
    if (axis < 0) return absl::OkStatus();
    Shape shape = input_.shape();
    shape[axis] = 1;
    if (shape.NumElements() == 0 || count % shape.NumElements() != 0) return absl::OkStatus();
    shape[axis] = count / shape.NumElements();
    return Resize(shape);
  }

  absl::Status WriteArray(std::string_view bytes) {
    TWITE_ASSIGN(const Tensor array, DecodeNpy(bytes));
    if (!has_shape_) TWITE_TRY(Resize(array.shape()));
    TWITE_REQUIRE(array.size() == input_.size(), "the array is ", array, ", but --shape gives ",
                  input_.shape());
    return ConvertValues(array, input_);
  }

  absl::Status WriteLiteral(std::string_view text) {
    TWITE_ASSIGN(Tensor values, ParseLiteralValues(text, input_));
    if (values.size() == 1) {
      TWITE_ASSIGN(values, RepeatValue(values, input_.size()));
    }
    TWITE_TRY(ResizeToHold(values.size()));
    TWITE_REQUIRE(values.size() == input_.size(), "there are ", values.size(), " values, but ",
                  input_, " takes ", input_.size(), "; --shape resizes it");
    return ConvertValues(values, input_);
  }

  absl::Status WriteRaw(std::string_view bytes) {
    TWITE_REQUIRE(input_.type() != DataType::kString, "strings cannot be read from raw bytes");
    TWITE_TRY(ResizeToHold(std::ssize(bytes) / input_.element_size()));
    TWITE_REQUIRE(bytes.size() == input_.byte_size(), "it has ", bytes.size(), " bytes, but ",
                  input_, " takes ", input_.byte_size());
    TWITE_TRY(input_.WriteElements(input_.type(), bytes.data(), input_.size()));
    if (input_.type() == DataType::kBool) {
      for (uint8_t& byte : input_.values<uint8_t>()) byte = std::min<uint8_t>(byte, 1);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Normalization> ChooseNormalization() {
    if (const auto& range = options_.pixel_range) {
      return Normalization::FromRange(range->first, range->second);
    }
    if (!options_.mean.empty()) return Normalization{options_.mean, options_.deviation};
    TWITE_ASSIGN(const TensorMetadata metadata, model_.ReadTensorMetadata(input_));
    // As in the Task Library, a uint8 input receives unnormalized pixels regardless of the
    // metadata.
    if (!metadata.mean.empty() && input_.type() != DataType::kUInt8) {
      return Normalization{metadata.mean, metadata.deviation};
    }
    if (kAnyFloatTypes.contains(input_.type())) {
      note_ = "pixels are from 0 to 1; --pixel-range, or --mean with --std, changes that";
    }
    return Normalization::GetDefault(input_);
  }

  absl::Status WriteImage(std::string_view bytes) {
    TWITE_ASSIGN(const Image image, Image::Decode(bytes, input_));
    TWITE_ASSIGN(const Normalization normalization, ChooseNormalization());
    TWITE_TRY(Resize(image.GetPreferredShape(input_, shape_signature_)));
    return image.Write(normalization, input_);
  }

  absl::Status WriteWav(std::string_view bytes) {
    TWITE_ASSIGN(const TensorMetadata metadata, model_.ReadTensorMetadata(input_));
    TWITE_ASSIGN(std::vector<float> samples,
                 DecodeAudio(bytes, options_.sample_rate.value_or(metadata.sample_rate),
                             std::max(metadata.audio_channels, 1U)));
    if (input_.size() == 1) TWITE_TRY(ResizeToHold(std::ssize(samples)));
    if (std::ssize(samples) != input_.size()) {
      note_ = absl::StrCat("its ", samples.size(), " samples are ",
                           std::ssize(samples) > input_.size() ? "truncated" : "padded", " to ",
                           input_.size());
    }
    return WriteAudio(std::move(samples), input_);
  }

  const InputOptions& options_;
  LoadedModel& model_;
  int input_index_;
  Tensor& input_;
  bool has_shape_;  // If --shape has set the shape, a source cannot change it.
  Shape shape_signature_;
  std::string note_;
};

absl::Status SetShape(std::string_view text, Runner& runner, int input_index) {
  TWITE_ASSIGN(const Shape shape, ParseShape(text));
  return runner.ResizeInput(input_index, shape);
}

absl::Status FillInRange(std::string_view range, RandomInputs& random, Tensor& input) {
  TWITE_REQUIRE(AreLiteralValues(range), "'", range, "' is not a range such as 0,9");
  TWITE_ASSIGN(const Tensor bounds, ParseLiteralValues(range, Tensor(DataType::kFloat64)));
  TWITE_REQUIRE(bounds.size() == 2, "'", range, "' is not a range such as 0,9");
  return random.FillInRange(bounds.data<double>()[0], bounds.data<double>()[1], input);
}

}  // namespace

std::vector<std::string> ListInputPaths(const ModelOptions& model, const InputOptions& inputs) {
  std::vector<std::string> paths = {model.path};
  for (const std::string& argument : inputs.arguments) paths.push_back(GetArgumentValue(argument));
  return paths;
}

absl::StatusOr<std::vector<std::string>> SetInputs(const InputOptions& options,
                                                   LoadedModel& model) {
  Runner& runner = model.runner;
  const TensorNames tensors = {.is_input = true, .names = runner.input_names()};
  TWITE_ASSIGN(const auto shapes,
               WithErrorContext("--shape", MatchArguments(options.shapes, tensors)));
  TWITE_ASSIGN(const auto ranges,
               WithErrorContext("--range", MatchArguments(options.ranges, tensors)));
  TWITE_ASSIGN(const auto sources, ReadSources(options.arguments, tensors));
  RandomInputs random(model.runner.subgraph(), options.seed.value_or(0));
  std::vector<std::string> notes;
  for (int input_index = 0; input_index < std::ssize(sources); ++input_index) {
    const std::string subject = absl::StrCat("input '", tensors.names[input_index], "'");
    Tensor& input = *runner.inputs()[input_index];
    if (shapes[input_index])
      TWITE_TRY(WithErrorContext(subject, SetShape(*shapes[input_index], runner, input_index)));
    if (const std::optional<TensorSource>& source = sources[input_index]) {
      InputWriter writer(options, model, input_index, shapes[input_index].has_value());
      TWITE_TRY(
          WithErrorContext(absl::StrCat(source->label, " for ", subject), writer.Write(*source)));
      if (!writer.note().empty()) notes.push_back(absl::StrCat(source->label, ": ", writer.note()));
    } else if (ranges[input_index]) {
      TWITE_TRY(WithErrorContext(subject, FillInRange(*ranges[input_index], random, input)));
    } else {
      TWITE_REQUIRE(options.arguments.empty() || options.seed, subject,
                    " has no file; give one, or --seed for random values");
      TWITE_TRY(WithErrorContext(subject, random.Fill(input)));
    }
  }
  return notes;
}

}  // namespace twite::cli
