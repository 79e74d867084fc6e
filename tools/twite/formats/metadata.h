// Reads a model's optional metadata, which inference does not need.
#ifndef TWITE_TOOLS_TWITE_FORMATS_METADATA_H_
#define TWITE_TOOLS_TWITE_FORMATS_METADATA_H_

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "twite/model.h"

namespace twite::cli {

struct TensorMetadata {
  std::string_view description;
  // `mean` and `deviation` are empty, or have one value, or one for each image channel.
  std::vector<float> mean;
  std::vector<float> deviation;
  uint32_t sample_rate = 0;
  uint32_t audio_channels = 0;
  // These name the packed files with labels for the indices of the last axis, and for the values.
  std::string_view axis_labels;
  std::string_view value_labels;
};

// The metadata of a model. Its string views point into the model's bytes.
struct Metadata {
  struct Entry {
    std::string_view name;
    std::string_view bytes;
  };

  static absl::StatusOr<Metadata> FromModel(const Model& model);

  // Returns the metadata of tensor index `tensor` in `subgraph`, which is empty if there is none.
  TensorMetadata Find(int subgraph, int tensor) const;

  std::string_view converter;
  std::vector<Entry> entries;
  // The remaining members come from the entry TFLITE_METADATA.
  std::string_view name;
  std::string_view description;
  std::string_view version;
  std::string_view author;
  std::string_view license;
  std::map<std::pair<int, int>, TensorMetadata> tensors;
};

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_METADATA_H_
