
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/common/elements.h"
#include "kernels/ops/indexing/register.h"

namespace twite {
namespace {

// Tests whether an element is nonzero from its bit pattern, so one instantiation supports all types
// of one size.
template <typename Bits>
class NonzeroTest {
 public:
  explicit NonzeroTest(const Tensor& tensor) : elements_(tensor.data<Opaque<sizeof(Bits)>>()) {
    // Mask out the sign bit so that -0.0 counts as zero.
    if ((kFloatTypes | kFloat8Types).contains(tensor.type())) mask_ >>= 1;
  }

  bool operator()(int64_t index) const {
    return (std::bit_cast<Bits>(elements_[index]) & mask_) != 0;
  }

 private:
  const Opaque<sizeof(Bits)>* elements_;
  Bits mask_ = static_cast<Bits>(-1);
};

class Where final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.types = kNumberTypes | kFloat8Types | kSubByteTypes |
                                                  DataType::kBool};

  absl::Status Check(Node& node) override { return node.DeferOutput(0, DataType::kInt64); }

  absl::Status Run(Node& node) override {
    switch (node.input(0).element_size()) {
      case 1:
        return WriteNonzeroCoordinates<uint8_t>(node);
      case 2:
        return WriteNonzeroCoordinates<uint16_t>(node);
      case 4:
        return WriteNonzeroCoordinates<uint32_t>(node);
      default:
        return WriteNonzeroCoordinates<uint64_t>(node);
    }
  }

 private:
  template <typename Bits>
  static absl::Status WriteNonzeroCoordinates(Node& node) {
    const Tensor& input = node.input(0);
    const NonzeroTest<Bits> is_nonzero(input);
    const int64_t size = input.size();
    const int rank = input.rank();
    int64_t count = 0;
    for (int64_t i = 0; i < size; ++i) count += is_nonzero(i) ? 1 : 0;
    TWITE_TRY(node.ResizeOutput(0, {count, rank}));

    if (count == 0 || rank == 0) return absl::OkStatus();

    const int64_t* lengths = input.shape().begin();
    const int last_axis = rank - 1;
    const int64_t row_length = lengths[last_axis];
    auto* next = node.output().data<int64_t>();
    const int64_t* const end = next + (count * rank);
    std::array<int64_t, kMaxRank> outer_indices = {};
    for (int64_t start = 0; next != end; start += row_length) {
      // Every column index is stored, but `next` advances only for nonzero elements. This avoids an
      // unpredictable branch.
      int64_t* const first = next;
      for (int64_t column = 0; column < row_length && next != end; ++column) {
        next[last_axis] = column;
        next += static_cast<int64_t>(is_nonzero(start + column)) * rank;
      }
      for (int axis = 0; axis < last_axis; ++axis) {
        for (int64_t* point = first; point != next; point += rank)
          point[axis] = outer_indices[axis];
      }
      for (int axis = last_axis - 1; axis >= 0 && ++outer_indices[axis] == lengths[axis]; --axis) {
        outer_indices[axis] = 0;
      }
    }
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterWhere(Registry& registry) { registry.Add<Where>(schema::BuiltinOperator_WHERE); }

}  // namespace twite
