#ifndef TWITE_INTERPRETER_GRAPH_TILED_KERNEL_H_
#define TWITE_INTERPRETER_GRAPH_TILED_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "twite/operator.h"

namespace twite {

// The elements [begin, end) of a tensor, in row-major order.
struct Range {
  int64_t size() const { return end - begin; }

  int64_t begin = 0;
  int64_t end = 0;
};

// A contiguous range of a node's output, and the location of the inputs that it depends on.
struct OutputTile {
  // Returns the address of the element of `input` with the flat index `element`.
  template <typename T = std::byte>
  const T* GetInput(const Tensor& input, int64_t element) const {
    const auto size = static_cast<int64_t>(input.element_size());
    return reinterpret_cast<const T*>(&input == streamed_input
                                          ? line_buffer + ((element - line_buffer_begin) * size)
                                          : input.data() + (element * size));
  }
  // Returns the address of the output element with the flat index `range.begin`.
  template <typename T = std::byte>
  T* GetOutput() const {
    return reinterpret_cast<T*>(output);
  }

  Range range;
  std::byte* output = nullptr;
  int thread = 0;
  // In a pipeline, `streamed_input` is never materialized. `line_buffer` holds its elements from
  // the flat index `line_buffer_begin` on.
  const Tensor* streamed_input = nullptr;
  const std::byte* line_buffer = nullptr;
  int64_t line_buffer_begin = 0;
};

// A kernel that computes output 0 one tile at a time. Tiles can run on different threads, and a
// pipeline can pass each tile to the next kernel while it is in the cache.
class TiledKernel : public Kernel {
 public:
  struct Tiling {
    // Tile boundaries are multiples of this many elements.
    int64_t tile_granularity = 1;
    // The estimated number of cycles for one output element.
    float cycles_per_element = 1;
    // The size of the data that every tile reads in full, such as weights.
    int64_t shared_bytes = 0;
    // A tile with fewer elements than this runs well below peak throughput.
    int64_t min_efficient_tile_size = 1;
  };

  const Tiling& tiling() const { return tiling_; }

  // Returns whether a tile reads only the range of `input` that GetRequiredInputRange returns.
  virtual bool CanStream(int /*input*/) const { return false; }
  // Returns the input range that the `output` range depends on. Both bounds of the result must be
  // non-decreasing in those of `output`.
  virtual Range GetRequiredInputRange(Range output) const { return output; }

  // This is called once in each run, before the first tile. It may read the inputs that cannot be
  // streamed.
  virtual void BeginRun(Node& /*node*/) {}
  virtual void RunTile(const Node& node, const OutputTile& tile) const = 0;

  absl::Status Run(Node& node) override;
  TiledKernel* AsTiledKernel() override { return this; }

 protected:
  void set_tiling(const Tiling& tiling) { tiling_ = tiling; }

 private:
  Tiling tiling_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_TILED_KERNEL_H_
