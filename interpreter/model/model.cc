#include "twite/model.h"

#include <memory>
#include <string>
#include <utility>

#include <algorithm>
#include <string_view>
#include <vector>
#include "absl/strings/escaping.h"
#include "interpreter/model/flat_vector.h"
#include "interpreter/model/model_file.h"
#include "interpreter/model/model_parser.h"
#include "interpreter/model/weight_cache.h"
#include "twite/schema/model_generated.h"

namespace twite {

std::string GetOperatorName(const OperatorInfo& op) {
  if (!op.name.empty()) return absl::Utf8SafeCEscape(op.name);
  return absl::StrCat("code ", static_cast<int>(op.code));
}

Model::Model() = default;
Model::~Model() = default;

absl::StatusOr<std::shared_ptr<const Model>> Model::FromFile(const std::string& path) {
  auto file = ModelFile::Map(path);
  auto model = file.ok() ? Parse(*std::move(file)) : file.status();
  if (model.ok()) return model;
  return AddErrorContext(model.status(), path);
}

absl::StatusOr<std::shared_ptr<const Model>> Model::FromDescriptor(int descriptor, int64_t offset,
                                                                   int64_t length) {
  TWITE_ASSIGN(auto file, ModelFile::Map(descriptor, offset, length));
  return Parse(std::move(file));
}

absl::StatusOr<std::shared_ptr<const Model>> Model::FromBuffer(absl::Span<const uint8_t> bytes,
                                                               std::shared_ptr<const void> owner) {
  TWITE_ASSIGN(auto file, ModelFile::Wrap(bytes, std::move(owner)));
  return Parse(std::move(file));
}

absl::StatusOr<std::shared_ptr<const Model>> Model::Parse(std::unique_ptr<ModelFile> file) {
  TWITE_ASSIGN(ParsedModel parsed, ParseModel(file->flatbuffer(), file->bytes()));
  // The caller reads outputs after a run has checked the file, so they must not be views of it.
  for (SubgraphInfo& subgraph : parsed.subgraphs) {
    for (const int32_t index : subgraph.outputs) {
      absl::Span<const uint8_t>& stored = subgraph.tensors[index].stored;
      if (!file->IsMapped(stored.data())) continue;
      TWITE_ASSIGN(stored, file->CopyRange(stored));
    }
  }
  TWITE_TRY(file->CheckUnchanged());
  std::shared_ptr<Model> model(new Model());
  model->file_ = std::move(file);
  model->weight_cache_ = std::make_unique<WeightCache>();
  model->subgraphs_ = std::move(parsed.subgraphs);
  model->signatures_ = std::move(parsed.signatures);
  return model;
}

std::string_view Model::description() const {
  return GetView(schema::GetModel(file_->flatbuffer().data())->description());
}

std::vector<MetadataEntry> Model::ReadMetadata() const {
  const schema::Model& stored = *schema::GetModel(file_->flatbuffer().data());
  std::vector<MetadataEntry> entries(flatbuffers::VectorLength(stored.metadata()));
  for (uint32_t i = 0; i < entries.size(); ++i) {
    const schema::Metadata& metadata = *stored.metadata()->Get(i);
    entries[i].name = GetView(metadata.name());
    // The parser has not validated the buffers that no tensor uses.
    if (metadata.buffer() >= flatbuffers::VectorLength(stored.buffers())) continue;
    const schema::Buffer& buffer = *stored.buffers()->Get(metadata.buffer());
    entries[i].bytes =
        buffer.offset() > 1
            ? bytes().subspan(std::min<uint64_t>(buffer.offset(), bytes().size()), buffer.size())
            : GetView(buffer.data());
  }
  return entries;
}

absl::Span<const uint8_t> Model::bytes() const { return file_->bytes(); }

bool Model::IsMapped(const void* address) const { return file_->IsMapped(address); }

absl::Status Model::CheckFileUnchanged() const { return file_->CheckUnchanged(); }

}  // namespace twite
