// The hash table operators, which models use for vocabularies. A table is filled once, and lives as
// long as the interpreter.

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "interpreter/graph/context.h"
#include "interpreter/graph/graph.h"
#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/hash_index.h"
#include "kernels/common/options.h"
#include "kernels/ops/text/register.h"

namespace twite {
namespace {

constexpr TypeSet kKeyTypes = Hashtable::kKeyTypes;

absl::Status CheckTypes(const Hashtable& table, const Tensor& keys, const Tensor& values) {
  TWITE_REQUIRE(keys.type() == table.keys->type() && values.type() == table.values->type(),
                "the table maps ", table.keys->type(), " to ", table.values->type(), ", not ",
                keys.type(), " to ", values.type());
  return absl::OkStatus();
}

struct KeyIndex : Resource {
  // Returns the slot for element `index` of `queries`. The slot holds an index into `keys`.
  int32_t& FindSlot(const Tensor& keys, const Tensor& queries, int64_t index) const {
    return hash_index.Find(GetBytesAt(queries, index),
                           [&](int32_t key_index) { return GetBytesAt(keys, key_index); });
  }

  Memory slots;
  HashIndex hash_index;
  int64_t unique_key_count = 0;
};

// Returns the index of a filled table, and builds it on first use.
absl::StatusOr<const KeyIndex*> GetIndex(Hashtable& table) {
  if (table.index != nullptr) return static_cast<const KeyIndex*>(table.index.get());
  const Tensor& keys = *table.keys;
  auto index = std::make_unique<KeyIndex>();
  const int64_t slot_count = HashIndex::GetSlotCount(keys.size());
  TWITE_TRY(index->slots.Reserve(slot_count * sizeof(int32_t)));
  index->hash_index = HashIndex(absl::MakeSpan(index->slots.data<int32_t>(), slot_count));
  for (int32_t i = 0; i < keys.size(); ++i) {
    int32_t& key_index = index->FindSlot(keys, keys, i);
    if (key_index != HashIndex::kEmptySlot) continue;
    key_index = i;
    ++index->unique_key_count;
  }
  const KeyIndex* result = index.get();
  table.index = std::move(index);
  return result;
}

absl::Status CheckHandle(const Node& node) {
  return RequireScalar(node.input(0), DataType::kResource, "the handle");
}

absl::StatusOr<Hashtable*> FindTable(const Node& node) {
  return node.graph().context().resources.Find<Hashtable>(*node.input(0).data<int32_t>());
}

class HashtableOperator final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 0, .types = DataType::kResource};

  absl::Status Check(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::HashtableOptions>(node);
    for (const int type : {options.key_dtype(), options.value_dtype()}) {
      TWITE_REQUIRE(type >= 0 && type < kNumDataTypes, "key_dtype or value_dtype is ", type,
                    ", which is not a tensor type");
    }
    Tensor keys(static_cast<DataType>(options.key_dtype()));
    Tensor values(static_cast<DataType>(options.value_dtype()));
    TWITE_TRY(RequireType(keys, kKeyTypes, "key_dtype"));
    Resources& resources = node.graph().context().resources;
    TWITE_ASSIGN(handle_, resources.Open<Hashtable>(options.table_id()));
    TWITE_ASSIGN(Hashtable * table, resources.Find<Hashtable>(handle_));
    if (table->keys.has_value()) {
      TWITE_TRY(CheckTypes(*table, keys, values));
    } else {
      table->keys = std::move(keys);
      table->values = std::move(values);
    }
    return node.SetOutput(0, DataType::kResource, {1});
  }

  absl::Status Run(Node& node) override {
    *node.output().data<int32_t>() = handle_;
    return absl::OkStatus();
  }

 private:
  int32_t handle_ = 0;
};

// Fills a table. Later imports have no effect, and of several equal keys the first is kept.
class HashtableImport final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 3, .outputs = 0, .types = kKeyTypes, .typed_input = 1, .stateful = true};

  absl::Status Check(Node& node) override {
    TWITE_TRY(CheckHandle(node));
    TWITE_REQUIRE(node.input(1).size() <= kMaxDimension, "the input has ", node.input(1).size(),
                  " keys, which is above the limit of ", kMaxDimension);
    return RequireShape(node.input(2), node.input(1).shape(), "the value tensor");
  }

  absl::Status Run(Node& node) override {
    TWITE_ASSIGN(Hashtable * table, FindTable(node));
    TWITE_TRY(CheckTypes(*table, node.input(1), node.input(2)));
    if (table->is_filled) return absl::OkStatus();
    TWITE_TRY(table->keys->CopyFrom(node.input(1)));
    TWITE_TRY(table->values->CopyFrom(node.input(2)));
    table->is_filled = true;
    return GetIndex(*table).status();
  }
};

class HashtableFind final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 3, .types = kKeyTypes, .typed_input = 1, .stateful = true};

  absl::Status Check(Node& node) override {
    TWITE_TRY(CheckHandle(node));
    TWITE_REQUIRE(node.input(2).size() > 0, "the default value has shape ", node.input(2).shape(),
                  ", but should have an element");
    return node.SetOutput(0, node.input(2).type(), node.input(1).shape());
  }

  absl::Status Run(Node& node) override {
    TWITE_ASSIGN(Hashtable * table, FindTable(node));
    TWITE_TRY(CheckTypes(*table, node.input(1), node.input(2)));
    TWITE_REQUIRE(table->is_filled, "the table is read before HASHTABLE_IMPORT has filled it");
    TWITE_ASSIGN(const KeyIndex* index, GetIndex(*table));
    for (int64_t i = 0; i < node.output().size(); ++i) {
      const int32_t key_index = index->FindSlot(*table->keys, node.input(1), i);
      if (key_index == HashIndex::kEmptySlot) {
        CopyElements(node.input(2), 0, node.output(), i);
      } else {
        CopyElements(*table->values, key_index, node.output(), i);
      }
    }
    return absl::OkStatus();
  }
};

class HashtableSize final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.types = DataType::kResource, .stateful = true};

  absl::Status Check(Node& node) override {
    TWITE_TRY(CheckHandle(node));
    return node.SetOutput(0, DataType::kInt64, {1});
  }

  absl::Status Run(Node& node) override {
    TWITE_ASSIGN(Hashtable * table, FindTable(node));
    int64_t& size = *node.output().data<int64_t>();
    size = 0;
    if (!table->is_filled) return absl::OkStatus();
    TWITE_ASSIGN(const KeyIndex* index, GetIndex(*table));
    size = index->unique_key_count;
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterHashtables(Registry& registry) {
  registry.Add<HashtableOperator>(schema::BuiltinOperator_HASHTABLE);
  registry.Add<HashtableFind>(schema::BuiltinOperator_HASHTABLE_FIND);
  registry.Add<HashtableImport>(schema::BuiltinOperator_HASHTABLE_IMPORT);
  registry.Add<HashtableSize>(schema::BuiltinOperator_HASHTABLE_SIZE);
}

}  // namespace twite
