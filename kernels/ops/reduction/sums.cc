// ADD_N and CUMSUM, whose output has the shape of their input.
#include <cstdint>

#include "kernels/common/arithmetic.h"
#include "kernels/common/blocked_loop.h"
#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/reduction/reduction_operator.h"
#include "kernels/ops/reduction/register.h"

namespace twite {
namespace {

constexpr TypeSet kSummedTypes = kNumberTypes | kComplexTypes;

class AddN final : public ReductionOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = {1, Count::kAny}, .types = kSummedTypes};

  absl::Status Check(Node& node) override {
    const Tensor& first = node.input(0);
    for (int i = 1; i < node.num_inputs(); ++i) {
      TWITE_TRY(RequireType(node.input(i), first.type(), absl::StrCat("input ", i)));
      TWITE_TRY(RequireShape(node.input(i), first.shape(), absl::StrCat("input ", i)));
    }
    return SetUp(node, ReductionKind::kAdd, first.shape());
  }

 private:
  absl::Status Compute(const Node& node, void* output) const override {
    const int64_t size = node.output().size();
    reducer().FillIdentity(output, size);
    for (const Tensor* input : node.inputs)
      reducer().Run(ReadInComputeType(node, *input), 0, output, 0, size);
    return absl::OkStatus();
  }
};

class Cumsum final : public ReductionOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .types = kSummedTypes, .shape_inputs = {1}};

  absl::Status Check(Node& node) override {
    const Shape& shape = node.input(0).shape();
    TWITE_ASSIGN(const int64_t requested_axis, ReadInteger(node.input(1), "the axis"));
    TWITE_ASSIGN(const int axis, ResolveAxis(requested_axis, shape.rank()));
    TWITE_TRY(SetUp(node, ReductionKind::kAdd, shape));
    if (node.output().size() == 0) return absl::OkStatus();

    const auto& options = GetBuiltinOptions<schema::CumsumOptions>(node);
    length_ = shape[axis];
    inner_size_ = shape.Product(axis + 1, shape.rank());
    is_reversed_ = options.reverse();
    is_exclusive_ = options.exclusive();
    return absl::OkStatus();
  }

 private:
  absl::Status Compute(const Node& node, void* output) const override {
    const void* input = ReadInComputeType(node, node.input(0));
    const int64_t outer_stride = length_ * inner_size_;
    return Dispatch<kSummedTypes - kHalfTypes>(compute_type(), [&]<typename T>() {
      for (int64_t start = 0; start < node.output().size(); start += outer_stride) {
        const int64_t first = start + (is_reversed_ ? outer_stride - inner_size_ : 0);
        Accumulate(static_cast<const T*>(input) + first, static_cast<T*>(output) + first);
      }
    });
  }

  // `terms` and `sums` point to the first row in accumulation order.
  template <typename T>
  void Accumulate(const T* terms, T* sums) const {
    const int64_t stride = is_reversed_ ? -inner_size_ : inner_size_;
    const int64_t exclusive_shift = is_exclusive_ ? stride : 0;
    for (int64_t i = 0; i < inner_size_; ++i) sums[i] = is_exclusive_ ? T() : terms[i];
    const int64_t end = length_ * stride;
    if (inner_size_ == 1) {
      // Keeping the running sum in a register is several times faster than reloading it.
      T sum = *sums;
      for (int64_t offset = stride; offset != end; offset += stride)
        sums[offset] = sum = scalar::Add()(sum, terms[offset - exclusive_shift]);
      return;
    }
    for (int64_t offset = stride; offset != end; offset += stride) {
      ForEachInBlocks(inner_size_, [=](int64_t i) {
        sums[offset + i] =
            scalar::Add()(sums[offset - stride + i], terms[offset - exclusive_shift + i]);
      });
    }
  }

  // The input is viewed as [outer, length_, inner_size_].
  int64_t length_ = 0;
  int64_t inner_size_ = 0;
  bool is_reversed_ = false;
  bool is_exclusive_ = false;
};

}  // namespace

void RegisterSums(Registry& registry) {
  registry.Add<AddN>(schema::BuiltinOperator_ADD_N);
  registry.Add<Cumsum>(schema::BuiltinOperator_CUMSUM);
}

}  // namespace twite
