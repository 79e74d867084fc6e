// The kernel of the fused layer normalization and RMS normalization operator.
#include "kernels/ops/fused/layer_norm.h"

#include <cstdint>

#include "interpreter/graph/tiled_kernel.h"
#include "interpreter/platform/tuning.h"
#include "kernels/cpu/kernels.h"
#include "kernels/microkernels/normalization/normalization.h"

namespace twite::cpu {
namespace {

class LayerNormKernel final : public TiledKernel {
 public:
  absl::Status Prepare(Node& node) {
    set_tiling({.tile_granularity = node.input(0).dim(-1),
                .cycles_per_element = tuning::kLayerNormCyclesPerElement});
    return absl::OkStatus();
  }

  bool CanOverwriteInput(int input) const override { return input == 0; }
  bool CanStream(int input) const override { return input == 0; }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    const auto get_optional_input = [&](int input) {
      return node.inputs[input] == nullptr ? nullptr : node.input(input).data<float>();
    };
    const int64_t length = tiling().tile_granularity;
    RunLayerNorm({.formula = node.op<LayerNorm>().formula,
                  .row_count = tile.range.size() / length,
                  .length = length,
                  .input = tile.GetInput<float>(node.input(0), tile.range.begin),
                  .scales = get_optional_input(1),
                  .offsets = get_optional_input(2),
                  .output = tile.GetOutput<float>()});
  }
};

}  // namespace

StatusOrKernel CreateLayerNorm(Node& node) { return Create<LayerNormKernel>(node); }

}  // namespace twite::cpu
