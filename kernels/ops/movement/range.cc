#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/common/blocked_loop.h"
#include "kernels/common/checks.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

constexpr TypeSet kRangeTypes = kIndexTypes | DataType::kFloat32 | DataType::kFloat64;

template <typename T>
struct ArithmeticSequence {
  explicit ArithmeticSequence(const Node& node)
      : start(*node.input(0).data<T>()),
        limit(*node.input(1).data<T>()),
        delta(*node.input(2).data<T>()) {}

  absl::StatusOr<int64_t> ComputeLength() const {
    TWITE_REQUIRE((delta > 0 && start <= limit) || (delta < 0 && start >= limit), "delta is ",
                  delta,
                  ", but should be nonzero and have the sign of limit - start (start = ", start,
                  ", limit = ", limit, ")");
    const auto length = CountSteps();
    TWITE_REQUIRE(static_cast<double>(length) <= kMaxDimension, "the range from ", start, " to ",
                  limit, " by ", delta, " has more than ", kMaxDimension, " elements");
    return static_cast<int64_t>(length);
  }

  auto CountSteps() const {
    if constexpr (std::is_integral_v<T>) {
      const uint64_t distance = ComputeDistance(start, limit);
      return distance == 0 ? 0 : ((distance - 1) / ComputeDistance(0, delta)) + 1;
    } else {
      return std::ceil((limit - start) / delta);
    }
  }

  // Returns |a - b|, which is exact for any two integers.
  static uint64_t ComputeDistance(T a, T b) {
    const uint64_t difference = static_cast<uint64_t>(b) - static_cast<uint64_t>(a);
    return a <= b ? difference : -difference;
  }

  // Multiplication avoids accumulating rounding errors. An integer product may wrap around, but the
  // sum is within the range of T.
  T operator[](int64_t index) const {
    using Unsigned = std::conditional_t<sizeof(T) == sizeof(uint32_t), uint32_t, uint64_t>;
    using Wide = std::conditional_t<std::is_integral_v<T>, Unsigned, double>;
    return static_cast<T>(static_cast<Wide>(start) +
                          (static_cast<Wide>(index) * static_cast<Wide>(delta)));
  }

  T start;
  T limit;
  T delta;
};

class Range final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 3, .types = kRangeTypes, .shape_inputs = {0, 1, 2}};

  absl::Status Check(Node& node) override {
    const DataType type = node.input(0).type();
    int input = 0;
    for (const char* name : {"start", "limit", "delta"}) {
      TWITE_TRY(RequireScalar(node.input(input++), type, name));
    }
    return Dispatch<kRangeTypes>(type, [&]<typename T>() -> absl::Status {
      TWITE_ASSIGN(const int64_t length, ArithmeticSequence<T>(node).ComputeLength());
      return node.SetOutput(0, type, {length});
    });
  }

  absl::Status Run(Node& node) override {
    return Dispatch<kRangeTypes>(node.output().type(), [&]<typename T>() {
      const ArithmeticSequence<T> sequence(node);
      T* elements = node.output().data<T>();
      ForEachInBlocks(node.output().size(), [=](int64_t i) { elements[i] = sequence[i]; });
    });
  }
};

}  // namespace

void RegisterRange(Registry& registry) { registry.Add<Range>(schema::BuiltinOperator_RANGE); }

}  // namespace twite
