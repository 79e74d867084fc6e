// The transforms of Winograd's F(4x4, 3x3), which computes 16 outputs of a 3x3 filter with 36
// multiplications in place of 144. Strides are in floats.
//
// The interpolation points are 0, 1, -1, 2, -1/2 and infinity. At each point except 1, the input
// transform is a sum of differences, so it is exactly zero for input that is constant along an
// axis. The output transform adds the product at point 1 to every output with weight 1. Such input
// therefore gives bit-identical outputs along that axis, as direct convolution does.
#ifndef TWITE_KERNELS_MICROKERNELS_WINOGRAD_WINOGRAD_H_
#define TWITE_KERNELS_MICROKERNELS_WINOGRAD_WINOGRAD_H_

#include <cstdint>

#include "kernels/microkernels/gemm/gemm_config.h"

namespace twite::cpu {

inline constexpr int kTileSide = 4;
inline constexpr int kPatchSide = 6;

// The 6x6 input pixels of a tile. The top left corner may lie in the padding.
struct WinogradPatch {
  int64_t row;
  int64_t column;
  int64_t height;  // The image's height, width and channels.
  int64_t width;
  int64_t channels;
  // The size of the tile, which is less than kTileSide at the bottom and right edges.
  int64_t output_rows;
  int64_t output_columns;
};

// The output pixels of a tile. Offsets and strides are in elements.
struct WinogradTile {
  int64_t offset;  // The top left pixel, which need not be stored.
  int64_t row_stride;
  int64_t pixel_stride;
  int64_t rows;
  int64_t columns;
  // Only the rows in [store_begin, store_end) are stored.
  int64_t store_begin;
  int64_t store_end;
};

struct WinogradMicrokernels {
  // Whether the patch is finite and no output's 3x3 window is much smaller in magnitude than the
  // patch. Every output of a tile has a rounding error in proportion to the whole patch.
  bool (*has_safe_dynamic_range)(const float* image, const WinogradPatch& patch);
  // Writes 36 rows of whole vectors, `stride` apart. Padding is zero. Pixels that no output of a
  // partial tile reads repeat the last pixel that one does read, so that a constant patch stays so.
  void (*transform_input)(const float* image, const WinogradPatch& patch, float* to,
                          int64_t stride);
  // `taps` is nine arrays of `size` weights, `tap_stride` apart, and `size` is a multiple of the
  // lane count. Writes the six arrays for one `row` of the 36 points, `stride` apart.
  void (*transform_weights)(const float* taps, int64_t tap_stride, int64_t size, int row, float* to,
                            int64_t stride);
  // Turns 36 rows of products into `column_count` channels of the pixels of a tile. Returns whether
  // all were finite before the epilogue, including those of the rows that are not stored.
  bool (*transform_output)(const float* products, int64_t stride, int64_t column_count,
                           const Epilogue& epilogue, const WinogradTile& tile, float* image);
};

// Returns the transforms whose vectors are as wide as those of `config`.
WinogradMicrokernels GetWinogradMicrokernels(const GemmConfig& config);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_MICROKERNELS_WINOGRAD_WINOGRAD_H_
