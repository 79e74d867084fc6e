// The kernel of all operators that only copy elements, at indices that depend only on shapes.
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "interpreter/base/division.h"
#include "interpreter/platform/tuning.h"
#include "kernels/common/elements.h"
#include "kernels/cpu/conversion.h"
#include "kernels/cpu/copy/strided_copier.h"
#include "kernels/cpu/kernels.h"
#include "kernels/ops/movement/data_movement_operator.h"

namespace twite::cpu {
namespace {

using CopyRegion = DataMovementOperator::CopyRegion;
using RequantizationTable = std::array<uint8_t, 256>;

// Returns the table that maps each quantized value of `input` to one of `output`. Returns null
// unless the tensors are 8-bit with per-tensor quantization.
std::unique_ptr<RequantizationTable> BuildRequantizationTable(const Tensor& input,
                                                              const Tensor& output) {
  const absl::StatusOr<Dequantizer> dequantizer = Dequantizer::Create(input);
  const absl::StatusOr<Quantizer> quantizer = Quantizer::Create(output);
  if (input.element_size() != 1 || !dequantizer.ok() || !quantizer.ok()) return nullptr;
  auto table = std::make_unique<RequantizationTable>();
  std::iota(table->begin(), table->end(), 0);
  std::array<float, 256> values;
  quantizer->Quantize(dequantizer->Dequantize(table->data(), values.size(), values.data()),
                      values.size(), table->data());
  return table;
}

// Returns the axes of `loop`, with the outer axes sorted so that the output is written in order.
StridedCopier::Axes GetCopyAxes(const StridedLoop& loop) {
  StridedCopier::Axes axes = {{loop.row_length(), loop.row_strides()[0], loop.row_strides()[1]}};
  for (const StridedLoop::Axis& axis : loop.outer_axes()) {
    axes.push_back({axis.length, axis.strides[0], axis.strides[1]});
    for (size_t i = axes.size() - 1; i > 1 && axes[i].dst_stride < axes[i - 1].dst_stride; --i) {
      std::swap(axes[i], axes[i - 1]);
    }
  }
  return axes;
}

class DataMovementKernel final : public Kernel {
 public:
  absl::Status Prepare(Node& node) {
    TWITE_REJECT_UNLESS(node.output().type() != DataType::kString, "output type is ",
                        node.output().type(), "; the SIMD kernel supports only fixed-size types");
    threads_ = &GetThreadPool(node);
    op_ = &node.op<DataMovementOperator>();
    copies_.reserve(op_->copy_regions().size());
    for (const CopyRegion& region : op_->copy_regions()) {
      const StridedLoop& loop = region.loop;
      const Tensor& output = node.output(region.output);
      CopyPlan& copy = copies_.emplace_back(CopyPlan{
          &region, StridedCopier(GetCopyAxes(loop), output.element_size()), ZeroElement(output)});
      copy.cycles_per_index = CeilDiv(
          loop.num_rows() * loop.row_length() / copy.copier.outer_length() * output.element_size(),
          tuning::kCopyBytesPerCycle);
      if (loop.row_strides()[0] != 1 || loop.row_strides()[1] != 1) continue;
      if (loop.num_rows() == 1 && loop.row_length() <= tuning::kMaxSerialCopySize) {
        copy.memcpy_bytes = loop.row_length() * output.element_size();
      }
      if (region.kind == CopyRegion::Kind::kRequantize) {
        copy.table = BuildRequantizationTable(node.input(region.input), output);
      }
    }
    lookup_microkernel_ = FindElementwiseMicrokernel(ElementwiseOpcode::kLookUp, DataType::kUInt8);
    return absl::OkStatus();
  }

  bool ReadsInput(int input) const override { return op_->ReadsInput(input); }

  absl::Status Run(Node& node) override {
    for (const CopyPlan& copy : copies_) {
      if (!copy.region->IsInPlace(node)) RunCopy(copy, node);
    }
    return absl::OkStatus();
  }

 private:
  struct CopyPlan {
    const CopyRegion* region;
    StridedCopier copier;
    ZeroElement zero;
    // The copier may read past the end of `zero`, as it may read past the end of a tensor.
    std::array<std::byte, Memory::kPadding> padding = {};
    // The estimated cost of one index of the copier's outermost axis.
    int64_t cycles_per_index = 0;
    // The size of the region if it is contiguous and too small to divide between threads, or 0.
    size_t memcpy_bytes = 0;
    std::unique_ptr<RequantizationTable> table;
  };

  void RunCopy(const CopyPlan& copy, Node& node) const {
    const CopyRegion& region = *copy.region;
    const StridedLoop& loop = region.loop;
    Tensor& output = node.output(region.output);
    const std::byte* src = region.input >= 0 ? node.input(region.input).data()
                           : region.kind == CopyRegion::Kind::kZero ? copy.zero.bytes.data()
                                                                    : output.data();
    if (copy.table != nullptr) {
      loop.ForEachRow([&](const StridedLoop::Offsets& offsets) {
        RunUnaryMicrokernel(lookup_microkernel_, {.table = copy.table->data()}, src + offsets[1],
                            output.data() + offsets[0], loop.row_length());
      });
      return;
    }
    if (region.kind == CopyRegion::Kind::kRequantize) {
      DataMovementOperator::RunCopyRegion(region, node);
      return;
    }
    src += loop.start_offsets()[1] * output.element_size();
    std::byte* dst = output.data() + (loop.start_offsets()[0] * output.element_size());
    if (copy.memcpy_bytes > 0) {
      std::memcpy(dst, src, copy.memcpy_bytes);
      return;
    }
    threads_->ParallelFor(
        copy.copier.outer_length(), copy.cycles_per_index,
        [&](int64_t begin, int64_t end, int /*thread*/) { copy.copier.Run(src, dst, begin, end); });
  }

  const DataMovementOperator* op_ = nullptr;
  const ThreadPool* threads_ = nullptr;
  std::vector<CopyPlan> copies_;
  ElementwiseMicrokernel lookup_microkernel_ = nullptr;
};

}  // namespace

StatusOrKernel CreateDataMovement(Node& node) { return Create<DataMovementKernel>(node); }

}  // namespace twite::cpu
