#include "interpreter/graph/graph.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "interpreter/graph/constant_folding.h"
#include "interpreter/graph/context.h"
#include "interpreter/graph/inlining.h"
#include "interpreter/graph/operator_lookup.h"
#include "interpreter/model/constant_decoder.h"
#include "interpreter/model/graph_limits.h"
#include "interpreter/model/model_file.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {
namespace {

absl::Status CheckCount(int count, Count allowed, std::string_view operand_kind) {
  if (count >= allowed.min && count <= allowed.max) return absl::OkStatus();
  std::string range = absl::StrCat(allowed.min);
  if (allowed.max == Count::kAny) {
    range += " or more";
  } else if (allowed.max != allowed.min) {
    absl::StrAppend(&range, " to ", allowed.max);
  }
  return Invalid("it has ", count, " ", operand_kind, ", but should have ", range);
}

// Checks the properties of `node` that do not depend on shapes.
absl::Status CheckOperands(const Node& node) {
  const OperatorSpec& spec = node.entry().spec;
  TWITE_TRY(CheckCount(node.num_inputs(), spec.inputs, "inputs"));
  TWITE_TRY(CheckCount(node.num_outputs(), spec.outputs, "outputs"));
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Tensor* input = node.inputs[i];
    TWITE_REQUIRE(input != nullptr || spec.optional_inputs.contains(i), "input ", i, " is missing");
    TWITE_REQUIRE(input == nullptr || !spec.state_inputs.contains(i) ||
                      input->role() == Tensor::Role::kVariable,
                  "input ", i, " is tensor ", input->index(),
                  ", but should be a variable tensor because it holds state");
  }
  const Tensor* typed_input = node.optional_input(spec.typed_input);
  TWITE_REQUIRE(typed_input == nullptr || spec.types.contains(typed_input->type()), "input ",
                spec.typed_input, " is ", typed_input->type(), ", but should be one of ",
                spec.types);
  return absl::OkStatus();
}

// Returns the index after the last operator with a float32 input and a quantized operand, or 0.
int FindQuantizationEnd(const SubgraphInfo& subgraph) {
  const auto is_float = [&](int32_t index) {
    return index >= 0 && subgraph.tensors[index].type == DataType::kFloat32;
  };
  const auto is_quantized = [&](int32_t index) {
    return index >= 0 && subgraph.tensors[index].quantization != nullptr;
  };
  const auto last =
      std::find_if(subgraph.operators.rbegin(), subgraph.operators.rend(), [&](const auto& op) {
        return std::ranges::any_of(op.inputs, is_float) &&
               (std::ranges::any_of(op.inputs, is_quantized) ||
                std::ranges::any_of(op.outputs, is_quantized));
      });
  return static_cast<int>(subgraph.operators.rend() - last);
}

bool HasDataDependentShapes(const Node& node) {
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Tensor* input = node.inputs[i];
    if (input == nullptr) continue;
    if (input->is_dynamic()) return true;
    if (node.entry().spec.shape_inputs.contains(i) && !input->is_constant()) return true;
  }
  return false;
}

bool HasStoredData(const TensorInfo& info) {
  return !info.stored.empty() || info.sparsity != nullptr;
}

}  // namespace

std::vector<bool> FindWrittenTensors(const SubgraphInfo& subgraph) {
  std::vector<bool> is_written(subgraph.tensors.size());
  for (const OperatorInfo& op : subgraph.operators) {
    for (const int32_t index : op.outputs) is_written[index] = true;
  }
  return is_written;
}

Graph::Graph(Context& context, int subgraph_index, const Graph* caller)
    : context_(context),
      caller_(caller),
      subgraph_index_(subgraph_index),
      info_(context.model->subgraphs()[subgraph_index]),
      quantization_end_(FindQuantizationEnd(info_)),
      entry_state_(caller == nullptr ? own_entry_state_ : caller->entry_state_),
      constants_(*context.model) {
  // The results of a called subgraph go to its caller, or to its next iteration.
  if (caller != nullptr && (quantization_end_ > 0 || caller->quantization_end_ > 0)) {
    quantization_end_ = INT_MAX;
  }
  for (const TensorInfo& info : info_.tensors) {
    Tensor& tensor = tensors_.emplace_back(info.type, info.quantization, info.name);
    tensor.index_ = num_tensors() - 1;
    // The model parser has validated the shape.
    tensor.SetShape(info.shape).IgnoreError();
    if (info.is_variable) tensor.role_ = Tensor::Role::kVariable;
  }
  for (const int32_t index : info_.inputs) {
    Tensor& input = *inputs_.emplace_back(&tensors_[index]);
    if (input.role_ != Tensor::Role::kVariable) input.role_ = Tensor::Role::kInput;
  }
  for (const int32_t index : info_.outputs) outputs_.push_back(&tensors_[index]);
  if (caller == nullptr) AddSignatureOutputs();
  for (Tensor& tensor : tensors_) {
    if (tensor.role_ == Tensor::Role::kVariable) variables_.push_back(&tensor);
  }
}

void Graph::AddSignatureOutputs() {
  std::vector<bool> is_output(tensors_.size());
  for (const int32_t index : info_.outputs) is_output[index] = true;
  for (const SignatureInfo& signature : context_.model->signatures()) {
    if (signature.subgraph != subgraph_index_) continue;
    for (const NamedTensor& output : signature.outputs) {
      if (!is_output[output.index]) outputs_.push_back(&tensors_[output.index]);
      is_output[output.index] = true;
    }
  }
}

Graph::~Graph() {
  std::vector<Graph*>& called = context_.called_graphs;
  if (!called.empty() && called[subgraph_index_] == this) called[subgraph_index_] = nullptr;
}

absl::Status Graph::Build(Checks checks) {
  if (caller_ != nullptr) {
    // A loop rebuilds its body whenever it finds a shape that changes, and so do nested loops.
    context_.callee_element_count += CountGraphElements(info_);
    TWITE_REQUIRE(context_.callee_element_count <= kMaxGraphElementCount,
                  "settling the shapes of its loops is above the limit of ", kMaxGraphElementCount,
                  " tensors, nodes and operands");
  }
  nodes_.clear();
  prologue_.clear();
  sub_buffers_.clear();
  failed_check_ = {};
  for (size_t i = 0; i < info_.outputs.size(); ++i) outputs_[i] = &tensors_[info_.outputs[i]];
  for (const OperatorInfo& op : info_.operators) {
    if (context_.registry->Find(op) == nullptr) {
      return MakeMissingOperatorsError(*context_.registry, *context_.model);
    }
  }
  for (const Tensor* variable : variables_) {
    TWITE_REQUIRE(!HasStoredData(info_.tensors[variable->index_]), "variable tensor ",
                  variable->index_, " ('", variable->name_, "') must not have stored data");
  }
  TWITE_TRY(ResetTensors());
  std::vector<bool> written(tensors_.size());
  for (int index = 0; index < std::ssize(info_.operators); ++index) {
    std::unique_ptr<Node> node =
        ReadNode(info_.operators[index], index, [&](int32_t tensor) { return &tensors_[tensor]; });
    const SubgraphInfo* body = IsOperatorEnabled(schema::BuiltinOperator_STABLEHLO_COMPOSITE)
                                   ? GetInlinableBody(*node)
                                   : nullptr;
    if (body == nullptr) {
      TWITE_TRY(AddNode(std::move(node), written, checks));
      continue;
    }
    TWITE_ASSIGN(const std::vector<Tensor*> inlined_tensors, MapInlinedTensors(*node, *body));
    written.resize(tensors_.size());
    for (const OperatorInfo& op : body->operators) {
      TWITE_TRY(
          AddNode(ReadNode(op, index, [&](int32_t tensor) { return inlined_tensors[tensor]; }),
                  written, checks));
    }
  }
  return absl::OkStatus();
}

absl::Status Graph::ResetTensors() {
  constants_.Clear();
  has_declared_constants_ = true;
  tensors_.resize(info_.tensors.size());
  const std::vector<bool> is_written = FindWrittenTensors(info_);
  for (Tensor& tensor : tensors_) {
    if (tensor.role_ == Tensor::Role::kInput || tensor.role_ == Tensor::Role::kVariable) continue;
    const TensorInfo& info = info_.tensors[tensor.index_];
    tensor.role_ = Tensor::Role::kComputed;
    tensor.dynamic_ = false;
    TWITE_TRY(tensor.SetShape(info.shape));
    if (!is_written[tensor.index_]) MakeConstantIfStored(tensor, info);
  }
  return absl::OkStatus();
}

absl::Status Graph::LoadStoredValue(Tensor& tensor) {
  const TensorInfo& info = info_.tensors[tensor.index_];
  const bool is_input = tensor.role_ == Tensor::Role::kInput;
  if (is_input && (!HasStoredData(info) || tensor.shape_ != info.shape)) return absl::OkStatus();
  if (!is_input && !has_declared_constants_ && HasStoredData(info)) TWITE_TRY(ResetTensors());
  const ModelFile& file = context_.model->file();
  const bool may_read_file = is_input ? tensor.data_ == nullptr : tensor.is_constant();
  if (!may_read_file && !file.IsMapped(tensor.data_)) return absl::OkStatus();
  return file.GuardRead(
      [&] { return is_input ? InitializeInput(tensor) : constants_.Load(tensor); });
}

absl::Status Graph::InitializeInput(Tensor& input) {
  if (input.data_ != nullptr) return absl::OkStatus();
  const bool reuses_memory = input.byte_size() <= input.memory_.size();
  TWITE_TRY(input.Allocate());
  if (reuses_memory) std::fill_n(input.data(), input.byte_size(), std::byte{0});
  const TensorInfo& info = info_.tensors[input.index_];
  if (!HasStoredData(info) || input.shape_ != info.shape) return absl::OkStatus();
  const absl::Status status = DecodeConstant(info, input);
  if (status.ok()) return input.CopyStringData();
  input.SetExternalData(nullptr);
  return AddErrorContext(status, "tensor ", input.index_, " ('", input.name_, "')");
}

bool Graph::IsTransient(const Tensor& tensor) const {
  const auto writes_tensor = [&](const OperatorInfo& op) {
    return std::find(op.outputs.begin(), op.outputs.end(), tensor.index_) != op.outputs.end();
  };
  return !context_.preserve_all_tensors && tensor.role_ != Tensor::Role::kInput &&
         std::find(outputs_.begin(), outputs_.end(), &tensor) == outputs_.end() &&
         std::any_of(info_.operators.begin(), info_.operators.end(), writes_tensor);
}

void Graph::MakeConstantIfStored(Tensor& tensor, const TensorInfo& info) {
  if (!HasStoredData(info) && tensor.size() > 0) return;
  tensor.role_ = Tensor::Role::kConstant;
  constants_.AddStored(tensor, info);
}

std::unique_ptr<Node> Graph::ReadNode(const OperatorInfo& op, int index,
                                      absl::FunctionRef<Tensor*(int32_t)> tensor_at) {
  const OperatorEntry* entry = context_.registry->Find(op);
  auto node = std::make_unique<Node>(*this, *entry, index);
  node->source_ = op.source;
  node->custom_options_ = op.custom_options;
  const auto find = [&](int32_t tensor) { return tensor < 0 ? nullptr : tensor_at(tensor); };
  for (const int32_t tensor : op.inputs) node->inputs.push_back(find(tensor));
  for (const int32_t tensor : op.outputs) node->outputs.push_back(find(tensor));
  for (const int32_t tensor : op.intermediates) node->intermediates.push_back(find(tensor));
  // Converters pad the list of inputs with -1.
  while (node->num_inputs() > entry->spec.inputs.min && node->inputs.back() == nullptr) {
    node->inputs.pop_back();
  }
  return node;
}

absl::Status Graph::AddNode(std::unique_ptr<Node> node, std::vector<bool>& written, Checks checks) {
  TWITE_TRY(node->Annotate(CheckOperands(*node)));
  for (const Tensor* input : node->inputs) {
    if (input != nullptr && input->role_ == Tensor::Role::kComputed && !written[input->index_]) {
      return node->Annotate(Invalid("it reads tensor ", input->index_, " ('", input->name_,
                                    "'), which has no data and which no earlier node writes"));
    }
  }
  node->dynamic_ = checks == Checks::kDeferred || HasDataDependentShapes(*node);
  // A dynamic stateful node could assign a variable a shape that no check has seen. Custom
  // operators cannot access variables.
  if (node->dynamic_ && node->entry().spec.stateful &&
      node->code() != schema::BuiltinOperator_CUSTOM) {
    entry_state_.variable_shapes_vary = true;
  }
  for (Tensor* output : node->outputs) {
    if (output->role_ != Tensor::Role::kComputed || written[output->index_]) {
      return node->Annotate(Invalid("it writes tensor ", output->index_, " ('", output->name_,
                                    "'), which already has a value"));
    }
    written[output->index_] = true;
    output->dynamic_ = node->dynamic_;
  }
  if (absl::Status status = node->dynamic_ ? absl::OkStatus() : Check(*node); !status.ok()) {
    failed_check_ = {node->index(), std::move(status)};
    return node->Annotate(failed_check_.status);
  }
  // Folding during the build lets later nodes see computed shapes as constants.
  if (context_.is_optimizing() && CanFoldNode(*node)) return FoldNode(std::move(node));
  nodes_.push_back(std::move(node));
  return absl::OkStatus();
}

absl::StatusOr<Tensor*> Graph::AddTensor(DataType type, const Shape& shape,
                                         std::shared_ptr<const Quantization> quantization) {
  Tensor& tensor = tensors_.emplace_back(type, std::move(quantization));
  tensor.index_ = num_tensors() - 1;
  TWITE_TRY(tensor.SetShape(shape));
  return &tensor;
}

void Graph::MakeConstant(Tensor& tensor, LazyConstant lazy_constant) {
  tensor.role_ = Tensor::Role::kConstant;
  constants_.AddDerived(tensor, std::move(lazy_constant));
}

void Graph::AliasSubBuffer(const Tensor& tensor, const Tensor& parent, uint64_t offset) {
  sub_buffers_.resize(tensors_.size());
  if (GetSubBuffer(tensor).parent != nullptr) return;
  const SubBuffer outer = GetSubBuffer(parent);
  sub_buffers_[tensor.index()] = {outer.parent == nullptr ? &parent : outer.parent,
                                  outer.offset + offset};
}

absl::Status Graph::Check(Node& node) {
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (node.inputs[i] != nullptr && node.entry().spec.shape_inputs.contains(i)) {
      TWITE_TRY(constants_.Load(*node.inputs[i]));
    }
  }
  node.scratch_size_ = 0;
  node.deferred_outputs_.clear();
  return node.op_->Check(node);
}

}  // namespace twite
