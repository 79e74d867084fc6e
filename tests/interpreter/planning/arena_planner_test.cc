#include "interpreter/planning/arena_planner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "twite/memory.h"

namespace twite::test {
namespace {

void ExpectNoOverlaps(int block_count, int max_live_range) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<ArenaBlock> blocks(block_count);
  for (ArenaBlock& block : blocks) {
    block = {.size = 1 + (random() % 5000), .first_use = static_cast<int>(random() % 100)};
    block.last_use = block.first_use + static_cast<int>(random() % max_live_range);
  }
  const uint64_t size = PlanArena(absl::MakeSpan(blocks));
  for (const ArenaBlock& a : blocks) {
    const auto overlaps = [&](const ArenaBlock& b) {
      return &a != &b && a.first_use <= b.last_use && b.first_use <= a.last_use &&
             a.offset < b.offset + b.size && b.offset < a.offset + a.size;
    };
    EXPECT_TRUE(std::none_of(blocks.begin(), blocks.end(), overlaps));
    EXPECT_EQ(a.offset % Memory::kAlignment, 0);
    EXPECT_LE(a.offset + a.size, size);
  }
}

TEST(ArenaPlannerTest, BestFitDoesNotOverlapLiveBlocks) { ExpectNoOverlaps(300, 10); }

TEST(ArenaPlannerTest, LinearScanDoesNotOverlapLiveBlocks) { ExpectNoOverlaps(3000, 80); }

}  // namespace
}  // namespace twite::test
