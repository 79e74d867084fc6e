#ifndef TWITE_INTERPRETER_EXECUTION_STATE_SERIALIZER_H_
#define TWITE_INTERPRETER_EXECUTION_STATE_SERIALIZER_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "interpreter/execution/execution_plan.h"
#include "interpreter/graph/context.h"

namespace twite {

// Implements Interpreter::SaveState and Interpreter::RestoreState.
//
// The format is a sequence of little-endian int64 values and of byte strings with a length prefix:
//
//   state    = magic, version, model size, resource count, resource..., plan count, plan...
//   resource = kind, number, container, name, has_value, [value | keys, values]
//   plan     = subgraph, is_allocated, inputs and variables, callees' variables, random generators
//   list     = count, (subgraph, tensor index, tensor)...
//   tensor   = type, rank, dimension..., has_value, [bytes | string...]
class StateSerializer {
 public:
  // `plans` has the entry points by subgraph index, and null for those that are not in use.
  StateSerializer(Context& context, std::vector<std::unique_ptr<ExecutionPlan>>& plans)
      : context_(context), plans_(plans) {}

  absl::StatusOr<Memory> Save() const;
  absl::Status Restore(absl::Span<const std::byte> bytes);

 private:
  class Reader;
  class Writer;
  struct PlanState;

  void WriteResources(Writer& writer) const;
  void WritePlans(Writer& writer) const;
  static absl::Status ReadResource(Reader& reader, Resources& resources);
  absl::StatusOr<PlanState> ReadPlan(Reader& reader) const;
  absl::Status RestorePlan(PlanState& state);

  Context& context_;
  std::vector<std::unique_ptr<ExecutionPlan>>& plans_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_EXECUTION_STATE_SERIALIZER_H_
