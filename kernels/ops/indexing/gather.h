#ifndef TWITE_KERNELS_OPS_INDEXING_GATHER_H_
#define TWITE_KERNELS_OPS_INDEXING_GATHER_H_

#include <cstddef>
#include <cstdint>

#include "twite/operator.h"

namespace twite {

// The input is viewed as [batches, outer, axis, inner], the indices as [batches, count], and the
// output as [batches, outer, count, inner].
struct GatherSizes {
  int64_t batches = 1;
  int64_t outer = 1;
  int64_t axis = 0;
  int64_t inner = 1;
  int64_t count = 0;
};

// Copies the slices of `input` that `indices` select. `index_type` must be one of
// kIndexOrInt16Types, and every index must be in range.
absl::Status GatherSlices(const GatherSizes& sizes, const Tensor& input, DataType index_type,
                          const void* indices, Tensor& output);

// Gathers slices between raw buffers. It is explicitly instantiated for int64 indices.
template <typename Index>
void GatherSlices(const GatherSizes& sizes, size_t element_size, const std::byte* src,
                  const Index* indices, std::byte* dst);

class Gather final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2};

  absl::Status Check(Node& node) override;
  absl::Status Run(Node& node) override;

  const GatherSizes& sizes() const { return sizes_; }

 private:
  GatherSizes sizes_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_INDEXING_GATHER_H_
