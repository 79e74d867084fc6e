#ifndef TWITE_INTERPRETER_PLANNING_PIPELINE_H_
#define TWITE_INTERPRETER_PLANNING_PIPELINE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "interpreter/graph/step.h"
#include "interpreter/graph/tiled_kernel.h"

namespace twite {

// A chain of tiled kernels, each of which is the only consumer of the previous one. All stages run
// on one tile before the next tile starts, so the intermediate tensors exist only as line buffers
// that stay in the cache.
class Pipeline final : public Operator {
 public:
  static constexpr int kMaxStages = 8;

  // The division of a chain into tiles.
  struct Schedule {
    // Returns nullopt if a pipeline of `chain` would not be profitable.
    static std::optional<Schedule> Create(absl::Span<const Step* const> chain);

    // The number of elements of the last stage's output in one tile.
    int64_t tile_size = 0;
    int64_t tile_count = 0;
    // The size of the line buffer for the output of each stage except the last.
    std::array<int64_t, kMaxStages> line_buffer_bytes = {};
    // The size of all line buffers of one thread.
    int64_t total_bytes = 0;
  };

  // Returns the node that replaces a chain. `nodes` holds the nodes of `steps` and any reshapes
  // between them, in execution order.
  static std::unique_ptr<Node> CreateNode(std::vector<std::unique_ptr<Node>> nodes,
                                          std::vector<Step> steps, const Schedule& schedule);
  // Returns null unless `node` was created by CreateNode.
  static const Pipeline* FromNode(const Node& node);

  // The name joins those of the stages, as in "CONV_2D+ADD".
  const std::string& name() const { return name_; }
  absl::Span<const Step> stages() const { return stages_; }

  absl::Status Check(Node& node) override;
  absl::Status Run(Node& node) override;
  // The stages have already loaded their constant inputs.
  bool ReadsInput(int /*input*/) const override { return false; }
  bool CanOverwriteInput(int input) const override { return can_overwrite_input_[input]; }
  uint64_t MultiplyAccumulates(const Node& node) const override;

 private:
  void RunTiles(const Node& node, int64_t begin, int64_t end, int thread) const;

  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Step> stages_;
  // For each stage, the input that the previous stage produces, or null.
  std::vector<const Tensor*> streamed_inputs_;
  Schedule schedule_;
  std::string name_;
  std::vector<bool> can_overwrite_input_;
  int64_t estimated_cycles_ = 0;
  std::vector<Scratch<std::byte>> stage_scratch_;
  Scratch<std::byte> line_buffers_;
};

// Replaces chains of `steps` with pipelines. `steps` has one step for each node of `graph`.
absl::Status FormPipelines(Graph& graph, std::vector<Step>& steps);

}  // namespace twite

#endif  // TWITE_INTERPRETER_PLANNING_PIPELINE_H_
