#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "interpreter/graph/graph.h"
#include "interpreter/graph/operator_lookup.h"
#include "twite/operator.h"
#include "twite/registry.h"

namespace twite {

Node::Node(Graph& graph, const OperatorEntry& entry, int index)
    : graph_(&graph), entry_(&entry), op_(entry.create()), index_(index) {}

Node::~Node() = default;

schema::BuiltinOperator Node::code() const { return entry_->code; }

absl::Status Node::CheckOutputType(int i, DataType type) const {
  TWITE_REQUIRE(i < num_outputs(), "output ", i, " is missing");
  TWITE_REQUIRE(output(i).type() == type, "output ", i, " is ", output(i).type(),
                ", but should be ", type);
  return absl::OkStatus();
}

absl::Status Node::SetOutput(int i, DataType type, const Shape& shape) {
  TWITE_TRY(CheckOutputType(i, type));
  return output(i).SetShape(shape);
}

absl::Status Node::DeferOutput(int i, DataType type) {
  TWITE_TRY(CheckOutputType(i, type));
  output(i).dynamic_ = true;
  deferred_outputs_.resize(outputs.size());
  deferred_outputs_[i] = true;
  return absl::OkStatus();
}

absl::Status Node::ResizeOutput(int i, const Shape& shape) {
  if (output(i).shape() != shape) {
    TWITE_REQUIRE(output(i).is_dynamic(), "output ", i, " is ", output(i), ", and cannot become ",
                  shape, " because Check did not defer it");
    TWITE_TRY(output(i).SetShape(shape));
  }
  return output(i).Allocate();
}

size_t Node::ReserveBytes(int64_t count, size_t element_size) {
  // The total saturates above kMaxTensorBytes, which Step::SelectKernel reports as an error.
  constexpr auto kSaturatedSize = static_cast<uint64_t>(kMaxTensorBytes) + 1;
  const uint64_t bytes = std::min(static_cast<uint64_t>(count), kSaturatedSize) * element_size;
  const size_t offset = Memory::Align(scratch_size_);
  scratch_size_ = std::min<uint64_t>({offset + bytes, kSaturatedSize, SIZE_MAX / 2});
  return offset;
}

absl::Status Node::Annotate(const absl::Status& status) const {
  if (status.ok()) return status;
  constexpr int kMaxListedInputs = 4;
  std::string description = FormatNodeName(index_, graph_->subgraph_index());
  absl::StrAppend(&description, " (", entry_->name);
  for (int i = 0; i < std::min(num_inputs(), kMaxListedInputs); ++i) {
    absl::StrAppend(&description, i == 0 ? " of " : ", ",
                    inputs[i] == nullptr ? "none" : inputs[i]->ToString());
  }
  return Error(status.code(), description,
               num_inputs() > kMaxListedInputs ? ", ...): " : "): ", status.message());
}

}  // namespace twite
