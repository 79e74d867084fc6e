#ifndef TWITE_KERNELS_OPS_MOVEMENT_DATA_MOVEMENT_OPERATOR_H_
#define TWITE_KERNELS_OPS_MOVEMENT_DATA_MOVEMENT_OPERATOR_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/common/strided_loop.h"
#include "kernels/common/strided_view.h"
#include "twite/operator.h"

namespace twite {

// An operator that only copies elements, in a pattern that its shapes determine. A subclass
// describes the pattern as copies between strided views. This class runs those copies for every
// type, and detects outputs that are views of an input.
class DataMovementOperator : public Operator {
 public:
  struct CopyRegion {
    enum class Kind : uint8_t { kCopy, kRequantize, kCopyWithinOutput, kZero };

    // Returns whether this is a plain copy of one contiguous range.
    bool is_contiguous_copy() const {
      return kind == Kind::kCopy && loop.num_rows() == 1 && loop.row_strides()[0] == 1 &&
             loop.row_strides()[1] == 1;
    }
    // Returns whether the memory planner has aliased the input to its destination in the output,
    // which makes the copy unnecessary.
    bool IsInPlace(const Node& node) const {
      const Tensor& dst = node.output(output);
      return kind == Kind::kCopy && node.input(input).data() ==
                                        dst.data() + (loop.start_offsets()[0] * dst.element_size());
    }

    Kind kind;
    int input;
    int output;
    StridedLoop loop;  // View 0 is the destination, and view 1 is the source.
  };

  absl::Status Check(Node& node) final;
  absl::Status Run(Node& node) final;
  std::optional<View> OutputAsView(const Node& node, int output) const final;

  // Returns the copy regions in execution order.
  absl::Span<const CopyRegion> copy_regions() const { return copy_regions_; }

  static void RunCopyRegion(const CopyRegion& region, Node& node);

 protected:
  // Checks `node`, sets its outputs, and defines every output element with the methods below. The
  // two views of a call must have the same extent. Later calls overwrite earlier ones.
  virtual absl::Status PlanCopies(Node& node) = 0;

  // Copies elements without requantizing them.
  void Copy(int input, const StridedView& src, int output, const StridedView& dst);
  // Copies the view `src`, in order, to the whole of `output`.
  void Copy(int input, const StridedView& src, int output = 0);
  // Copies elements, and requantizes them if the two tensors have different quantization.
  void Requantize(int input, const StridedView& src, int output, const StridedView& dst);
  // Copies between non-overlapping views of `output`.
  void CopyWithinOutput(int output, const StridedView& src, const StridedView& dst);
  // Fills `dst` with the single element of `input`, requantized if necessary.
  void FillWithScalar(int input, int output, const StridedView& dst);
  // Fills `dst` with the representation of zero.
  void FillWithZero(int output, const StridedView& dst);

  // Sets output 0 to shape `shape`, and copies the view `src` of input 0 to it without
  // requantizing.
  absl::Status PlanExtraction(Node& node, const StridedView& src, const Shape& shape);
  // Sets output 0 to shape `shape`, and copies all of input 0 to it without requantizing.
  absl::Status PlanReshape(Node& node, const Shape& shape);

 private:
  void AddCopyRegion(CopyRegion::Kind kind, int input, const StridedView& src, int output,
                     const StridedView& dst);

  std::vector<CopyRegion> copy_regions_;
  // For each output, the index of the only copy region that writes it. It is negative if there are
  // none or several.
  std::vector<int> sole_region_indices_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_MOVEMENT_DATA_MOVEMENT_OPERATOR_H_
