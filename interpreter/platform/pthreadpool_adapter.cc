// Implements the functions of <pthreadpool.h> that XNNPACK calls on top of WorkerThreads, so that
// XNNPACK and Twite's kernels share one set of threads. The pthreadpool library is not linked. It
// waits for every thread in every loop and spins for tens of milliseconds, which on a busy machine
// makes two threads a hundred times slower than one.
#include <pthreadpool.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "interpreter/platform/denormals.h"
#include "interpreter/platform/thread_pool.h"
#include "interpreter/platform/worker_threads.h"

// Defining this here makes a static link pull in the functions below before XNNPACK needs them.
pthreadpool* twite::ThreadPool::handle() const {
  return reinterpret_cast<pthreadpool*>(workers_.get());
}

namespace {

twite::WorkerThreads* GetWorkers(pthreadpool_t threadpool) {
  return reinterpret_cast<twite::WorkerThreads*>(threadpool);
}

// Iterates in row-major order over the tiles of a loop nest of kRank axes. The innermost kTiledRank
// axes have a tile size, and the others advance by 1.
template <size_t kRank, size_t kTiledRank>
class TileIterator {
 public:
  TileIterator(const std::array<size_t, kRank>& ranges,
               const std::array<size_t, kTiledRank>& tile_sizes)
      : ranges_(ranges) {
    tile_sizes_.fill(1);
    std::copy(tile_sizes.begin(), tile_sizes.end(), tile_sizes_.begin() + kFirstTiledAxis);
  }

  size_t CountTiles() const {
    size_t count = 1;
    for (size_t axis = 0; axis < kRank; ++axis) count *= CountTilesAlong(axis);
    return count;
  }

  void Seek(size_t tile_index) {
    for (size_t axis = kRank - 1; axis > 0; --axis) {
      const size_t count = CountTilesAlong(axis);
      starts_[axis] = tile_index % count * tile_sizes_[axis];
      tile_index /= count;
    }
    starts_[0] = tile_index * tile_sizes_[0];
  }

  // Moves to the next tile without a division. Returns false after the last tile.
  bool Advance() {
    for (size_t axis = kRank; axis-- > 0;) {
      starts_[axis] += tile_sizes_[axis];
      if (starts_[axis] < ranges_[axis]) return true;
      starts_[axis] = 0;
    }
    return false;
  }

  // Calls `task` with `thread`, the start of the current tile along each axis, and its size along
  // each tiled axis.
  template <typename Task>
  void RunTile(const Task& task, size_t thread) const {
    RunTile(task, thread, std::make_index_sequence<kRank>(),
            std::make_index_sequence<kTiledRank>());
  }

 private:
  static constexpr size_t kFirstTiledAxis = kRank - kTiledRank;

  template <typename Task, size_t... kAxes, size_t... kTiledAxes>
  void RunTile(const Task& task, size_t thread, std::index_sequence<kAxes...> /*axes*/,
               std::index_sequence<kTiledAxes...> /*tiled_axes*/) const {
    task(thread, starts_[kAxes]..., GetTileSize(kFirstTiledAxis + kTiledAxes)...);
  }

  size_t GetTileSize(size_t axis) const {
    return std::min(tile_sizes_[axis], ranges_[axis] - starts_[axis]);
  }

  size_t CountTilesAlong(size_t axis) const {
    if (axis < kFirstTiledAxis) return ranges_[axis];
    return (ranges_[axis] / tile_sizes_[axis]) + (ranges_[axis] % tile_sizes_[axis] != 0 ? 1 : 0);
  }

  std::array<size_t, kRank> ranges_;
  std::array<size_t, kRank> tile_sizes_;
  std::array<size_t, kRank> starts_ = {};
};

template <size_t kRank, size_t kTiledRank, typename Task>
void RunLoop(pthreadpool_t threadpool, const std::array<size_t, kRank>& ranges,
             const std::array<size_t, kTiledRank>& tile_sizes, uint32_t flags, Task task) {
  if (std::find(ranges.begin(), ranges.end(), 0) != ranges.end()) return;
  const bool flushes_denormals = (flags & PTHREADPOOL_FLAG_DISABLE_DENORMALS) != 0;
  const TileIterator<kRank, kTiledRank> first_tile(ranges, tile_sizes);
  const size_t tile_count = threadpool == nullptr ? 0 : first_tile.CountTiles();
  if (tile_count <= 1) {
    const twite::ScopedDenormalFlush flush(flushes_denormals);
    auto tile = first_tile;
    do {
      tile.RunTile(task, /*thread=*/0);
    } while (tile.Advance());
    return;
  }
  GetWorkers(threadpool)->Run(tile_count, [&](int thread, twite::WorkQueue& queue) {
    const twite::ScopedDenormalFlush flush(flushes_denormals);
    auto tile = first_tile;
    int64_t current_index = 0;
    queue.Drain(thread, [&](int64_t tile_index) {
      if (tile_index != current_index) tile.Seek(tile_index);
      tile.RunTile(task, thread);
      tile.Advance();
      current_index = tile_index + 1;
    });
  });
}

// Both return a task for RunLoop that calls `function` with the `leading` arguments and then those
// of the tile. The second passes the thread index between them.
template <typename Function, typename... Leading>
auto Bind(Function function, Leading... leading) {
  return [=](size_t /*thread*/, auto... tile) { function(leading..., tile...); };
}
template <typename Function, typename... Leading>
auto BindWithThread(Function function, Leading... leading) {
  return [=](size_t thread, auto... tile) { function(leading..., thread, tile...); };
}

}  // namespace

size_t pthreadpool_get_threads_count(pthreadpool_t threadpool) {
  return threadpool == nullptr ? 1 : GetWorkers(threadpool)->thread_count();
}

// The `with_uarch` variants pass `default_uarch_index` on every core, as pthreadpool does when it
// is built without cpuinfo.

void pthreadpool_parallelize_1d(pthreadpool_t threadpool, pthreadpool_task_1d_t function,
                                void* context, size_t range, uint32_t flags) {
  RunLoop<1, 0>(threadpool, {range}, {}, flags, Bind(function, context));
}

void pthreadpool_parallelize_1d_with_thread(pthreadpool_t threadpool,
                                            pthreadpool_task_1d_with_thread_t function,
                                            void* context, size_t range, uint32_t flags) {
  RunLoop<1, 0>(threadpool, {range}, {}, flags, BindWithThread(function, context));
}

void pthreadpool_parallelize_1d_tile_1d(pthreadpool_t threadpool,
                                        pthreadpool_task_1d_tile_1d_t function, void* context,
                                        size_t range, size_t tile, uint32_t flags) {
  RunLoop<1, 1>(threadpool, {range}, {tile}, flags, Bind(function, context));
}

void pthreadpool_parallelize_2d(pthreadpool_t threadpool, pthreadpool_task_2d_t function,
                                void* context, size_t range_i, size_t range_j, uint32_t flags) {
  RunLoop<2, 0>(threadpool, {range_i, range_j}, {}, flags, Bind(function, context));
}

void pthreadpool_parallelize_2d_with_thread(pthreadpool_t threadpool,
                                            pthreadpool_task_2d_with_thread_t function,
                                            void* context, size_t range_i, size_t range_j,
                                            uint32_t flags) {
  RunLoop<2, 0>(threadpool, {range_i, range_j}, {}, flags, BindWithThread(function, context));
}

void pthreadpool_parallelize_2d_tile_1d(pthreadpool_t threadpool,
                                        pthreadpool_task_2d_tile_1d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t tile_j,
                                        uint32_t flags) {
  RunLoop<2, 1>(threadpool, {range_i, range_j}, {tile_j}, flags, Bind(function, context));
}

void pthreadpool_parallelize_2d_tile_1d_with_uarch(pthreadpool_t threadpool,
                                                   pthreadpool_task_2d_tile_1d_with_id_t function,
                                                   void* context, uint32_t default_uarch_index,
                                                   uint32_t /*max_uarch_index*/, size_t range_i,
                                                   size_t range_j, size_t tile_j, uint32_t flags) {
  RunLoop<2, 1>(threadpool, {range_i, range_j}, {tile_j}, flags,
                Bind(function, context, default_uarch_index));
}

void pthreadpool_parallelize_2d_tile_2d(pthreadpool_t threadpool,
                                        pthreadpool_task_2d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t tile_i,
                                        size_t tile_j, uint32_t flags) {
  RunLoop<2, 2>(threadpool, {range_i, range_j}, {tile_i, tile_j}, flags, Bind(function, context));
}

void pthreadpool_parallelize_2d_tile_2d_with_uarch(pthreadpool_t threadpool,
                                                   pthreadpool_task_2d_tile_2d_with_id_t function,
                                                   void* context, uint32_t default_uarch_index,
                                                   uint32_t /*max_uarch_index*/, size_t range_i,
                                                   size_t range_j, size_t tile_i, size_t tile_j,
                                                   uint32_t flags) {
  RunLoop<2, 2>(threadpool, {range_i, range_j}, {tile_i, tile_j}, flags,
                Bind(function, context, default_uarch_index));
}

void pthreadpool_parallelize_3d(pthreadpool_t threadpool, pthreadpool_task_3d_t function,
                                void* context, size_t range_i, size_t range_j, size_t range_k,
                                uint32_t flags) {
  RunLoop<3, 0>(threadpool, {range_i, range_j, range_k}, {}, flags, Bind(function, context));
}

void pthreadpool_parallelize_3d_tile_1d(pthreadpool_t threadpool,
                                        pthreadpool_task_3d_tile_1d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k,
                                        size_t tile_k, uint32_t flags) {
  RunLoop<3, 1>(threadpool, {range_i, range_j, range_k}, {tile_k}, flags, Bind(function, context));
}

void pthreadpool_parallelize_3d_tile_1d_with_thread(
    pthreadpool_t threadpool, pthreadpool_task_3d_tile_1d_with_thread_t function, void* context,
    size_t range_i, size_t range_j, size_t range_k, size_t tile_k, uint32_t flags) {
  RunLoop<3, 1>(threadpool, {range_i, range_j, range_k}, {tile_k}, flags,
                BindWithThread(function, context));
}

void pthreadpool_parallelize_3d_tile_1d_with_uarch(pthreadpool_t threadpool,
                                                   pthreadpool_task_3d_tile_1d_with_id_t function,
                                                   void* context, uint32_t default_uarch_index,
                                                   uint32_t /*max_uarch_index*/, size_t range_i,
                                                   size_t range_j, size_t range_k, size_t tile_k,
                                                   uint32_t flags) {
  RunLoop<3, 1>(threadpool, {range_i, range_j, range_k}, {tile_k}, flags,
                Bind(function, context, default_uarch_index));
}

void pthreadpool_parallelize_3d_tile_1d_with_uarch_with_thread(
    pthreadpool_t threadpool, pthreadpool_task_3d_tile_1d_with_id_with_thread_t function,
    void* context, uint32_t default_uarch_index, uint32_t /*max_uarch_index*/, size_t range_i,
    size_t range_j, size_t range_k, size_t tile_k, uint32_t flags) {
  RunLoop<3, 1>(threadpool, {range_i, range_j, range_k}, {tile_k}, flags,
                BindWithThread(function, context, default_uarch_index));
}

void pthreadpool_parallelize_3d_tile_2d(pthreadpool_t threadpool,
                                        pthreadpool_task_3d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k,
                                        size_t tile_j, size_t tile_k, uint32_t flags) {
  RunLoop<3, 2>(threadpool, {range_i, range_j, range_k}, {tile_j, tile_k}, flags,
                Bind(function, context));
}

void pthreadpool_parallelize_3d_tile_2d_with_uarch(pthreadpool_t threadpool,
                                                   pthreadpool_task_3d_tile_2d_with_id_t function,
                                                   void* context, uint32_t default_uarch_index,
                                                   uint32_t /*max_uarch_index*/, size_t range_i,
                                                   size_t range_j, size_t range_k, size_t tile_j,
                                                   size_t tile_k, uint32_t flags) {
  RunLoop<3, 2>(threadpool, {range_i, range_j, range_k}, {tile_j, tile_k}, flags,
                Bind(function, context, default_uarch_index));
}

void pthreadpool_parallelize_4d(pthreadpool_t threadpool, pthreadpool_task_4d_t function,
                                void* context, size_t range_i, size_t range_j, size_t range_k,
                                size_t range_l, uint32_t flags) {
  RunLoop<4, 0>(threadpool, {range_i, range_j, range_k, range_l}, {}, flags,
                Bind(function, context));
}

void pthreadpool_parallelize_4d_tile_2d(pthreadpool_t threadpool,
                                        pthreadpool_task_4d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k,
                                        size_t range_l, size_t tile_k, size_t tile_l,
                                        uint32_t flags) {
  RunLoop<4, 2>(threadpool, {range_i, range_j, range_k, range_l}, {tile_k, tile_l}, flags,
                Bind(function, context));
}

void pthreadpool_parallelize_4d_tile_2d_with_uarch(pthreadpool_t threadpool,
                                                   pthreadpool_task_4d_tile_2d_with_id_t function,
                                                   void* context, uint32_t default_uarch_index,
                                                   uint32_t /*max_uarch_index*/, size_t range_i,
                                                   size_t range_j, size_t range_k, size_t range_l,
                                                   size_t tile_k, size_t tile_l, uint32_t flags) {
  RunLoop<4, 2>(threadpool, {range_i, range_j, range_k, range_l}, {tile_k, tile_l}, flags,
                Bind(function, context, default_uarch_index));
}

void pthreadpool_parallelize_5d(pthreadpool_t threadpool, pthreadpool_task_5d_t function,
                                void* context, size_t range_i, size_t range_j, size_t range_k,
                                size_t range_l, size_t range_m, uint32_t flags) {
  RunLoop<5, 0>(threadpool, {range_i, range_j, range_k, range_l, range_m}, {}, flags,
                Bind(function, context));
}

void pthreadpool_parallelize_5d_tile_2d(pthreadpool_t threadpool,
                                        pthreadpool_task_5d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k,
                                        size_t range_l, size_t range_m, size_t tile_l,
                                        size_t tile_m, uint32_t flags) {
  RunLoop<5, 2>(threadpool, {range_i, range_j, range_k, range_l, range_m}, {tile_l, tile_m}, flags,
                Bind(function, context));
}

void pthreadpool_parallelize_6d_tile_2d(pthreadpool_t threadpool,
                                        pthreadpool_task_6d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k,
                                        size_t range_l, size_t range_m, size_t range_n,
                                        size_t tile_m, size_t tile_n, uint32_t flags) {
  RunLoop<6, 2>(threadpool, {range_i, range_j, range_k, range_l, range_m, range_n},
                {tile_m, tile_n}, flags, Bind(function, context));
}
