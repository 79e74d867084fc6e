#include "interpreter/execution/state_serializer.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "interpreter/model/model_file.h"

namespace twite {
namespace {

constexpr std::string_view kMagic = "twite state";
constexpr int64_t kVersion = 1;

using TensorMap = std::map<EntryState::TensorKey, Tensor>;

// Returns the tensors of the entry point `graph` that keep their values between runs.
std::vector<Tensor*> ListPersistentTensors(const Graph& graph) {
  std::vector<Tensor*> tensors = graph.inputs();
  tensors.insert(tensors.end(), graph.variables().begin(), graph.variables().end());
  return tensors;
}

template <typename T>
absl::StatusOr<T*> CreateResource(Resources& resources, const Resources::Name& name) {
  TWITE_ASSIGN(const int32_t handle, resources.Open<T>(name));
  return resources.Find<T>(handle);
}

}  // namespace

class StateSerializer::Writer {
 public:
  // With a null `destination`, the writer only measures the size.
  explicit Writer(std::byte* destination) : destination_(destination) {}

  size_t size() const { return size_; }

  void WriteInteger(int64_t value) { Append(&value, sizeof(value)); }
  void WriteFlag(bool value) { WriteInteger(value ? 1 : 0); }

  void WriteString(std::string_view value) {
    WriteInteger(std::ssize(value));
    Append(value.data(), value.size());
  }

  void WriteTensor(const Tensor& tensor) {
    WriteInteger(static_cast<int64_t>(tensor.type()));
    WriteInteger(tensor.rank());
    for (const int64_t dimension : tensor.shape()) WriteInteger(dimension);
    WriteFlag(tensor.data() != nullptr);
    if (tensor.data() == nullptr) return;
    if (tensor.type() != DataType::kString) {
      WriteString({tensor.data<char>(), tensor.byte_size()});
      return;
    }
    for (const std::string_view element : tensor.values<std::string_view>()) WriteString(element);
  }

  void WriteListElement(EntryState::TensorKey key, const Tensor& tensor) {
    WriteInteger(key.first);
    WriteInteger(key.second);
    WriteTensor(tensor);
  }

  void WriteList(const TensorMap& tensors) {
    WriteInteger(std::ssize(tensors));
    for (const auto& [key, tensor] : tensors) WriteListElement(key, tensor);
  }

 private:
  void Append(const void* data, size_t size) {
    if (destination_ != nullptr && size > 0) std::memcpy(destination_ + size_, data, size);
    size_ += size;
  }

  std::byte* destination_;
  size_t size_ = 0;
};

class StateSerializer::Reader {
 public:
  explicit Reader(absl::Span<const std::byte> bytes)
      : remaining_(reinterpret_cast<const char*>(bytes.data()), bytes.size()) {}

  int64_t remaining_size() const { return std::ssize(remaining_); }

  absl::StatusOr<int64_t> ReadInteger(std::string_view name, int64_t min, int64_t max) {
    int64_t value = 0;
    TWITE_ASSIGN(const std::string_view bytes, ReadBytes(sizeof(value)));
    std::memcpy(&value, bytes.data(), sizeof(value));
    TWITE_REQUIRE(value >= min && value <= max, name, " is ", value, ", but should be from ", min,
                  " to ", max);
    return value;
  }

  absl::StatusOr<bool> ReadFlag() {
    TWITE_ASSIGN(const int64_t value, ReadInteger("a flag", 0, 1));
    return value == 1;
  }

  // Every counted item takes at least one byte.
  absl::StatusOr<int64_t> ReadCount() { return ReadInteger("a count", 0, remaining_size()); }

  absl::StatusOr<std::string_view> ReadString() {
    TWITE_ASSIGN(const int64_t size, ReadCount());
    return ReadBytes(size);
  }

  absl::StatusOr<Tensor> ReadTensor() {
    TWITE_ASSIGN(const int64_t type, ReadInteger("a type", 0, kNumDataTypes - 1));
    TWITE_ASSIGN(const int64_t rank, ReadCount());
    Shape shape;
    for (int64_t axis = 0; axis < rank; ++axis) {
      TWITE_ASSIGN(const int64_t dimension, ReadInteger("a dimension", 0, kMaxDimension));
      shape.push_back(dimension);
    }
    Tensor tensor(static_cast<DataType>(type));
    TWITE_TRY(tensor.SetShape(shape));
    TWITE_ASSIGN(const bool has_value, ReadFlag());
    if (has_value) TWITE_TRY(ReadElements(tensor));
    return tensor;
  }

  absl::StatusOr<Tensor> ReadTensorWithValue() {
    TWITE_ASSIGN(Tensor tensor, ReadTensor());
    TWITE_REQUIRE(tensor.data() != nullptr, "a resource's ", tensor, " has no value");
    return tensor;
  }

  absl::StatusOr<TensorMap> ReadList(int64_t subgraph_count) {
    TensorMap tensors;
    TWITE_ASSIGN(const int64_t count, ReadCount());
    for (int64_t i = 0; i < count; ++i) {
      TWITE_ASSIGN(const int subgraph, ReadInteger("a subgraph index", 0, subgraph_count - 1));
      TWITE_ASSIGN(const int index, ReadInteger("a tensor index", 0, INT32_MAX));
      TWITE_ASSIGN(Tensor tensor, ReadTensor());
      tensors[{subgraph, index}] = std::move(tensor);
    }
    return tensors;
  }

 private:
  absl::StatusOr<std::string_view> ReadBytes(size_t size) {
    TWITE_REQUIRE(size <= remaining_.size(), "the data is truncated: expected ", size,
                  " more bytes, but found ", remaining_.size());
    const std::string_view bytes = remaining_.substr(0, size);
    remaining_.remove_prefix(size);
    return bytes;
  }

  absl::Status ReadElements(Tensor& tensor) {
    TWITE_REQUIRE(tensor.size() <= remaining_size(), "the data is truncated within a ", tensor);
    if (tensor.type() != DataType::kString) {
      TWITE_ASSIGN(const std::string_view bytes, ReadString());
      TWITE_REQUIRE(bytes.size() == tensor.byte_size(), "a ", tensor, " has ", bytes.size(),
                    " bytes");
      return tensor.WriteElements(tensor.type(), bytes.data(), tensor.size());
    }
    TWITE_TRY(tensor.Allocate());
    for (std::string_view& element : tensor.values<std::string_view>()) {
      TWITE_ASSIGN(element, ReadString());
    }
    return tensor.CopyStringData();
  }

  std::string_view remaining_;
};

struct StateSerializer::PlanState {
  int subgraph = 0;
  bool is_allocated = false;
  TensorMap tensors;
  TensorMap callee_variables;
  TensorMap random_generators;
};

absl::StatusOr<Memory> StateSerializer::Save() const {
  const auto write_state = [&](std::byte* destination) {
    Writer writer(destination);
    writer.WriteString(kMagic);
    writer.WriteInteger(kVersion);
    writer.WriteInteger(std::ssize(context_.model->file().bytes()));
    WriteResources(writer);
    WritePlans(writer);
    return writer.size();
  };
  TWITE_ASSIGN(Memory memory, Memory::Allocate(write_state(nullptr)));
  write_state(memory.data());
  return memory;
}

// Resources are in the order of their handles, which variables and inputs may hold as values.
void StateSerializer::WriteResources(Writer& writer) const {
  writer.WriteInteger(std::ssize(context_.resources.slots_));
  for (const auto& [kind, name, resource] : context_.resources.slots_) {
    writer.WriteInteger(static_cast<int64_t>(kind));
    writer.WriteInteger(std::get<0>(name));
    writer.WriteString(std::get<1>(name));
    writer.WriteString(std::get<2>(name));
    if (kind == Variable::kKind) {
      const std::optional<Tensor>& value = static_cast<const Variable&>(*resource).value;
      writer.WriteFlag(value.has_value());
      if (value.has_value()) writer.WriteTensor(*value);
    } else if (kind == Hashtable::kKind) {
      const auto& table = static_cast<const Hashtable&>(*resource);
      writer.WriteFlag(table.is_filled);
      writer.WriteTensor(*table.keys);
      writer.WriteTensor(*table.values);
    } else {
      writer.WriteFlag(static_cast<const Initializer&>(*resource).has_run);
    }
  }
}

void StateSerializer::WritePlans(Writer& writer) const {
  writer.WriteInteger(std::ssize(plans_) - std::count(plans_.begin(), plans_.end(), nullptr));
  for (const std::unique_ptr<ExecutionPlan>& plan : plans_) {
    if (plan == nullptr) continue;
    const Graph& graph = plan->graph();
    writer.WriteInteger(graph.subgraph_index());
    writer.WriteFlag(plan->is_prepared());
    const std::vector<Tensor*> tensors = ListPersistentTensors(graph);
    writer.WriteInteger(std::ssize(tensors));
    for (const Tensor* tensor : tensors) {
      writer.WriteListElement({graph.subgraph_index(), tensor->index()}, *tensor);
    }
    writer.WriteList(graph.entry_state().variable_tensors);
    writer.WriteList(graph.entry_state().random_generators);
  }
}

absl::Status StateSerializer::Restore(absl::Span<const std::byte> bytes) {
  Reader reader(bytes);
  TWITE_REQUIRE(reader.ReadString().value_or("") == kMagic, "the data is not a saved state");
  TWITE_TRY(reader.ReadInteger("the format version", 1, kVersion).status());
  TWITE_ASSIGN(const int64_t model_size, reader.ReadInteger("the model size", 0, INT64_MAX));
  TWITE_REQUIRE(model_size == std::ssize(context_.model->file().bytes()),
                "it was saved for a model of ", model_size, " bytes, but this model has ",
                context_.model->file().bytes().size());

  Resources resources;
  TWITE_ASSIGN(const int64_t resource_count, reader.ReadCount());
  for (int64_t handle = 0; handle < resource_count; ++handle) {
    TWITE_TRY(ReadResource(reader, resources));
    TWITE_REQUIRE(std::ssize(resources.slots_) == handle + 1, "resource ", handle,
                  " has the name of an earlier resource");
  }
  std::vector<PlanState> states;
  TWITE_ASSIGN(const int64_t plan_count,
               reader.ReadInteger("the subgraph count", 0, std::ssize(plans_)));
  for (int64_t i = 0; i < plan_count; ++i) {
    TWITE_ASSIGN(states.emplace_back(), ReadPlan(reader));
  }
  TWITE_REQUIRE(reader.remaining_size() == 0, "the data has ", reader.remaining_size(),
                " trailing bytes");

  // Nodes hold pointers to the resources, so every plan must be prepared again.
  for (const std::unique_ptr<ExecutionPlan>& plan : plans_) {
    if (plan == nullptr) continue;
    plan->Reset();
    for (Tensor* tensor : ListPersistentTensors(plan->graph())) {
      TWITE_TRY(tensor->SetShape(plan->graph().info().tensors[tensor->index()].shape));
    }
  }
  context_.resources = std::move(resources);
  for (PlanState& state : states) TWITE_TRY(RestorePlan(state));
  return absl::OkStatus();
}

absl::Status StateSerializer::ReadResource(Reader& reader, Resources& resources) {
  TWITE_ASSIGN(const int64_t kind,
               reader.ReadInteger("a resource kind", 0, static_cast<int64_t>(Initializer::kKind)));
  TWITE_ASSIGN(const int64_t number, reader.ReadInteger("a resource number", INT64_MIN, INT64_MAX));
  TWITE_ASSIGN(const std::string_view container, reader.ReadString());
  TWITE_ASSIGN(const std::string_view shared_name, reader.ReadString());
  const Resources::Name name = {number, resources.restored_names_.emplace_front(container),
                                resources.restored_names_.emplace_front(shared_name)};
  TWITE_ASSIGN(const bool has_value, reader.ReadFlag());
  if (static_cast<Resource::Kind>(kind) == Variable::kKind) {
    TWITE_ASSIGN(Variable * variable, CreateResource<Variable>(resources, name));
    if (has_value) {
      TWITE_ASSIGN(variable->value, reader.ReadTensorWithValue());
    }
  } else if (static_cast<Resource::Kind>(kind) == Hashtable::kKind) {
    TWITE_ASSIGN(Hashtable * table, CreateResource<Hashtable>(resources, name));
    table->is_filled = has_value;
    TWITE_ASSIGN(table->keys, has_value ? reader.ReadTensorWithValue() : reader.ReadTensor());
    TWITE_ASSIGN(table->values, has_value ? reader.ReadTensorWithValue() : reader.ReadTensor());
    TWITE_REQUIRE(Hashtable::kKeyTypes.contains(table->keys->type()) &&
                      table->keys->size() <= kMaxDimension &&
                      (!has_value || table->keys->shape() == table->values->shape()),
                  "a hash table cannot map ", *table->keys, " to ", *table->values);
  } else {
    TWITE_ASSIGN(Initializer * initializer, CreateResource<Initializer>(resources, name));
    initializer->has_run = has_value;
  }
  return absl::OkStatus();
}

absl::StatusOr<StateSerializer::PlanState> StateSerializer::ReadPlan(Reader& reader) const {
  const absl::Span<const SubgraphInfo> subgraphs = context_.model->subgraphs();
  const int64_t subgraph_count = std::ssize(subgraphs);
  PlanState state;
  TWITE_ASSIGN(state.subgraph, reader.ReadInteger("a subgraph index", 0, subgraph_count - 1));
  TWITE_ASSIGN(state.is_allocated, reader.ReadFlag());
  TWITE_ASSIGN(state.tensors, reader.ReadList(subgraph_count));
  TWITE_ASSIGN(state.callee_variables, reader.ReadList(subgraph_count));
  TWITE_ASSIGN(state.random_generators, reader.ReadList(subgraph_count));

  for (const TensorMap* tensors : {&state.tensors, &state.callee_variables}) {
    for (const auto& [key, tensor] : *tensors) {
      const auto [subgraph_index, index] = key;
      const SubgraphInfo& subgraph = subgraphs[subgraph_index];
      const TensorInfo* info =
          index < std::ssize(subgraph.tensors) ? &subgraph.tensors[index] : nullptr;
      const bool is_input = std::count(subgraph.inputs.begin(), subgraph.inputs.end(), index) > 0;
      const bool matches =
          info != nullptr && info->type == tensor.type() &&
          (tensors == &state.tensors
               ? subgraph_index == state.subgraph && (is_input || info->is_variable)
               : info->is_variable && info->shape == tensor.shape());
      TWITE_REQUIRE(matches, "tensor ", index, " of subgraph ", subgraph_index,
                    " is not an input or a variable that can hold ", tensor);
    }
  }
  for (const auto& [key, tensor] : state.random_generators) {
    TWITE_REQUIRE(
        tensor.type() == DataType::kUInt64 && tensor.size() == EntryState::kGeneratorWordCount,
        "the state of a random generator cannot be ", tensor);
  }
  return state;
}

absl::Status StateSerializer::RestorePlan(PlanState& state) {
  std::unique_ptr<ExecutionPlan>& plan = plans_[state.subgraph];
  if (plan == nullptr) plan = std::make_unique<ExecutionPlan>(context_, state.subgraph);
  Graph& graph = plan->graph();
  for (const auto& [key, saved] : state.tensors) {
    TWITE_TRY(plan->ResizeInput(graph.tensor(key.second), saved.shape()));
  }
  // Preparing resets the variables, so the values are copied afterwards.
  if (state.is_allocated) TWITE_TRY(plan->Prepare());
  for (const auto& [key, saved] : state.tensors) {
    if (saved.data() != nullptr) TWITE_TRY(graph.tensor(key.second).CopyFrom(saved));
  }
  // A callee of a dynamic node is built in the next run, and finds its state under the same key.
  for (auto& [key, saved] : state.callee_variables) {
    if (saved.data() == nullptr) continue;
    const TensorInfo& info = context_.model->subgraphs()[key.first].tensors[key.second];
    Tensor& storage = graph.entry_state().variable_tensors[key];
    if (storage.data() == nullptr) storage = Tensor(info.type, info.quantization);
    TWITE_TRY(storage.CopyFrom(saved));
  }
  for (auto& [key, saved] : state.random_generators) {
    if (saved.data() != nullptr) graph.entry_state().random_generators[key] = std::move(saved);
  }
  return absl::OkStatus();
}

}  // namespace twite
