#include "interpreter/graph/tiled_kernel.h"

#include <algorithm>
#include <cstdint>

#include "interpreter/base/division.h"
#include "interpreter/graph/context.h"
#include "interpreter/graph/graph.h"
#include "interpreter/platform/tuning.h"

namespace twite {

absl::Status TiledKernel::Run(Node& node) {
  BeginRun(node);
  Tensor& output = node.output();
  const ThreadPool& threads = node.graph().context().threads;
  if (threads.size() == 1) {
    RunTile(node, {{0, output.size()}, output.data()});
    return absl::OkStatus();
  }

  const int64_t tile_granularity = tiling_.tile_granularity;
  const int64_t tile_size =
      std::max<int64_t>(tuning::kMinParallelTileSize / tile_granularity, 1) * tile_granularity;
  const auto tile_cycles =
      static_cast<int64_t>(tiling_.cycles_per_element * static_cast<float>(tile_size));
  threads.ParallelFor(
      CeilDiv(output.size(), tile_size), tile_cycles, [&](int64_t begin, int64_t end, int thread) {
        const Range range = {begin * tile_size, std::min(end * tile_size, output.size())};
        RunTile(node, {range, output.data() + (range.begin * output.element_size()), thread});
      });
  return absl::OkStatus();
}

}  // namespace twite
