#include "interpreter/planning/pipeline.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "interpreter/base/division.h"
#include "interpreter/graph/context.h"
#include "interpreter/graph/graph.h"
#include "interpreter/platform/tuning.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {
namespace {

// Returns the range of the output of `producer` that `consumer` reads for `tile`, rounded outwards
// to the producer's tile granularity.
Range GetRequiredProducerRange(const Step& producer, const Step& consumer, Range tile) {
  const Range range = consumer.tiled_kernel()->GetRequiredInputRange(tile);
  const int64_t tile_granularity = producer.tiled_kernel()->tiling().tile_granularity;
  return {range.begin / tile_granularity * tile_granularity, RoundUp(range.end, tile_granularity)};
}

const OperatorEntry& GetPipelineEntry() {
  static const auto* const entry = new OperatorEntry{schema::BuiltinOperator_CUSTOM,
                                                     "PIPELINE",
                                                     {.inputs = {1, Count::kAny}},
                                                     Registry::Make<Pipeline>};
  return *entry;
}

}  // namespace

std::optional<Pipeline::Schedule> Pipeline::Schedule::Create(absl::Span<const Step* const> chain) {
  const Step& last = *chain.back();
  const int64_t size = last.node().output().size();
  int64_t intermediate_bytes = 0;
  int64_t shared_bytes = 0;
  int64_t max_tile_count = size;
  for (const Step* step : chain) {
    const TiledKernel::Tiling& tiling = step->tiled_kernel()->tiling();
    const Tensor& output = step->node().output();
    if (step != &last) intermediate_bytes += static_cast<int64_t>(output.byte_size());
    shared_bytes += tiling.shared_bytes;
    max_tile_count =
        std::min(max_tile_count,
                 output.size() / std::max(tiling.min_efficient_tile_size, tiling.tile_granularity));
  }
  const int threads = last.node().graph().context().threads.size();
  if (shared_bytes > tuning::kMaxPipelineSharedBytes || max_tile_count < 2 * threads)
    return std::nullopt;
  const int64_t tile_count =
      std::min(CeilDiv(CeilDiv(intermediate_bytes, tuning::kTargetLineBufferBytes), threads),
               max_tile_count / threads) *
      threads;

  Schedule schedule;
  const int64_t tile_granularity = last.tiled_kernel()->tiling().tile_granularity;
  schedule.tile_size = CeilDiv(size / tile_granularity, tile_count) * tile_granularity;
  schedule.tile_count = CeilDiv(size, schedule.tile_size);
  for (int64_t begin = 0; begin < size; begin += schedule.tile_size) {
    Range range = {begin, std::min(begin + schedule.tile_size, size)};
    for (size_t i = chain.size() - 1; i > 0 && range.size() > 0; --i) {
      range = GetRequiredProducerRange(*chain[i - 1], *chain[i], range);
      const size_t bytes =
          Memory::Align(range.size() * chain[i - 1]->node().output().element_size());
      schedule.line_buffer_bytes[i - 1] =
          std::max(schedule.line_buffer_bytes[i - 1], static_cast<int64_t>(bytes));
    }
  }
  schedule.total_bytes = std::accumulate(schedule.line_buffer_bytes.begin(),
                                         schedule.line_buffer_bytes.end(), int64_t{0});
  if (schedule.total_bytes > std::min(tuning::kMaxLineBufferBytes, intermediate_bytes * 2 / 3))
    return std::nullopt;
  // Micro-kernels may read past a line buffer, so padding separates those of different threads.
  if (threads > 1) schedule.total_bytes += Memory::kPadding;

  return schedule;
}

std::unique_ptr<Node> Pipeline::CreateNode(std::vector<std::unique_ptr<Node>> nodes,
                                           std::vector<Step> steps, const Schedule& schedule) {
  auto node = std::make_unique<Node>(nodes[0]->graph(), GetPipelineEntry(), nodes.back()->index());
  node->outputs = nodes.back()->outputs;
  auto& pipeline = node->op<Pipeline>();
  auto stage_node = nodes.begin();
  for (const Step& step : steps) {
    const Node& stage = step.node();
    while (stage_node->get() != &stage) ++stage_node;
    const Tensor* streamed_input =
        stage_node == nodes.begin() ? nullptr : &stage_node[-1]->output();
    pipeline.streamed_inputs_.push_back(streamed_input);
    absl::StrAppend(&pipeline.name_, streamed_input == nullptr ? "" : "+", stage.entry().name);
    pipeline.estimated_cycles_ +=
        static_cast<int64_t>(step.tiled_kernel()->tiling().cycles_per_element *
                             static_cast<float>(stage.output().size()));
    for (int i = 0; i < stage.num_inputs(); ++i) {
      if (stage.inputs[i] == nullptr || stage.inputs[i] == streamed_input) continue;
      node->inputs.push_back(stage.inputs[i]);
      pipeline.can_overwrite_input_.push_back(&step == &steps.back() &&
                                              step.kernel()->CanOverwriteInput(i));
    }
  }
  pipeline.nodes_ = std::move(nodes);
  pipeline.stages_ = std::move(steps);
  pipeline.schedule_ = schedule;
  return node;
}

const Pipeline* Pipeline::FromNode(const Node& node) {
  return &node.entry() == &GetPipelineEntry() ? &node.op<Pipeline>() : nullptr;
}

absl::Status Pipeline::Check(Node& node) {
  for (const Step& stage : stages_) {
    stage_scratch_.push_back(node.Reserve<std::byte>(stage.scratch_size()));
  }

  line_buffers_ =
      node.Reserve<std::byte>(schedule_.total_bytes * node.graph().context().threads.size());
  return absl::OkStatus();
}

uint64_t Pipeline::MultiplyAccumulates(const Node& /*node*/) const {
  uint64_t total = 0;
  for (const Step& stage : stages_) total += stage.MultiplyAccumulates();
  return total;
}

absl::Status Pipeline::Run(Node& node) {
  for (size_t i = 0; i < stages_.size(); ++i) {
    stages_[i].SetScratch(node.scratch(stage_scratch_[i]).data());
    stages_[i].tiled_kernel()->BeginRun(stages_[i].node());
  }
  // The first tile of a task recomputes its overlap with the previous tile, so each thread gets one
  // contiguous range of tiles.
  const ThreadPool& threads = node.graph().context().threads;
  const int64_t task_count = std::min<int64_t>(threads.size(), schedule_.tile_count);
  threads.ParallelFor(task_count, estimated_cycles_ / task_count,
                      [&](int64_t begin, int64_t end, int thread) {
                        RunTiles(node, schedule_.tile_count * begin / task_count,
                                 schedule_.tile_count * end / task_count, thread);
                      });
  return absl::OkStatus();
}

void Pipeline::RunTiles(const Node& node, int64_t begin, int64_t end, int thread) const {
  struct LineBuffer {
    std::byte* data;
    // The elements that `data` holds.
    Range valid_range;
    // The elements that the next stage reads for the current tile.
    Range required_range;
    // The part of `required_range` that is not in `valid_range`.
    Range compute_range;
  };
  const size_t last = stages_.size() - 1;
  std::array<LineBuffer, kMaxStages> buffers = {};
  std::byte* next_buffer = node.scratch(line_buffers_).data() + (thread * schedule_.total_bytes);
  for (size_t i = 0; i < last; next_buffer += schedule_.line_buffer_bytes[i++])
    buffers[i].data = next_buffer;
  Tensor& output = *node.outputs[0];
  buffers[last].data = output.data();

  for (int64_t tile = begin; tile < end; ++tile) {
    buffers[last].compute_range = {tile * schedule_.tile_size,
                                   std::min((tile + 1) * schedule_.tile_size, output.size())};
    // Propagate the required ranges backwards, until a line buffer already holds its range.
    size_t first = last;
    while (first > 0) {
      LineBuffer& buffer = buffers[first - 1];
      buffer.required_range = GetRequiredProducerRange(stages_[first - 1], stages_[first],
                                                       buffers[first].compute_range);
      buffer.compute_range = {std::max(buffer.required_range.begin, buffer.valid_range.end),
                              buffer.required_range.end};
      if (buffer.compute_range.size() <= 0) break;
      --first;
    }
    for (size_t i = first; i <= last; ++i) {
      const Node& stage = stages_[i].node();
      const size_t size = stage.output().element_size();
      LineBuffer& buffer = buffers[i];
      if (i < last) {
        if (const int64_t overlap_size = buffer.valid_range.end - buffer.required_range.begin;
            overlap_size > 0) {
          std::memmove(
              buffer.data,
              buffer.data + ((buffer.required_range.begin - buffer.valid_range.begin) * size),
              overlap_size * size);
        }
        buffer.valid_range = buffer.required_range;
      }
      OutputTile stage_tile = {
          buffer.compute_range,
          buffer.data + ((buffer.compute_range.begin - buffer.valid_range.begin) * size), thread};
      if (i > 0) {
        stage_tile.streamed_input = streamed_inputs_[i];
        stage_tile.line_buffer = buffers[i - 1].data;
        stage_tile.line_buffer_begin = buffers[i - 1].valid_range.begin;
      }
      stages_[i].tiled_kernel()->RunTile(stage, stage_tile);
    }
  }
}

}  // namespace twite
