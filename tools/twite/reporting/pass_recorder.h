#ifndef TWITE_TOOLS_TWITE_REPORTING_PASS_RECORDER_H_
#define TWITE_TOOLS_TWITE_REPORTING_PASS_RECORDER_H_

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "tools/twite/reporting/report.h"
#include "twite/interpreter.h"

namespace twite::cli {

// Collects the reports of InterpreterOptions::pass_observer, for `twite inspect`.
class PassRecorder {
 public:
  // Records the time of every pass, and the graph after the pass named `dumped_pass`.
  explicit PassRecorder(std::optional<std::string> dumped_pass)
      : dumped_pass_(std::move(dumped_pass)) {}

  void Record(const PassInfo& pass);

  // Returns the name, run count and total time of each pass, in the order of their first runs.
  const Json& times() const { return times_; }

  // Returns the nodes of each subgraph after `dumped_pass`. If a subgraph was compiled several
  // times, these are the nodes of its last compilation.
  Json DescribeGraphs() const;

 private:
  std::optional<std::string> dumped_pass_;
  Json times_ = Json::array();
  std::map<int, Json> nodes_by_subgraph_;
};

// These functions format the results of PassRecorder as text.
std::string FormatPassTimes(const Json& times);
std::string FormatGraphs(const std::string& pass_name, const Json& graphs);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_REPORTING_PASS_RECORDER_H_
