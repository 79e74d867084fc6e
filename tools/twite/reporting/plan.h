// Describes an execution plan for `twite inspect` and `twite profile`.
#ifndef TWITE_TOOLS_TWITE_REPORTING_PLAN_H_
#define TWITE_TOOLS_TWITE_REPORTING_PLAN_H_

#include <string>
#include <vector>

#include "tools/twite/reporting/report.h"
#include "twite/interpreter.h"

namespace twite::cli {

// Returns the type and shape of each of `tensors`, and skips omitted optional inputs.
Json DescribeOperands(const std::vector<const Tensor*>& tensors);

// Returns the operator, kernel, operands, multiply-accumulates and bytes moved of each step.
Json DescribeSteps(const Runner& runner);

// Returns the offset, size and live range of each tensor or scratch buffer in the arena.
Json DescribeArena(const Runner& runner);

// Formats at most two of a step's `operands` as a table cell.
std::string FormatOperands(const Json& operands);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_REPORTING_PLAN_H_
