#include "tools/twite/formats/metadata.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "metadata_generated.h"

namespace twite::cli {
namespace {

template <typename T>
std::vector<const T*> ToVector(const flatbuffers::Vector<flatbuffers::Offset<T>>* tables) {
  if (tables == nullptr) return {};
  return {tables->begin(), tables->end()};
}

std::vector<float> ToVector(const flatbuffers::Vector<float>* values) {
  if (values == nullptr) return {};
  return {values->begin(), values->end()};
}

// Merges `stored` into `tensor`. It is called twice for a tensor that is an input and an output.
void ReadTensor(const metadata::Tensor& stored, TensorMetadata& tensor) {
  if (tensor.description.empty())
    tensor.description = flatbuffers::GetStringView(stored.description());
  for (const metadata::ProcessUnit* unit : ToVector(stored.process_units())) {
    if (const auto* normalization = unit->options_as_Normalization()) {
      tensor.mean = ToVector(normalization->mean());
      tensor.deviation = ToVector(normalization->std());
    }
  }
  if (stored.content() != nullptr) {
    if (const auto* audio = stored.content()->properties_as_AudioProperties()) {
      tensor.sample_rate = audio->sample_rate();
      tensor.audio_channels = audio->channels();
    }
  }
  // Later files of a type are translations of the first.
  for (const metadata::AssociatedFile* file : ToVector(stored.associated_files())) {
    if (file->type() == metadata::FileType_TENSOR_AXIS_LABELS && tensor.axis_labels.empty()) {
      tensor.axis_labels = flatbuffers::GetStringView(file->name());
    }
    if (file->type() == metadata::FileType_TENSOR_VALUE_LABELS && tensor.value_labels.empty()) {
      tensor.value_labels = flatbuffers::GetStringView(file->name());
    }
  }
}

absl::Status ReadTfliteMetadata(std::string_view bytes, const Model& model, Metadata& result) {
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()),
                                 std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  TWITE_REQUIRE(metadata::VerifyModelBuffer(verifier), "its TFLITE_METADATA is corrupt");
  const metadata::Model& stored = *metadata::GetModel(bytes.data());
  result.name = flatbuffers::GetStringView(stored.name());
  result.description = flatbuffers::GetStringView(stored.description());
  result.version = flatbuffers::GetStringView(stored.version());
  result.author = flatbuffers::GetStringView(stored.author());
  result.license = flatbuffers::GetStringView(stored.license());

  const auto subgraphs = ToVector(stored.subgraphs());
  for (size_t s = 0; s < std::min(subgraphs.size(), model.subgraphs().size()); ++s) {
    const auto read = [&](const auto& tensors, absl::Span<const int32_t> indices) {
      for (size_t i = 0; i < std::min(tensors.size(), indices.size()); ++i) {
        ReadTensor(*tensors[i], result.tensors[{s, indices[i]}]);
      }
    };
    read(ToVector(subgraphs[s]->outputs()), model.subgraphs()[s].outputs);
    read(ToVector(subgraphs[s]->inputs()), model.subgraphs()[s].inputs);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Metadata> Metadata::FromModel(const Model& model) {
  Metadata result = {.converter = model.description()};
  for (const auto& [name, bytes] : model.ReadMetadata()) {
    const Entry entry = {name, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
    result.entries.push_back(entry);
    if (entry.name == "TFLITE_METADATA") TWITE_TRY(ReadTfliteMetadata(entry.bytes, model, result));
  }
  return result;
}

TensorMetadata Metadata::Find(int subgraph, int tensor) const {
  const auto found = tensors.find({subgraph, tensor});
  return found == tensors.end() ? TensorMetadata() : found->second;
}

}  // namespace twite::cli
