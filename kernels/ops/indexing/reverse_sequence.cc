#include <algorithm>
#include <cstdint>

#include "interpreter/platform/tuning.h"
#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/options.h"
#include "kernels/ops/indexing/register.h"

namespace twite {
namespace {

class ReverseSequence final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2};

  absl::Status Check(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::ReverseSequenceOptions>(node);
    const Tensor& input = node.input(0);
    TWITE_ASSIGN(const int time_axis, ResolveAxis(options.seq_dim(), input.rank()));
    TWITE_ASSIGN(const int batch_axis, ResolveAxis(options.batch_dim(), input.rank()));
    TWITE_REQUIRE(time_axis != batch_axis, "seq_dim and batch_dim are both axis ", time_axis,
                  ", but should differ");
    TWITE_TRY(RequireType(node.input(1), kIntegerTypes, "the sequence length tensor"));
    TWITE_TRY(RequireShape(node.input(1), {input.dim(batch_axis)}, "the sequence length tensor"));
    StridedView time_step = StridedView::FromShape(input.shape());
    time_step_count_ = input.dim(time_axis);
    time_stride_ = time_step.strides[time_axis];
    batch_stride_ = time_step.strides[batch_axis];
    time_step.Slice(time_axis, 0, 1).Slice(batch_axis, 0, 1);
    time_step_loop_ = StridedLoop({time_step, time_step});
    return node.SetOutput(0, input.type(), input.shape());
  }

  absl::Status Run(Node& node) override {
    const size_t size = node.output().element_size();
    for (int64_t batch = 0; batch < node.input(1).size(); ++batch) {
      const int64_t length = GetIntegerAt(node.input(1), batch);
      TWITE_REQUIRE(length >= 0 && length <= time_step_count_, "sequence ", batch, " has length ",
                    length, ", which is outside [0, ", time_step_count_, "]");
      DispatchBySize(size, [&]<typename T>() {
        const int64_t batch_offset = batch * batch_stride_;
        CopyReversed(node.input(0).data<T>() + batch_offset, length,
                     node.output().data<T>() + batch_offset);
      });
    }
    return absl::OkStatus();
  }

 private:
  template <typename T>
  void CopyReversed(const T* src, int64_t length, T* dst) const {
    const int64_t count = time_step_loop_.row_length();
    const int64_t row_stride = time_step_loop_.row_strides()[0];
    time_step_loop_.ForEachRow([&, time_step_count = time_step_count_,
                                time_stride = time_stride_](const StridedLoop::Offsets& offsets) {
      for (int64_t time = 0; time < time_step_count; ++time) {
        const T* src_row =
            src + offsets[0] + ((time < length ? length - 1 - time : time) * time_stride);
        T* dst_row = dst + offsets[0] + (time * time_stride);
        if (row_stride == 1 && count > tuning::kMaxReverseSequenceScalarCopyElements) {
          std::copy_n(src_row, count, dst_row);
        } else {
          for (int64_t i = 0; i < count; ++i) dst_row[i * row_stride] = src_row[i * row_stride];
        }
      }
    });
  }

  StridedLoop time_step_loop_;  // Traverses the first time step of the first sequence.
  int64_t time_step_count_ = 0;
  int64_t time_stride_ = 0;
  int64_t batch_stride_ = 0;
};

}  // namespace

void RegisterReverseSequence(Registry& registry) {
  registry.Add<ReverseSequence>(schema::BuiltinOperator_REVERSE_SEQUENCE);
}

}  // namespace twite
