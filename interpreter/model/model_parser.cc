#include "interpreter/model/model_parser.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "interpreter/model/flat_vector.h"
#include "interpreter/model/graph_limits.h"
#include "interpreter/model/parse_budget.h"
#include "interpreter/model/quantization_parser.h"
#include "interpreter/model/schema_support.h"
#include "twite/schema/model_generated.h"

namespace twite {
namespace {

using flatbuffers::VectorLength;
using Bytes = absl::Span<const uint8_t>;

constexpr uint32_t kSchemaVersion = 3;

// Returns a hint for the error message if `file` has a format that is often mistaken for a model.
std::string_view GuessFormat(Bytes file) {
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  constexpr std::pair<std::string_view, std::string_view> kFormats[] = {
      {"version https://git-lfs", " (it is a Git LFS pointer)"},
      {"PK\3\4", " (it is a zip archive)"},
      {"\x1F\x8B", " (it is compressed with gzip)"},
      {"\3757zXZ", " (it is compressed with xz)"},
      {"\x89HDF", " (it is an HDF5 file)"},
      {"<", " (it looks like a web page)"}};
  for (const auto& [magic, description] : kFormats) {
    if (text.starts_with(magic)) return description;
  }
  return "";
}

absl::StatusOr<const schema::Model*> VerifyFlatbuffer(Bytes file, size_t file_size) {
  constexpr size_t kHeaderSize =
      sizeof(flatbuffers::uoffset_t) + flatbuffers::kFileIdentifierLength;
  TWITE_REQUIRE(file.size() >= kHeaderSize && schema::ModelBufferHasIdentifier(file.data()),
                "not a .tflite model: its ", file_size, " bytes lack the identifier TFL3",
                GuessFormat(file));
  TWITE_REQUIRE(IsValidFlatbuffer(file), "the model is truncated or corrupt: its ", file_size,
                " bytes are not a valid flatbuffer");
  const schema::Model* model = schema::GetModel(file.data());
  TWITE_REQUIRE(model->version() == kSchemaVersion, "the model has schema version ",
                model->version(), ", not ", kSchemaVersion);
  TWITE_REQUIRE(VectorLength(model->subgraphs()) > 0, "the model has no subgraph");
  return model;
}

absl::Status CheckTensorIndices(absl::Span<const int32_t> indices, std::string_view role,
                                const SubgraphInfo& subgraph, int min_index = 0) {
  for (const int32_t index : indices) {
    TWITE_REQUIRE(index >= min_index && index < std::ssize(subgraph.tensors), role, " is tensor ",
                  index, ", but there are ", subgraph.tensors.size(), " tensors");
  }
  return absl::OkStatus();
}

absl::Status CheckStoredSize(const TensorInfo& tensor) {
  // Strings and sparse tensors describe their own sizes, which are checked as they are decoded.
  if (tensor.stored.empty() || tensor.sparsity != nullptr || tensor.type == DataType::kString) {
    return absl::OkStatus();
  }
  const auto required_size =
      static_cast<uint64_t>(((tensor.shape.NumElements() * StoredBits(tensor.type)) + 7) / 8);
  TWITE_REQUIRE(tensor.stored.size() >= required_size, tensor.type, tensor.shape, " needs ",
                required_size, " bytes, but its buffer has ", tensor.stored.size());
  return absl::OkStatus();
}

class Parser {
 public:
  Parser(Bytes file, const schema::Model& model)
      : file_(file), model_(model), budget_(file.size()) {}

  absl::StatusOr<ParsedModel> Parse() {
    ParsedModel parsed;
    for (const schema::SubGraph* stored : *model_.subgraphs()) {
      const size_t index = parsed.subgraphs.size();
      TWITE_TRY(AddErrorContext(ParseSubgraph(*stored, parsed.subgraphs.emplace_back()),
                                "subgraph ", index));
    }
    for (uint32_t i = 0; i < VectorLength(model_.signature_defs()); ++i) {
      SignatureInfo& signature = parsed.signatures.emplace_back();
      const absl::Status status =
          ParseSignature(*model_.signature_defs()->Get(i), parsed.subgraphs, signature);
      TWITE_TRY(AddErrorContext(status, "signature '", signature.key, "'"));
    }
    return parsed;
  }

 private:
  // Returns `inline_data` or, if `offset` is above 1, the `size` bytes at that offset in the file.
  absl::StatusOr<Bytes> FindBytes(const flatbuffers::Vector<uint8_t>* inline_data, uint64_t offset,
                                  uint64_t size) const {
    if (offset <= 1) return GetView(inline_data);
    TWITE_REQUIRE(offset <= file_.size() && size <= file_.size() - offset, "its ", size,
                  " bytes at offset ", offset, " are past the end of the file, which has ",
                  file_.size(), "; the file may be truncated");
    return file_.subspan(offset, size);
  }

  absl::StatusOr<Bytes> FindBuffer(uint32_t index) const {
    const uint32_t count = VectorLength(model_.buffers());
    // An absent `buffer` field reads as 0, so that index means no data whatever the buffer holds.
    if (index == 0) return Bytes();
    TWITE_REQUIRE(index < count, "it uses buffer ", index, ", but there are ", count, " buffers");
    const schema::Buffer& buffer = *model_.buffers()->Get(index);
    return FindBytes(buffer.data(), buffer.offset(), buffer.size());
  }

  absl::Status ParseTensor(const schema::Tensor& stored, TensorInfo& tensor) {
    tensor.name = GetView(stored.name());
    TWITE_TRY(budget_.AddBytes(tensor.name.size()));
    const int type = stored.type();  // NOLINT(bugprone-signed-char-misuse)
    TWITE_REQUIRE(type >= 0 && type < kNumDataTypes, "its type ", type, " is unknown");
    tensor.type = static_cast<DataType>(type);
    tensor.is_variable = stored.is_variable();
    tensor.sparsity = stored.sparsity();
    TWITE_ASSIGN(tensor.stored, FindBuffer(stored.buffer()));

    const auto shape = GetView(stored.shape());
    const auto signature = GetView(stored.shape_signature());
    TWITE_REQUIRE(shape.size() <= kMaxRank, "rank ", shape.size(), " is above the limit of ",
                  kMaxRank);
    const uint32_t level_count =
        tensor.sparsity == nullptr ? 0 : VectorLength(tensor.sparsity->dim_metadata());
    TWITE_REQUIRE(level_count <= 2 * shape.size(), "it has ", level_count,
                  " sparse levels, but its rank is ", shape.size());
    tensor.shape = Shape(shape.begin(), shape.end());
    tensor.shape_signature =
        signature.size() == shape.size() ? Shape(signature.begin(), signature.end()) : tensor.shape;
    if (tensor.stored.empty()) std::replace(tensor.shape.begin(), tensor.shape.end(), -1, 1);
    TWITE_TRY(tensor.shape.Validate(ElementSize(tensor.type)));
    return CheckStoredSize(tensor);
  }

  absl::Status ParseOperator(const schema::Operator& stored, const SubgraphInfo& subgraph,
                             OperatorInfo& op) {
    const uint32_t opcode_count = VectorLength(model_.operator_codes());
    TWITE_REQUIRE(stored.opcode_index() < opcode_count, "it uses operator code ",
                  stored.opcode_index(), ", but there are ", opcode_count, " codes");
    const schema::OperatorCode& code = *model_.operator_codes()->Get(stored.opcode_index());
    op.code = std::max(code.builtin_code(),
                       static_cast<schema::BuiltinOperator>(code.deprecated_builtin_code()));
    op.name = op.code == schema::BuiltinOperator_CUSTOM ? GetView(code.custom_code())
                                                        : schema::EnumNameBuiltinOperator(op.code);
    op.source = &stored;
    op.inputs = GetView(stored.inputs());
    op.outputs = GetView(stored.outputs());
    op.intermediates = GetView(stored.intermediates());
    TWITE_ASSIGN(op.custom_options,
                 FindBytes(stored.custom_options(), stored.large_custom_options_offset(),
                           stored.large_custom_options_size()));
    TWITE_TRY(budget_.AddOperands(CountOperands(op)));
    TWITE_TRY(budget_.AddBytes(op.name.size() + op.custom_options.size()));
    TWITE_TRY(CheckTensorIndices(op.inputs, "an input", subgraph, /*min_index=*/-1));
    TWITE_TRY(CheckTensorIndices(op.outputs, "an output", subgraph));
    return CheckTensorIndices(op.intermediates, "an intermediate", subgraph, /*min_index=*/-1);
  }

  // Rejects features that Twite's schema does not describe, and names the operator that uses them.
  absl::Status CheckSupport(const schema::SubGraph& stored, const SubgraphInfo& subgraph) const {
    const auto check_tensor = [&](uint32_t index, bool allows_opaque_quantization) {
      return AddErrorContext(
          CheckTensorSupport(*stored.tensors()->Get(index), allows_opaque_quantization), "tensor ",
          index, " ('", subgraph.tensors[index].name, "')");
    };
    const size_t tensor_count = subgraph.tensors.size();
    uint32_t first_unsupported = 0;
    while (first_unsupported < tensor_count &&
           CheckTensorSupport(*stored.tensors()->Get(first_unsupported),
                              /*allows_opaque_quantization=*/false)
               .ok()) {
      ++first_unsupported;
    }
    for (size_t i = 0; i < subgraph.operators.size(); ++i) {
      const OperatorInfo& op = subgraph.operators[i];
      absl::Status status = CheckOptionsSupport(op);
      if (first_unsupported < tensor_count) {
        const bool is_custom = op.code == schema::BuiltinOperator_CUSTOM;
        for (const auto indices : {op.inputs, op.outputs, op.intermediates}) {
          for (const int32_t index : indices) {
            if (index >= 0 && status.ok()) status = check_tensor(index, is_custom);
          }
        }
      }
      if (status.ok()) continue;
      const int32_t version = model_.operator_codes()->Get(op.source->opcode_index())->version();
      return AddErrorContext(status, "node ", i, " (", op.name, " version ", version, ")");
    }
    for (uint32_t index = first_unsupported; index < tensor_count; ++index) {
      TWITE_TRY(check_tensor(index, /*allows_opaque_quantization=*/true));
    }
    return absl::OkStatus();
  }

  absl::Status ParseSubgraph(const schema::SubGraph& stored, SubgraphInfo& subgraph) {
    subgraph.name = GetView(stored.name());
    subgraph.inputs = GetView(stored.inputs());
    subgraph.outputs = GetView(stored.outputs());
    TWITE_TRY(
        budget_.AddTables(1 + VectorLength(stored.tensors()) + VectorLength(stored.operators())));
    TWITE_TRY(budget_.AddOperands(subgraph.inputs.size() + subgraph.outputs.size()));
    TWITE_TRY(budget_.AddBytes(subgraph.name.size()));
    subgraph.tensors.resize(VectorLength(stored.tensors()));
    for (uint32_t i = 0; i < subgraph.tensors.size(); ++i) {
      TensorInfo& tensor = subgraph.tensors[i];
      const absl::Status status = ParseTensor(*stored.tensors()->Get(i), tensor);
      TWITE_TRY(AddErrorContext(status, "tensor ", i, " ('", tensor.name, "')"));
    }
    subgraph.operators.resize(VectorLength(stored.operators()));
    for (uint32_t i = 0; i < subgraph.operators.size(); ++i) {
      OperatorInfo& op = subgraph.operators[i];
      const absl::Status status = ParseOperator(*stored.operators()->Get(i), subgraph, op);
      TWITE_TRY(AddErrorContext(status, "node ", i, " (", op.name, ")"));
    }
    TWITE_TRY(CheckSupport(stored, subgraph));
    // Blockwise scales are tensors themselves, so they are read once all the tensors are known.
    for (uint32_t i = 0; i < subgraph.tensors.size(); ++i) {
      TensorInfo& tensor = subgraph.tensors[i];
      auto quantization = ParseQuantization(stored.tensors()->Get(i)->quantization(), tensor,
                                            subgraph.tensors, budget_);
      TWITE_TRY(AddErrorContext(quantization.status(), "tensor ", i, " ('", tensor.name, "')"));
      tensor.quantization = *std::move(quantization);
    }
    TWITE_TRY(CheckTensorIndices(subgraph.inputs, "an input", subgraph));
    return CheckTensorIndices(subgraph.outputs, "an output", subgraph);
  }

  absl::StatusOr<std::vector<NamedTensor>> ParseNames(
      const flatbuffers::Vector<flatbuffers::Offset<schema::TensorMap>>* stored,
      const SubgraphInfo& subgraph) {
    TWITE_TRY(budget_.AddTables(VectorLength(stored)));
    std::vector<NamedTensor> names;
    for (uint32_t i = 0; i < VectorLength(stored); ++i) {
      const NamedTensor& named = names.emplace_back(NamedTensor{
          GetView(stored->Get(i)->name()), static_cast<int>(stored->Get(i)->tensor_index())});
      TWITE_TRY(budget_.AddBytes(named.name.size()));
      TWITE_TRY(CheckTensorIndices({named.index}, named.name, subgraph));
    }
    return names;
  }

  absl::Status ParseSignature(const schema::SignatureDef& stored,
                              absl::Span<const SubgraphInfo> subgraphs, SignatureInfo& signature) {
    signature.key = GetView(stored.signature_key());
    TWITE_TRY(budget_.AddTables(1));
    TWITE_TRY(budget_.AddBytes(signature.key.size()));
    TWITE_REQUIRE(stored.subgraph_index() < subgraphs.size(), "it runs subgraph ",
                  stored.subgraph_index(), ", but there are ", subgraphs.size(), " subgraphs");
    signature.subgraph = static_cast<int>(stored.subgraph_index());
    TWITE_ASSIGN(signature.inputs, ParseNames(stored.inputs(), subgraphs[signature.subgraph]));
    TWITE_ASSIGN(signature.outputs, ParseNames(stored.outputs(), subgraphs[signature.subgraph]));
    return absl::OkStatus();
  }

  Bytes file_;
  const schema::Model& model_;
  ParseBudget budget_;
};

}  // namespace

bool IsValidFlatbuffer(Bytes bytes) {
  // A larger file stores its buffers after a flatbuffer that is within this size.
  const size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier::Options limits;
  // Each table needs its own offset, so only a file that reuses tables can exceed this count.
  limits.max_tables = size / sizeof(flatbuffers::uoffset_t);
  flatbuffers::Verifier verifier(bytes.data(), size, limits);
  return schema::VerifyModelBuffer(verifier);
}

absl::StatusOr<ParsedModel> ParseModel(Bytes flatbuffer, Bytes file) {
  TWITE_ASSIGN(const schema::Model* model, VerifyFlatbuffer(flatbuffer, file.size()));
  return Parser(file, *model).Parse();
}

}  // namespace twite
