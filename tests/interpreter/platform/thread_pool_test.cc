#include "interpreter/platform/thread_pool.h"

#include <gtest/gtest.h>
#include <pthreadpool.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace twite::test {
namespace {

using VisitCounts = std::vector<std::atomic<int>>;

bool IsEachVisitedOnce(const VisitCounts& visits) {
  return std::all_of(visits.begin(), visits.end(), [](const auto& count) { return count == 1; });
}

TEST(ThreadPoolTest, ParallelForVisitsEachItemOnce) {
  for (const int thread_count : {1, 2, 5}) {
    const ThreadPool pool(thread_count);
    for (int64_t item_count = 0; item_count < 100; ++item_count) {
      VisitCounts visits(item_count);
      pool.ParallelFor(item_count, /*item_cycles=*/100'000,
                       [&](int64_t begin, int64_t end, int thread) {
                         EXPECT_LT(thread, thread_count);
                         for (int64_t item = begin; item < end; ++item) ++visits[item];
                       });
      EXPECT_TRUE(IsEachVisitedOnce(visits))
          << item_count << " items, " << thread_count << " threads";
    }
  }
}

TEST(PthreadpoolAdapterTest, TilesCoverTheRangesOnce) {
  static constexpr std::array<size_t, 4> kRanges = {3, 2, 7, 10};
  const auto visit_tile = [](void* context, size_t i, size_t j, size_t k_begin, size_t l_begin,
                             size_t k_size, size_t l_size) {
    for (size_t k = k_begin; k < k_begin + k_size; ++k) {
      for (size_t l = l_begin; l < l_begin + l_size; ++l) {
        ++static_cast<VisitCounts*>(context)->at(
            ((i * kRanges[1] + j) * kRanges[2] + k) * kRanges[3] + l);
      }
    }
  };
  for (const int thread_count : {1, 2, 5}) {
    const ThreadPool pool(thread_count);
    EXPECT_EQ(pthreadpool_get_threads_count(pool.handle()), thread_count);
    for (size_t tile_k = 1; tile_k <= kRanges[2] + 1; ++tile_k) {
      for (size_t tile_l = 1; tile_l <= kRanges[3] + 1; ++tile_l) {
        VisitCounts visits(kRanges[0] * kRanges[1] * kRanges[2] * kRanges[3]);
        pthreadpool_parallelize_4d_tile_2d(pool.handle(), visit_tile, &visits, kRanges[0],
                                           kRanges[1], kRanges[2], kRanges[3], tile_k, tile_l,
                                           /*flags=*/0);
        EXPECT_TRUE(IsEachVisitedOnce(visits))
            << tile_k << "x" << tile_l << " tiles, " << thread_count << " threads";
      }
    }
  }
}

TEST(PthreadpoolAdapterTest, PassesTheDefaultUarchIndexBeforeTheThreadIndex) {
  const auto visit_tile = [](void* context, uint32_t uarch_index, size_t thread, size_t i,
                             size_t /*j*/, size_t /*k_begin*/, size_t k_size) {
    EXPECT_EQ(uarch_index, 7);
    EXPECT_LT(thread, 2);
    EXPECT_EQ(k_size, 3);
    ++static_cast<VisitCounts*>(context)->at(i);
  };
  const ThreadPool pool(2);
  VisitCounts visits(20);
  pthreadpool_parallelize_3d_tile_1d_with_uarch_with_thread(
      pool.handle(), visit_tile, &visits, /*default_uarch_index=*/7, /*max_uarch_index=*/9,
      visits.size(), /*range_j=*/1, /*range_k=*/3, /*tile_k=*/4, /*flags=*/0);
  EXPECT_TRUE(IsEachVisitedOnce(visits));
}

TEST(PthreadpoolAdapterTest, FlushesDenormalsOnlyDuringALoopWithTheFlag) {
  const auto compute_denormal = [](void* context, size_t index) {
    const volatile float min_normal = std::numeric_limits<float>::min();
    static_cast<float*>(context)[index] = min_normal / 2;
  };
  for (const int thread_count : {1, 2}) {
    const ThreadPool pool(thread_count);
    for (const uint32_t flags : {PTHREADPOOL_FLAG_DISABLE_DENORMALS, 0}) {
      std::vector<float> results(1000, 1);
      pthreadpool_parallelize_1d(pool.handle(), compute_denormal, results.data(), results.size(),
                                 flags);
      const float expected = flags == 0 ? std::numeric_limits<float>::min() / 2 : 0;
      EXPECT_EQ(results, std::vector<float>(results.size(), expected));
    }
  }
}

}  // namespace
}  // namespace twite::test
