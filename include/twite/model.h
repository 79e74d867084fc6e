#ifndef TWITE_MODEL_H_
#define TWITE_MODEL_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "twite/operator.h"
#include "twite/tensor.h"

namespace twite {

namespace schema {
struct Model;
struct SparsityParameters;
}  // namespace schema

class ModelFile;
class WeightCache;

// The structs below refer to the model's bytes, and are valid for the lifetime of the model.

struct TensorInfo {
  std::string_view name;
  DataType type = DataType::kFloat32;
  Shape shape;
  // This equals `shape`, except that each dynamic dimension is -1.
  Shape shape_signature;
  std::shared_ptr<const Quantization> quantization;
  bool is_variable = false;
  // The bytes of a constant as the file stores them, which may be bit-packed or sparse.
  absl::Span<const uint8_t> stored;
  const schema::SparsityParameters* sparsity = nullptr;
};

// One level of a sparse tensor's storage, which is an axis or an axis within a block.
struct SparseLevel {
  bool compressed = false;
  int32_t dense_size = 0;
  // The children of entry p of the parent level are `indices` [segments[p], segments[p + 1]).
  std::vector<int32_t> segments;
  std::vector<int32_t> indices;
};

struct SparsityInfo {
  absl::Span<const int32_t> traversal_order;
  absl::Span<const int32_t> block_map;
  std::vector<SparseLevel> levels;
};

// Returns the parameters in `sparsity` as the file stores them, without validation.
SparsityInfo ReadSparsity(const schema::SparsityParameters& sparsity);

struct OperatorInfo {
  schema::BuiltinOperator code;
  // A builtin name such as "CONV_2D", or a custom name. It is empty for an unknown builtin.
  std::string_view name;
  // The operands are indices into SubgraphInfo::tensors. An omitted input is -1.
  absl::Span<const int32_t> inputs;
  absl::Span<const int32_t> outputs;
  absl::Span<const int32_t> intermediates;
  absl::Span<const uint8_t> custom_options;
  const schema::Operator* source = nullptr;
};

// Returns a name for `op` that is safe to print, even for an unknown builtin operator.
std::string GetOperatorName(const OperatorInfo& op);

struct SubgraphInfo {
  std::string_view name;
  std::vector<TensorInfo> tensors;
  std::vector<OperatorInfo> operators;
  absl::Span<const int32_t> inputs;
  absl::Span<const int32_t> outputs;
};

struct NamedTensor {
  std::string_view name;
  int index;
};

// A named entry point.
struct SignatureInfo {
  std::string_view key;
  int subgraph;
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
};

struct MetadataEntry {
  std::string_view name;
  // The span is empty if the entry's buffer is out of range.
  absl::Span<const uint8_t> bytes;
};

// A verified .tflite file. It is immutable, so interpreters on any threads can share it and its
// packed weights.
class Model {
 public:
  // Copies a small file, and maps a large one. If a mapped file is then overwritten or truncated,
  // calls that need its weights fail.
  static absl::StatusOr<std::shared_ptr<const Model>> FromFile(const std::string& path);

  // Maps `length` bytes at any `offset` of an open file, such as an Android asset within its APK.
  // The descriptor may be closed afterwards.
  static absl::StatusOr<std::shared_ptr<const Model>> FromDescriptor(int descriptor, int64_t offset,
                                                                     int64_t length);

  // Uses `bytes` in place, so they must outlive the model. The model keeps `owner` alive.
  static absl::StatusOr<std::shared_ptr<const Model>> FromBuffer(
      absl::Span<const uint8_t> bytes, std::shared_ptr<const void> owner = nullptr);

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model();

  // A model has at least one subgraph, and the first is the main subgraph.
  absl::Span<const SubgraphInfo> subgraphs() const { return subgraphs_; }
  absl::Span<const SignatureInfo> signatures() const { return signatures_; }

  // The description string that the converter wrote.
  std::string_view description() const;
  std::vector<MetadataEntry> ReadMetadata() const;

  // The contents of the file. If it is mapped, call CheckFileUnchanged after reading them.
  absl::Span<const uint8_t> bytes() const;
  // Returns whether `address` is in a mapped file, whose contents another process may change.
  bool IsMapped(const void* address) const;
  // Fails if the mapped file has been written since it was opened.
  absl::Status CheckFileUnchanged() const;

  // These two members are internal to the runtime.
  const ModelFile& file() const { return *file_; }
  WeightCache& weight_cache() const { return *weight_cache_; }

 private:
  Model();
  static absl::StatusOr<std::shared_ptr<const Model>> Parse(std::unique_ptr<ModelFile> file);

  std::unique_ptr<ModelFile> file_;
  std::unique_ptr<WeightCache> weight_cache_;
  std::vector<SubgraphInfo> subgraphs_;
  std::vector<SignatureInfo> signatures_;
};

}  // namespace twite

#endif  // TWITE_MODEL_H_
