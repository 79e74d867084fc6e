#include "interpreter/planning/arena_planner.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "interpreter/platform/tuning.h"
#include "twite/memory.h"

namespace twite {
namespace {

using Extent = std::pair<uint64_t, uint64_t>;

uint64_t GetAlignedSize(const ArenaBlock& block) {
  return (block.size + Memory::kAlignment - 1) / Memory::kAlignment * Memory::kAlignment;
}

// Finds the inserted blocks whose live ranges overlap that of a given block. It is a binary tree
// over the blocks in order of first use. Each tree node holds the maximum last use of the inserted
// blocks below it.
class IntervalTree {
 public:
  explicit IntervalTree(absl::Span<ArenaBlock* const> by_first_use)
      : blocks_(by_first_use),
        leaf_count_(std::bit_ceil(blocks_.size())),
        max_last_use_(2 * leaf_count_, -1) {}

  void Insert(size_t index) {
    for (size_t node = leaf_count_ + index; node > 0; node /= 2) {
      max_last_use_[node] = std::max(max_last_use_[node], blocks_[index]->last_use);
    }
  }

  void ListConflicts(const ArenaBlock& block, std::vector<Extent>& extents) const {
    Visit(1, 0, leaf_count_, block, extents);
  }

 private:
  void Visit(size_t node, size_t begin, size_t width, const ArenaBlock& block,
             std::vector<Extent>& extents) const {
    if (max_last_use_[node] < block.first_use || blocks_[begin]->first_use > block.last_use) return;
    if (width == 1) {
      const ArenaBlock& other = *blocks_[begin];
      extents.emplace_back(other.offset, other.offset + GetAlignedSize(other));
      return;
    }
    Visit(2 * node, begin, width / 2, block, extents);
    Visit((2 * node) + 1, begin + (width / 2), width / 2, block, extents);
  }

  absl::Span<ArenaBlock* const> blocks_;
  size_t leaf_count_;
  std::vector<int> max_last_use_;
};

// Returns the start of the smallest gap in `occupied` that holds `size` bytes, or else the end of
// `occupied`.
uint64_t FindBestFitOffset(std::vector<Extent>& occupied, uint64_t size) {
  std::sort(occupied.begin(), occupied.end());
  uint64_t end = 0;
  uint64_t best_gap = UINT64_MAX;
  uint64_t best_offset = 0;
  for (const auto& [from, to] : occupied) {
    if (from >= end + size && from - end < best_gap) {
      best_gap = from - end;
      best_offset = end;
    }
    end = std::max(end, to);
  }
  return best_gap == UINT64_MAX ? end : best_offset;
}

using Priority = double (*)(const ArenaBlock& block);

// Returns the indices into `by_first_use` in order of decreasing `priority`.
std::vector<size_t> SortByPriority(absl::Span<ArenaBlock* const> by_first_use, Priority priority) {
  std::vector<size_t> order(by_first_use.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return std::pair(priority(*by_first_use[a]), b) > std::pair(priority(*by_first_use[b]), a);
  });
  return order;
}

// Assigns each block, in `order`, to the best-fitting gap between the conflicting blocks that
// already have offsets. Returns the arena size.
uint64_t AssignBestFit(absl::Span<ArenaBlock* const> by_first_use, absl::Span<const size_t> order) {
  IntervalTree assigned(by_first_use);
  std::vector<Extent> occupied;
  uint64_t arena_size = 0;
  for (const size_t index : order) {
    ArenaBlock& block = *by_first_use[index];
    occupied.clear();
    assigned.ListConflicts(block, occupied);
    block.offset = FindBestFitOffset(occupied, GetAlignedSize(block));
    assigned.Insert(index);
    arena_size = std::max(arena_size, block.offset + GetAlignedSize(block));
  }
  return arena_size;
}

// Allocates and frees the blocks in execution order, as a heap would, and returns the arena size.
// It packs less tightly than AssignBestFit, but its time does not grow with the number of
// conflicts.
uint64_t AssignLinearScan(absl::Span<ArenaBlock* const> by_first_use) {
  // The key of `live_blocks` is the last use.
  std::multimap<int, const ArenaBlock*> live_blocks;
  // `gaps` maps the start of a gap to its size, and `gaps_by_size` holds (size, start) pairs.
  std::map<uint64_t, uint64_t> gaps;
  std::set<Extent> gaps_by_size;
  const auto add_gap = [&](uint64_t start, uint64_t size) {
    if (size == 0) return;
    gaps.emplace(start, size);
    gaps_by_size.emplace(size, start);
  };
  const auto remove_gap = [&](auto gap) {
    const uint64_t size = gap->second;
    gaps_by_size.erase({size, gap->first});
    gaps.erase(gap);
    return size;
  };
  uint64_t arena_size = 0;
  for (ArenaBlock* block : by_first_use) {
    for (; !live_blocks.empty() && live_blocks.begin()->first < block->first_use;
         live_blocks.erase(live_blocks.begin())) {
      uint64_t start = live_blocks.begin()->second->offset;
      uint64_t end = start + GetAlignedSize(*live_blocks.begin()->second);
      if (const auto after = gaps.find(end); after != gaps.end()) end += remove_gap(after);
      if (auto before = gaps.lower_bound(start); before != gaps.begin()) {
        --before;
        if (before->first + before->second == start) start -= remove_gap(before);
      }
      add_gap(start, end - start);
    }
    const uint64_t size = GetAlignedSize(*block);
    if (size == 0) continue;
    if (const auto fit = gaps_by_size.lower_bound({size, 0}); fit != gaps_by_size.end()) {
      block->offset = fit->second;
      add_gap(block->offset + size, remove_gap(gaps.find(block->offset)) - size);
    } else {
      block->offset = std::exchange(arena_size, arena_size + size);
    }
    live_blocks.emplace(block->last_use, block);
  }
  return arena_size;
}

// Returns the maximum total size of simultaneously live blocks, which is a lower bound on the arena
// size.
uint64_t ComputePeakLiveBytes(absl::Span<const ArenaBlock> blocks) {
  std::vector<uint64_t> deltas;
  for (const ArenaBlock& block : blocks) {
    deltas.resize(std::max<size_t>(deltas.size(), block.last_use + 2));
    deltas[block.first_use] += GetAlignedSize(block);
    deltas[block.last_use + 1] -= GetAlignedSize(block);
  }
  std::partial_sum(deltas.begin(), deltas.end(), deltas.begin());
  return deltas.empty() ? 0 : *std::max_element(deltas.begin(), deltas.end());
}

// Returns the number of pairs of blocks whose live ranges overlap.
uint64_t CountConflicts(absl::Span<ArenaBlock* const> by_first_use) {
  uint64_t count = 0;
  for (const auto* block = by_first_use.begin(); block != by_first_use.end(); ++block) {
    count += std::partition_point(
                 block, by_first_use.end(),
                 [&](const ArenaBlock* other) { return other->first_use <= (*block)->last_use; }) -
             block;
  }
  return count;
}

}  // namespace

uint64_t PlanArena(absl::Span<ArenaBlock> blocks) {
  std::vector<ArenaBlock*> by_first_use;
  for (ArenaBlock& block : blocks) by_first_use.push_back(&block);
  std::sort(by_first_use.begin(), by_first_use.end(), [](const ArenaBlock* a, const ArenaBlock* b) {
    return std::tie(a->first_use, a) < std::tie(b->first_use, b);
  });

  if (CountConflicts(by_first_use) > tuning::kMaxArenaConflictsPerBlock * blocks.size()) {
    return AssignLinearScan(by_first_use);
  }

  // The first order suits most graphs. The others are tried only until the size is acceptable.
  constexpr Priority kPriorities[] = {
      [](const ArenaBlock& block) { return static_cast<double>(block.size); },
      [](const ArenaBlock& block) {
        return static_cast<double>(block.size) * (block.last_use - block.first_use + 1);
      },
      [](const ArenaBlock& block) { return -static_cast<double>(block.first_use); },
      [](const ArenaBlock& block) { return static_cast<double>(block.last_use); }};
  const uint64_t peak = ComputePeakLiveBytes(blocks);
  const uint64_t acceptable_size = peak + (peak / tuning::kArenaSlackDivisor);

  std::vector<size_t> best_order;
  uint64_t best_size = UINT64_MAX;
  for (const Priority priority : kPriorities) {
    std::vector<size_t> order = SortByPriority(by_first_use, priority);
    for (int attempt = 0; attempt < tuning::kArenaAttemptsPerOrder; ++attempt) {
      const uint64_t size = AssignBestFit(by_first_use, order);
      if (size <= acceptable_size) return size;
      if (size < best_size) std::tie(best_size, best_order) = std::pair(size, order);
      // Blocks that end above `acceptable_size` are assigned first in the next attempt.
      std::vector<size_t> next_order;
      std::vector<size_t> remaining;
      std::ranges::partition_copy(
          order, std::back_inserter(next_order), std::back_inserter(remaining), [&](size_t index) {
            return by_first_use[index]->offset + GetAlignedSize(*by_first_use[index]) >
                   acceptable_size;
          });
      next_order.insert(next_order.end(), remaining.begin(), remaining.end());
      order = std::move(next_order);
    }
  }
  return AssignBestFit(by_first_use, best_order);
}

}  // namespace twite
