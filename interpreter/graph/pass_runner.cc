#include "interpreter/graph/pass_runner.h"

#include <chrono>
#include <memory>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "interpreter/graph/context.h"
#include "interpreter/graph/step.h"
#include "interpreter/graph/use_def_index.h"
#include "interpreter/platform/platform.h"

namespace twite {
namespace {

absl::Status RunObservedPass(const Pass& pass, UseDefIndex& index) {
  Graph& graph = index.graph();
  const std::chrono::nanoseconds start_time = platform::ReadMonotonicClock();
  TWITE_TRY(pass.run(index));
  PassInfo info = {pass.name, graph.subgraph_index(), platform::ReadMonotonicClock() - start_time};
  for (const std::unique_ptr<Node>& node : graph.nodes()) {
    if (node != nullptr) info.nodes.push_back(Step(*node).GetInfo());
  }
  graph.context().pass_observer(info);
  return absl::OkStatus();
}

}  // namespace

absl::Status RunPasses(Graph& graph) {
  const Context& context = graph.context();
  UseDefIndex index(graph);
  const absl::Cleanup erase_null_slots = [&] { std::erase(graph.nodes(), nullptr); };
  for (const Pass& pass : context.registry->passes()) {
    TWITE_TRY(context.pass_observer == nullptr ? pass.run(index) : RunObservedPass(pass, index));
  }
  return absl::OkStatus();
}

}  // namespace twite
