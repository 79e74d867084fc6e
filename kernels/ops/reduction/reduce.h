#ifndef TWITE_KERNELS_OPS_REDUCTION_REDUCE_H_
#define TWITE_KERNELS_OPS_REDUCTION_REDUCE_H_

#include <bitset>
#include <cstdint>

#include "kernels/common/strided_loop.h"
#include "kernels/ops/reduction/reduction_operator.h"

namespace twite {

// SUM, MEAN and the REDUCE_* operators, which reduce over the axes that input 1 lists.
class Reduce final : public ReductionOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .types = kNumberTypes, .shape_inputs = {1}};

  absl::Status Check(Node& node) override;

  // View 0 of the loop is the output, with stride 0 along the reduced axes. View 1 is the input.
  const StridedLoop& loop() const { return loop_; }
  // `axis` is an axis of the input, in [0, rank).
  bool is_reduced_axis(int axis) const { return reduced_axes_[axis]; }

 private:
  absl::Status Compute(const Node& node, void* output) const override;
  absl::Status ReadAxes(const Node& node);
  absl::Status ComputeSum(const Node& node, void* output) const;

  std::bitset<kMaxRank> reduced_axes_;
  StridedLoop loop_;

  // Sums use 64-bit accumulators, so that long sums keep their precision and means do not overflow.
  bool is_sum_ = false;
  Reducer wide_sum_;
  Scratch<uint64_t> accumulators_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_REDUCTION_REDUCE_H_
