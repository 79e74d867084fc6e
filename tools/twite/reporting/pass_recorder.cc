#include "tools/twite/reporting/pass_recorder.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tools/twite/reporting/plan.h"

namespace twite::cli {
namespace {

// Returns the indices of `tensors`, which show how nodes are connected. Like DescribeOperands, it
// skips omitted optional inputs.
Json ListTensorIndices(const std::vector<const Tensor*>& tensors) {
  Json indices = Json::array();
  for (const Tensor* tensor : tensors) {
    if (tensor != nullptr) indices.push_back(tensor->index());
  }
  return indices;
}

Json DescribeNodes(const std::vector<StepInfo>& nodes) {
  Json rows = Json::array();
  for (const StepInfo& node : nodes) {
    rows.push_back({{"node", node.node},
                    {"operator", node.op},
                    {"input_indices", ListTensorIndices(node.inputs)},
                    {"output_indices", ListTensorIndices(node.outputs)},
                    {"inputs", DescribeOperands(node.inputs)},
                    {"outputs", DescribeOperands(node.outputs)}});
  }
  return rows;
}

}  // namespace

void PassRecorder::Record(const PassInfo& pass) {
  const std::string name(pass.name);
  const auto found = std::find_if(times_.begin(), times_.end(),
                                  [&](const Json& row) { return row["pass"] == name; });
  Json& row = found != times_.end()
                  ? *found
                  : times_.emplace_back(Json{{"pass", name}, {"runs", 0}, {"microseconds", 0.0}});
  row["runs"] = row["runs"].get<int>() + 1;
  row["microseconds"] = row["microseconds"].get<double>() +
                        std::chrono::duration<double, std::micro>(pass.duration).count();
  if (name == dumped_pass_) nodes_by_subgraph_[pass.subgraph] = DescribeNodes(pass.nodes);
}

Json PassRecorder::DescribeGraphs() const {
  Json graphs = Json::array();
  for (const auto& [subgraph, nodes] : nodes_by_subgraph_) {
    graphs.push_back({{"subgraph", subgraph}, {"nodes", nodes}});
  }
  return graphs;
}

std::string FormatPassTimes(const Json& times) {
  const Column columns[] = {
      {"pass", "pass"}, {"runs", "runs"}, {"time", "microseconds", FormatTime}};
  return FormatSection("Passes", FormatTable(times, columns));
}

std::string FormatGraphs(const std::string& pass_name, const Json& graphs) {
  const Column columns[] = {{"node", "node"},
                            {"operator", "operator"},
                            {"input tensors", "input_indices"},
                            {"output tensors", "output_indices"},
                            {"inputs", "inputs", FormatOperands},
                            {"outputs", "outputs", FormatOperands}};
  std::string text;
  for (const Json& graph : graphs) {
    const Json& nodes = graph["nodes"];
    text += FormatSection(
        absl::StrCat("Subgraph ", FormatText(graph["subgraph"]), " after ", pass_name),
        nodes.empty() ? "no nodes" : FormatTable(nodes, columns));
  }
  return text;
}

}  // namespace twite::cli
