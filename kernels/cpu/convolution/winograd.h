#ifndef TWITE_KERNELS_CPU_CONVOLUTION_WINOGRAD_H_
#define TWITE_KERNELS_CPU_CONVOLUTION_WINOGRAD_H_

#include <cstdint>
#include <optional>

#include "kernels/cpu/convolution/direct_convolution.h"
#include "kernels/microkernels/winograd/winograd.h"

namespace twite::cpu {

// The Winograd F(4x4, 3x3) driver. It runs the tasks of a float32 3x3 DirectConvolution with a
// quarter of the multiplications.
//
// Transformed weights are four times as large, so they are not stored. Each batch of tiles
// transforms the packed weights again, which costs about as much as two more tiles.
//
// The tile grid starts at the top left of the image, and a tile with an unsafe dynamic range or a
// non-finite result is computed by direct convolution. An output therefore does not depend on how
// the image is divided into tasks.
class Winograd {
 public:
  // Returns nullopt if direct convolution is faster, or if a consumer of the output requires it.
  static std::optional<Winograd> Create(const Convolution& convolution,
                                        const DirectConvolution& direct);
  // Returns the input rows of all the tiles that overlap `output_rows`.
  static Range GetInputRows(const DirectConvolution& direct, Range output_rows);

  int64_t GetWorkspaceBytes() const;
  // The output pixels of one batch of tiles.
  int64_t batch_pixel_count() const { return batch_size_ * kTileSide * kTileSide; }

  // Requires that `task.input` holds GetInputRows(direct, task.rows).
  void Run(const DirectConvolution& direct, const DirectConvolution::Task& task) const;

 private:
  // Runs the 36 GEMMs, one for each point, of `tile_count` tiles and one panel of weights.
  void MultiplyPanel(const GemmParams& panel, int64_t tile_count, float* workspace) const;

  const GemmConfig* config_ = nullptr;
  WinogradMicrokernels microkernels_ = {};
  int64_t channel_count_ = 0;
  int64_t padded_channel_count_ = 0;
  // The input channels whose weights are transformed at once, and then stay in the cache.
  int64_t slice_size_ = 0;
  int64_t batch_size_ = 0;  // In tiles.
  // The distances, in floats, between the parts of the workspace for consecutive points.
  int64_t input_stride_ = 0;
  int64_t product_stride_ = 0;
  int64_t weight_stride_ = 0;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_CONVOLUTION_WINOGRAD_H_
