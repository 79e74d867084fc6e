// Passes the fuzzer's bytes to the reader that the `twite` command would select for them.
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/twite/formats/audio.h"
#include "tools/twite/formats/conversions.h"
#include "tools/twite/formats/files.h"
#include "tools/twite/formats/image.h"
#include "tools/twite/formats/labels.h"
#include "tools/twite/formats/literal_values.h"
#include "tools/twite/formats/metadata.h"
#include "tools/twite/formats/npy.h"
#include "tools/twite/formats/npy_header.h"
#include "tools/twite/formats/zip.h"
#include "tools/twite/reporting/report.h"

namespace twite::cli {
namespace {

// Selects a parameter that the model or a flag would provide. Deriving it from the size of `bytes`
// keeps each fuzzer input an ordinary file of its format.
template <typename T, size_t kCount>
T SelectBySize(std::string_view bytes, const T (&choices)[kCount]) {
  return choices[bytes.size() % kCount];
}

absl::StatusOr<Tensor> CreateInput(std::string_view bytes, const Shape& shape) {
  using enum DataType;
  return Tensor::Zeros(SelectBySize(bytes, {kFloat32, kUInt8, kInt16, kFloat16, kInt32, kInt8,
                                            kUInt64, kBool, kString, kComplex64, kInt64}),
                       shape);
}

void CheckInvariant(bool condition, std::string_view description) {
  if (condition) return;
  std::cerr << "Expected that " << description << '\n';
  std::abort();
}

absl::Status FuzzArray(std::string_view bytes) {
  TWITE_ASSIGN(const Tensor array, DecodeNpy(bytes));
  TWITE_ASSIGN(const std::string encoded, EncodeNpy(array));
  const absl::StatusOr<Tensor> decoded = DecodeNpy(encoded);
  CheckInvariant(decoded.ok() && EncodeNpy(*decoded).value_or("") == encoded,
                 "an array survives an encode and decode round trip");
  TWITE_ASSIGN(Tensor input, CreateInput(bytes, array.shape()));
  return ConvertValues(array, input);
}

absl::Status TryImage(std::string_view bytes) {
  const auto shape =
      SelectBySize<Shape>(bytes, {{1, 8, 8, 3}, {5, 2}, {3, 2, 40}, {1, 1, 1, 4}, {1, 33, 7, 1}});
  TWITE_ASSIGN(Tensor input, CreateInput(bytes, shape));
  // A few bytes can describe an image that takes seconds to decode, so limit the pixel count.
  TWITE_ASSIGN(const Image image, Image::Decode(bytes, input, /*max_pixels=*/1 << 16));
  return image.Write(Normalization::GetDefault(input), input);
}

absl::Status TryAudio(std::string_view bytes) {
  TWITE_ASSIGN(Tensor input, CreateInput(bytes, {1, 100}));
  TWITE_ASSIGN(
      std::vector<float> samples,
      DecodeAudio(bytes, SelectBySize<uint32_t>(bytes, {0, 16000, 0, 1, 44100}),
                  SelectBySize<uint32_t>(bytes, {1, 2, 1, 6, 1, 1, 254}), /*max_samples=*/1 << 16));
  return WriteAudio(std::move(samples), input);
}

absl::Status FuzzArchive(std::string_view bytes) {
  static const std::string path = absl::StrCat("/proc/self/fd/", memfd_create("archive", 0));
  CheckInvariant(WriteFile(path, bytes, /*overwrite=*/true).ok(),
                 "a file in memory can be written");
  TWITE_ASSIGN(const std::vector<ZipEntry> entries, ListZip(path));
  for (const ZipEntry& entry : entries) {
    TWITE_ASSIGN(const std::string contents, ReadFromZip(path, entry.name));
    FuzzArray(contents).IgnoreError();
  }
  return absl::OkStatus();
}

absl::Status FuzzMetadata(std::string_view bytes) {
  TWITE_ASSIGN(
      const auto model,
      Model::FromBuffer(absl::Span(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size())));
  TWITE_ASSIGN(const Metadata metadata, Metadata::FromModel(*model));
  Json texts = {metadata.converter, metadata.name,   metadata.description,
                metadata.version,   metadata.author, metadata.license};
  for (const Metadata::Entry& entry : metadata.entries) texts.push_back({entry.name, entry.bytes});
  for (const auto& [key, tensor] : metadata.tensors) {
    texts.push_back({tensor.description, tensor.axis_labels, tensor.value_labels});
  }
  CheckInvariant(Json::accept(Serialize(texts)), "any text can be written as JSON");
  return FuzzArchive(bytes);
}

absl::Status FuzzLabels(std::string_view text) {
  TWITE_ASSIGN(const Labels labels, Labels::Parse(text));
  TWITE_ASSIGN(const Tensor scores, Tensor::Zeros(DataType::kFloat32, {1, labels.size()}));
  CheckInvariant(labels.MatchesOutput(scores), "the labels match a score tensor of the same size");
  TWITE_ASSIGN(const Json top, labels.GetTopScores(scores, 5));
  CheckInvariant(Json::accept(Serialize(top)), "any label can be written as JSON");
  for (const Json& item : top[0]) {
    CheckInvariant(FormatText(item["label"]).find('\x1B') == std::string::npos,
                   "labels contain no terminal escape character");
  }
  return absl::OkStatus();
}

absl::Status FuzzLiteralValues(std::string_view text) {
  ParseShape(text).IgnoreError();
  TWITE_ASSIGN(Tensor input, CreateInput(text, {}));
  TWITE_ASSIGN(const Tensor values, ParseLiteralValues(text, input));
  TWITE_TRY(input.SetShape(values.shape()));
  return ConvertValues(values, input);
}

absl::Status FuzzFile(std::string_view bytes) {
  if (IsNpy(bytes)) return FuzzArray(bytes);
  if (IsImage(bytes)) return TryImage(bytes);
  if (IsWav(bytes)) return TryAudio(bytes);
  if (bytes.starts_with("PK")) return FuzzArchive(bytes);
  if (bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3") return FuzzMetadata(bytes);
  FuzzLabels(bytes).IgnoreError();
  return FuzzLiteralValues(bytes);
}

}  // namespace
}  // namespace twite::cli

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  twite::cli::FuzzFile({reinterpret_cast<const char*>(data), size}).IgnoreError();
  return 0;
}
