#include "interpreter/graph/step.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "interpreter/graph/graph.h"
#include "interpreter/platform/tuning.h"
#include "twite/interpreter.h"
#include "twite/registry.h"

namespace twite {
namespace {

bool IsString(const Tensor* tensor) { return tensor->type() == DataType::kString; }

// Calls `visit` with every value that Check may read: the input shapes and the elements of the
// shape inputs. Returns false if comparing those would cost more than calling Check again.
template <typename Visit>
bool VisitShapes(const Node& node, Visit visit) {
  const InputSet shape_inputs = node.entry().spec.shape_inputs;
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Tensor* input = node.inputs[i];
    if (input == nullptr || input->is_constant()) continue;
    visit(input->rank());
    for (const int64_t length : input->shape()) visit(length);
    if (!shape_inputs.contains(i)) continue;
    if (input->byte_size() > tuning::kMaxComparedShapeInputBytes || IsString(input)) return false;
    for (size_t offset = 0; offset < input->byte_size(); offset += sizeof(int64_t)) {
      int64_t word = 0;
      std::memcpy(&word, input->data() + offset,
                  std::min(sizeof(word), input->byte_size() - offset));
      visit(word);
    }
  }
  return true;
}

}  // namespace

Step::Step(Node& node) : node_(&node) {}

absl::Status Step::RunOnce(Node& node) {
  Step step(node);
  if (step.is_no_op()) return absl::OkStatus();
  absl::Status status = step.PrepareWithOwnScratch();
  if (status.ok()) status = step.Run();
  return node.Annotate(status);
}

bool Step::is_no_op() const {
  return !node_->entry().spec.stateful && node_->deferred_outputs_.empty() &&
         std::all_of(node_->outputs.begin(), node_->outputs.end(),
                     [](const Tensor* output) { return output->size() == 0; });
}

StepInfo Step::GetInfo() const {
  const Node& node = *node_;
  return {node.index(),
          node.entry().name,
          kernel_name_,
          rejection_reasons_,
          {node.inputs.begin(), node.inputs.end()},
          {node.outputs.begin(), node.outputs.end()},
          MultiplyAccumulates(),
          node.scratch<std::byte>({.size = kernel_ == nullptr ? 0 : scratch_size()})};
}

absl::Status Step::SelectKernel() {
  Node& node = *node_;
  // The previous kernel keeps its packed weights in the cache until the new one has looked them up.
  const std::unique_ptr<Kernel> previous = std::move(optimized_kernel_);
  kernel_ = nullptr;
  kernel_name_ = "reference";
  rejection_reasons_.clear();
  const size_t reference_scratch = node.scratch_size_;
  for (const KernelEntry& entry : node.entry().kernels) {
    if (is_no_op()) break;
    node.scratch_size_ = 0;
    auto kernel = entry.create(node);
    if (kernel.ok()) {
      optimized_kernel_ = *std::move(kernel);
      kernel_name_ = entry.name;
      break;
    }
    if (absl::IsResourceExhausted(kernel.status())) return kernel.status();
    absl::StrAppend(&rejection_reasons_, rejection_reasons_.empty() ? "" : "; ", entry.name, ": ",
                    kernel.status().message());
  }
  if (optimized_kernel_ == nullptr) node.scratch_size_ = reference_scratch;
  TWITE_REQUIRE(node.scratch_size_ <= kMaxTensorBytes, "its scratch buffer is above the limit of ",
                kMaxTensorBytes >> 30, " GiB");

  Kernel* kernel = optimized_kernel_ != nullptr ? optimized_kernel_.get() : &node.op();
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (node.inputs[i] != nullptr && kernel->ReadsInput(i)) {
      TWITE_TRY(node.graph().constants().Load(*node.inputs[i]));
    }
  }
  kernel_ = kernel;
  has_strings_ = std::any_of(node.outputs.begin(), node.outputs.end(), IsString);
  is_no_op_ = is_no_op();
  is_static_ = !node.is_dynamic() && !has_strings_;
  return absl::OkStatus();
}

absl::Status Step::PrepareWithOwnScratch() {
  TWITE_TRY(SelectKernel());
  if (scratch_size() > 0) TWITE_TRY(own_scratch_.Reserve(scratch_size()));
  SetScratch(own_scratch_.data());
  return absl::OkStatus();
}

absl::Status Step::CheckIfShapesChanged() {
  const int64_t* expected = checked_shapes_.data();
  const int64_t* const end = expected + checked_shapes_.size();
  bool is_same = expected != end;
  const bool is_comparable = VisitShapes(*node_, [&](int64_t value) {
    is_same = is_same && expected != end && *expected == value;
    if (is_same) ++expected;
  });
  return is_comparable && is_same ? absl::OkStatus() : RecheckNode();
}

absl::Status Step::RecheckNode() {
  checked_shapes_.clear();
  TWITE_TRY(node_->graph().Check(*node_));
  TWITE_TRY(PrepareWithOwnScratch());
  const std::vector<bool>& deferred = node_->deferred_outputs_;
  for (int i = 0; i < node_->num_outputs(); ++i) {
    if (deferred.empty() || !deferred[i]) TWITE_TRY(node_->output(i).Allocate());
  }
  VisitShapes(*node_, [&](int64_t value) { checked_shapes_.push_back(value); });
  return absl::OkStatus();
}

absl::Status Step::RunDynamic() {
  if (node_->is_dynamic()) TWITE_TRY(CheckIfShapesChanged());
  if (is_no_op_) return absl::OkStatus();
  if (!has_strings_) return kernel_->Run(*node_);
  absl::Status status = kernel_->Run(*node_);
  // Copy the strings even after a failure, so that no element is left as a dangling view.
  for (Tensor* output : node_->outputs) status.Update(output->CopyStringData());
  return status;
}

}  // namespace twite
