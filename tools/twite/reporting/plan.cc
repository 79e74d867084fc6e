#include "tools/twite/reporting/plan.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace twite::cli {
namespace {

using ByteSpan = absl::Span<const std::byte>;

// Each operand counts once, except that a lookup reads no more of its table than it writes.
uint64_t EstimateBytesMoved(const StepInfo& step) {
  static const std::set<std::string_view> lookups = {"EMBEDDING_LOOKUP", "GATHER", "GATHER_ND",
                                                     "SLICE", "STRIDED_SLICE"};
  uint64_t written = 0;
  for (const Tensor* output : step.outputs) written += output->byte_size();
  const uint64_t max_read_bytes = lookups.contains(step.op) ? written : UINT64_MAX;
  uint64_t read = 0;
  for (const Tensor* input : step.inputs) {
    if (input != nullptr) read += std::min<uint64_t>(input->byte_size(), max_read_bytes);
  }
  return read + written;
}

std::string GetReferenceKernelReason(const StepInfo& step) {
  if (step.kernel != "reference") return "";
  return step.refusals.empty() ? "it has no other kernel" : step.refusals;
}

ByteSpan GetBytes(const Tensor& tensor) { return {tensor.data(), tensor.byte_size()}; }

// Derives the live range of each arena block from the addresses that steps read and write. A read
// through an alias therefore extends the range of the aliased tensor.
class ArenaLifetimeTracker {
 public:
  explicit ArenaLifetimeTracker(ByteSpan arena) : arena_(arena) {}

  void RecordRead(ByteSpan bytes, int step) {
    for (const Block& block : live_blocks_) {
      if (Overlaps(block.bytes, bytes)) blocks_[block.index]["last_step"] = step;
    }
  }

  void RecordWrite(ByteSpan bytes, int step, std::string_view kind, std::string_view name) {
    if (!Overlaps(arena_, bytes)) return;
    std::erase_if(live_blocks_, [&](const Block& block) { return Overlaps(block.bytes, bytes); });
    live_blocks_.push_back({bytes, blocks_.size()});
    blocks_.push_back({{"name", name},
                       {"kind", kind},
                       {"offset", bytes.data() - arena_.data()},
                       {"bytes", bytes.size()},
                       {"first_step", step},
                       {"last_step", step}});
  }

  const Json& blocks() const { return blocks_; }

 private:
  struct Block {
    ByteSpan bytes;
    size_t index;
  };

  static bool Overlaps(ByteSpan a, ByteSpan b) {
    if (a.data() == nullptr || b.data() == nullptr || a.empty() || b.empty()) return false;
    return std::less()(a.begin(), b.end()) && std::less()(b.begin(), a.end());
  }

  ByteSpan arena_;
  std::vector<Block> live_blocks_;
  Json blocks_ = Json::array();
};

}  // namespace

Json DescribeOperands(const std::vector<const Tensor*>& tensors) {
  Json operands = Json::array();
  for (const Tensor* tensor : tensors) {
    if (tensor != nullptr) operands.push_back(tensor->ToString());
  }
  return operands;
}

Json DescribeSteps(const Runner& runner) {
  Json steps = Json::array();
  for (const StepInfo& step : runner.Plan()) {
    steps.push_back({{"step", steps.size()},
                     {"node", step.node},
                     {"operator", step.op},
                     {"kernel", step.kernel},
                     {"why_reference", GetReferenceKernelReason(step)},
                     {"name", step.outputs.empty() ? "" : step.outputs[0]->name()},
                     {"inputs", DescribeOperands(step.inputs)},
                     {"outputs", DescribeOperands(step.outputs)},
                     {"multiply_accumulates", step.multiply_accumulates},
                     {"bytes", EstimateBytesMoved(step)}});
  }
  return steps;
}

Json DescribeArena(const Runner& runner) {
  ArenaLifetimeTracker tracker(runner.arena());
  int step_index = -1;
  for (const StepInfo& step : runner.Plan()) {
    ++step_index;
    for (const Tensor* input : step.inputs) {
      if (input != nullptr) tracker.RecordRead(GetBytes(*input), step_index);
    }
    for (const Tensor* output : step.outputs) {
      tracker.RecordWrite(GetBytes(*output), step_index, output->ToString(), output->name());
    }
    tracker.RecordWrite(step.scratch, step_index, "scratch", step.op);
  }
  for (const Tensor* output : runner.outputs()) tracker.RecordRead(GetBytes(*output), step_index);
  return tracker.blocks();
}

std::string FormatOperands(const Json& operands) {
  if (operands.size() <= 2) return FormatText(operands);
  return absl::StrCat(FormatText(operands[0]), ", ", FormatText(operands[1]), ", ...");
}

}  // namespace twite::cli
