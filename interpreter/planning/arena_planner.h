#ifndef TWITE_INTERPRETER_PLANNING_ARENA_PLANNER_H_
#define TWITE_INTERPRETER_PLANNING_ARENA_PLANNER_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"

namespace twite {

// A buffer that is live from node `first_use` to node `last_use`, inclusive.
struct ArenaBlock {
  uint64_t size = 0;
  int first_use = 0;
  int last_use = 0;
  uint64_t offset = 0;
};

// Assigns each of `blocks` an aligned offset such that simultaneously live blocks do not overlap.
// Returns the size of the arena.
uint64_t PlanArena(absl::Span<ArenaBlock> blocks);

}  // namespace twite

#endif  // TWITE_INTERPRETER_PLANNING_ARENA_PLANNER_H_
