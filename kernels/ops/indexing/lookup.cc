// Operators that read rows of a table.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/float_view.h"
#include "kernels/common/options.h"
#include "kernels/ops/indexing/gather.h"
#include "kernels/ops/indexing/indices.h"
#include "kernels/ops/indexing/register.h"

namespace twite {
namespace {

int64_t GetRowSize(const Tensor& table) { return table.shape().Product(1, table.rank()); }

// Returns `shape` followed by the shape of one row of `table`.
absl::StatusOr<Shape> AppendRowShape(Shape shape, const Tensor& table) {
  TWITE_TRY(RequireMinRank(table, 1, "the table"));
  shape.Append(table.shape().Slice(1, table.rank()));
  return shape;
}

class EmbeddingLookup final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .typed_input = 1};

  absl::Status Check(Node& node) override {
    const Tensor& table = node.input(1);
    const DataType output_type = node.output().type();
    TWITE_TRY(RequireType(node.input(0), kIndexOrInt16Types, "the id tensor"));
    TWITE_ASSIGN(const Shape shape, AppendRowShape(node.input(0).shape(), table));
    needs_conversion_ = output_type != table.type() ||
                        (table.is_quantized() && !table.quantization()->per_tensor());
    if (needs_conversion_) {
      TWITE_TRY(RequireFloatOrQuantized(table, "the table"));
      TWITE_TRY(RequireFloatOrQuantized(node.output(), "the output"));
    }
    row_ = node.Reserve<float>(
        needs_conversion_ && output_type != DataType::kFloat32 ? GetRowSize(table) : 0);
    return node.SetOutput(0, output_type, shape);
  }

  absl::Status Run(Node& node) override {
    const Tensor& ids = node.input(0);
    const Tensor& table = node.input(1);
    Tensor& output = node.output();
    const int64_t row_size = GetRowSize(table);
    TWITE_TRY(CheckIndices(ids, table.dim(0)));
    if (!needs_conversion_) {
      return GatherSlices({.axis = table.dim(0), .inner = row_size, .count = ids.size()}, table,
                          ids.type(), ids.data(), output);
    }
    const bool is_float32 = output.type() == DataType::kFloat32;
    for (int64_t i = 0; i < ids.size(); ++i) {
      const absl::Span<float> row =
          is_float32 ? output.values<float>().subspan(i * row_size, row_size) : node.scratch(row_);
      DequantizeWeightsToFloat(table, GetIntegerAt(ids, i) * row_size, row);
      if (!is_float32) QuantizeFromFloat(row, output, i * row_size);
    }
    return absl::OkStatus();
  }

 private:
  bool needs_conversion_ = false;
  Scratch<float> row_;
};

// Entry i of the sparse tensor has coordinates indices[i], and holds ids[i] and weights[i]. Entries
// that differ only in their last coordinate form a bag, whose table rows are combined into one
// output row.
class EmbeddingLookupSparse final : public Operator {
  enum Input : uint8_t { kIds, kIndices, kDenseShape, kWeights, kTable };

 public:
  static constexpr OperatorSpec kSpec = {.inputs = 5,
                                         .types = kFloatComputeTypes | kSubByteTypes,
                                         .typed_input = kTable,
                                         .shape_inputs = {kDenseShape}};

  absl::Status Check(Node& node) override {
    combiner_ = GetBuiltinOptions<schema::EmbeddingLookupSparseOptions>(node).combiner();
    TWITE_ASSIGN(const Shape dense_shape, ReadIntegers(node.input(kDenseShape), "the dense shape"));
    TWITE_REQUIRE(!dense_shape.empty(),
                  "the dense shape has rank 0, but should have rank 1 or more");
    const int64_t count = node.input(kIds).size();
    TWITE_TRY(RequireType(node.input(kIds), kIndexOrInt16Types, "the id tensor"));
    TWITE_TRY(RequireType(node.input(kIndices), kIndexOrInt16Types, "the index tensor"));
    TWITE_TRY(RequireShape(node.input(kIndices), {count, dense_shape.rank()}, "the index tensor"));
    TWITE_TRY(RequireType(node.input(kWeights), DataType::kFloat32, "the weight tensor"));
    TWITE_TRY(RequireSize(node.input(kWeights), count, "the weight tensor"));
    TWITE_TRY(RequireFloatOrQuantized(node.input(kTable), "the table"));
    bags_shape_ = dense_shape.Slice(0, dense_shape.rank() - 1);
    TWITE_ASSIGN(const Shape shape, AppendRowShape(bags_shape_, node.input(kTable)));
    TWITE_TRY(node.SetOutput(0, DataType::kFloat32, shape));
    bag_indices_ = node.Reserve<int64_t>(count);
    bags_ = node.Reserve<Bag>(node.output().size() == 0 ? 0 : bags_shape_.NumElements());
    row_ = node.Reserve<float>(GetRowSize(node.input(kTable)));
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    TWITE_TRY(CheckIndices(node.input(kIds), node.input(kTable).dim(0)));
    TWITE_TRY(ComputeFlatIndices(node.input(kIndices), bags_shape_.rank() + 1, bags_shape_,
                                 node.scratch(bag_indices_)));
    std::fill_n(node.output().data<float>(), node.output().size(), 0.0F);
    std::fill_n(node.scratch(bags_).data(), bags_.size, Bag());
    for (int64_t entry = 0; entry < node.input(kIds).size(); ++entry) AddEntry(node, entry);
    if (combiner_ != schema::CombinerType_SUM) NormalizeBags(node);
    return absl::OkStatus();
  }

 private:
  struct Bag {
    float weight_sum = 0;  // The sum of the weights, or of their squares for SQRTN.
    bool is_empty = true;
  };

  void AddEntry(Node& node, int64_t entry) const {
    const absl::Span<float> row = node.scratch(row_);
    const int64_t bag_index = node.scratch(bag_indices_)[entry];
    const float weight = node.input(kWeights).data<float>()[entry];
    DequantizeToFloat(node.input(kTable), GetIntegerAt(node.input(kIds), entry) * std::ssize(row),
                      1, row);
    float* sum = node.output().data<float>() + (bag_index * row.size());
    for (const float value : row) *sum++ += weight * value;
    Bag& bag = node.scratch(bags_)[bag_index];
    bag.weight_sum += combiner_ == schema::CombinerType_SQRTN ? weight * weight : weight;
    bag.is_empty = false;
  }

  void NormalizeBags(Node& node) const {
    auto* sum = node.output().data<float>();
    for (const Bag& bag : node.scratch(bags_)) {
      float divisor =
          combiner_ == schema::CombinerType_SQRTN ? std::sqrt(bag.weight_sum) : bag.weight_sum;
      if (bag.is_empty) divisor = 1;
      for (size_t i = 0; i < row_.size; ++i) *sum++ /= divisor;
    }
  }

  schema::CombinerType combiner_ = schema::CombinerType_SUM;
  Shape bags_shape_;  // The dense shape without its last axis.
  Scratch<int64_t> bag_indices_;
  Scratch<Bag> bags_;
  Scratch<float> row_;
};

// Despite its name, this operator performs a binary search in a sorted list of keys.
class HashtableLookup final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 3, .outputs = 2, .typed_input = 2};

  absl::Status Check(Node& node) override {
    const Tensor& queries = node.input(0);
    const Tensor& table = node.input(2);
    TWITE_TRY(RequireType(queries, DataType::kInt32, "the query tensor"));
    TWITE_TRY(RequireType(node.input(1), DataType::kInt32, "the key tensor"));
    TWITE_ASSIGN(const Shape shape, AppendRowShape(queries.shape(), table));
    TWITE_TRY(RequireShape(node.input(1), {table.dim(0)}, "the key tensor"));
    are_constant_keys_validated_ = false;
    TWITE_TRY(node.SetOutput(0, table.type(), shape));
    return node.SetOutput(1, DataType::kUInt8, queries.shape());
  }

  absl::Status Run(Node& node) override {
    const absl::Span<const int32_t> keys = node.input(1).values<int32_t>();
    if (!are_constant_keys_validated_) {
      const int32_t* first_unsorted = std::is_sorted_until(keys.begin(), keys.end());
      TWITE_REQUIRE(first_unsorted == keys.end(),
                    "the keys should be sorted in ascending order, but ", first_unsorted[0],
                    " follows ", first_unsorted[-1]);
      are_constant_keys_validated_ = node.input(1).is_constant();
    }
    const int64_t row_size = GetRowSize(node.input(2));
    // As in LiteRT, a miss produces zero bytes regardless of the zero point.
    const Opaque<16> zero = {};
    for (int64_t i = 0; i < node.input(0).size(); ++i) {
      const int32_t query = node.input(0).data<int32_t>()[i];
      const int32_t* key = std::lower_bound(keys.begin(), keys.end(), query);
      const bool is_hit = key != keys.end() && *key == query;
      if (is_hit) {
        CopyElements(node.input(2), (key - keys.begin()) * row_size, node.output(0), i * row_size,
                     row_size);
      } else {
        FillElements(zero.bytes.data(), node.output(0), i * row_size, row_size);
      }
      node.output(1).data<uint8_t>()[i] = is_hit ? 1 : 0;
    }
    return absl::OkStatus();
  }

 private:
  bool are_constant_keys_validated_ = false;
};

}  // namespace

void RegisterLookups(Registry& registry) {
  registry.Add<EmbeddingLookup>(schema::BuiltinOperator_EMBEDDING_LOOKUP);
  registry.Add<EmbeddingLookupSparse>(schema::BuiltinOperator_EMBEDDING_LOOKUP_SPARSE);
  registry.Add<HashtableLookup>(schema::BuiltinOperator_HASHTABLE_LOOKUP);
}

}  // namespace twite
