#include "kernels/common/reducer.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

#include "interpreter/graph/context.h"
#include "interpreter/graph/graph.h"
#include "kernels/common/arithmetic.h"
#include "kernels/common/blocked_loop.h"

#include "twite/model.h"
#include "twite/schema/model_generated.h"

namespace twite {
namespace {

absl::StatusOr<ReductionKind> GetReductionKind(const OperatorInfo& op) {
  const auto* add = op.source->builtin_options_as_AddOptions();
  const auto* mul = op.source->builtin_options_as_MulOptions();
  constexpr auto kNone = schema::ActivationFunctionType_NONE;
  TWITE_REQUIRE((add == nullptr || add->fused_activation_function() == kNone) &&
                    (mul == nullptr || mul->fused_activation_function() == kNone),
                "the ", op.name,
                " in the reduction subgraph has a fused activation, but only NONE is supported");
  switch (op.code) {
    case schema::BuiltinOperator_ADD:
    case schema::BuiltinOperator_STABLEHLO_ADD:
      return ReductionKind::kAdd;
    case schema::BuiltinOperator_MUL:
    case schema::BuiltinOperator_STABLEHLO_MULTIPLY:
      return ReductionKind::kMultiply;
    case schema::BuiltinOperator_MINIMUM:
    case schema::BuiltinOperator_STABLEHLO_MINIMUM:
      return ReductionKind::kMinimum;
    case schema::BuiltinOperator_MAXIMUM:
    case schema::BuiltinOperator_STABLEHLO_MAXIMUM:
      return ReductionKind::kMaximum;
    case schema::BuiltinOperator_LOGICAL_AND:
    case schema::BuiltinOperator_STABLEHLO_AND:
      return ReductionKind::kAnd;
    case schema::BuiltinOperator_LOGICAL_OR:
    case schema::BuiltinOperator_STABLEHLO_OR:
      return ReductionKind::kOr;
    default:
      return Invalid("the reduction subgraph applies ", op.name,
                     ", but only ADD, MUL, MINIMUM, MAXIMUM, AND and OR are supported");
  }
}

struct Replace {
  template <typename T>
  T operator()(T /*accumulator*/, T element) const {
    return element;
  }
};

template <typename Operation, typename Src, typename Dst>
void ReduceRow(const void* src, int64_t src_stride, void* dst, int64_t dst_stride, int64_t count) {
  using Value = scalar::ComputeType<Dst>;
  const auto* elements = static_cast<const Src*>(src);
  auto* accumulators = static_cast<Dst*>(dst);
  const auto combine = [](Dst& accumulator, Src element) {
    accumulator =
        static_cast<Dst>(Operation()(static_cast<Value>(accumulator), static_cast<Value>(element)));
  };
  if constexpr (std::is_same_v<Src, Dst> &&
                (std::is_same_v<Dst, float> || std::is_same_v<Dst, int32_t>)) {
    // If `dst` overlaps `src`, an accumulator that is read back as an element must belong to an
    // earlier block.
    const uintptr_t distance_bytes =
        reinterpret_cast<uintptr_t>(dst) - reinterpret_cast<uintptr_t>(src);
    if (src_stride == 1 && dst_stride == 1 && distance_bytes >= kBlockLength * sizeof(Dst)) {
      ForEachInBlocks(count, [=](int64_t i) { combine(accumulators[i], elements[i]); });
      return;
    }
  }
  for (int64_t i = 0; i < count; ++i)
    combine(accumulators[i * dst_stride], elements[i * src_stride]);
}

}  // namespace

absl::StatusOr<ReductionKind> ParseReductionSubgraph(const Node& node, int subgraph) {
  const absl::Span<const SubgraphInfo> subgraphs = node.graph().context().model->subgraphs();
  TWITE_REQUIRE(subgraph >= 0 && subgraph < std::ssize(subgraphs), "subgraph ", subgraph,
                " does not exist: the model has ", subgraphs.size());
  const SubgraphInfo& body = subgraphs[subgraph];
  if (body.operators.empty()) {
    TWITE_REQUIRE(body.inputs.size() < 2 || body.outputs != body.inputs.first(1), "subgraph ",
                  subgraph,
                  " returns its first input, but a reduction subgraph without operators should "
                  "return its second input");
    return ReductionKind::kReplace;
  }
  TWITE_REQUIRE(body.operators.size() == 1, "subgraph ", subgraph, " has ", body.operators.size(),
                " operators, but a reduction subgraph should have at most 1");
  const OperatorInfo& op = body.operators[0];
  TWITE_REQUIRE(op.inputs.size() == 2 && op.outputs == body.outputs &&
                    std::is_permutation(op.inputs.begin(), op.inputs.end(), body.inputs.begin(),
                                        body.inputs.end()),
                "subgraph ", subgraph, " should return the ", op.name, " of its two inputs");
  return GetReductionKind(op);
}

template <typename Operation, typename Src, typename Dst>
Reducer Reducer::CreateForOperation(Dst identity) {
  Reducer reducer;
  reducer.reduce_row_ = &ReduceRow<Operation, Src, Dst>;
  reducer.src_element_size_ = sizeof(Src);
  reducer.dst_element_size_ = sizeof(Dst);
  std::memcpy(reducer.identity_.bytes.data(), &identity, sizeof(Dst));
  return reducer;
}

template <typename T>
Reducer Reducer::CreateForType(ReductionKind kind) {
  using Value = scalar::ComputeType<T>;
  using Limits = std::numeric_limits<Value>;
  if (kind == ReductionKind::kAdd) return CreateForOperation<scalar::Add, T>(static_cast<T>(0));
  if (kind == ReductionKind::kMultiply)
    return CreateForOperation<scalar::Multiply, T>(static_cast<T>(1));
  if constexpr (std::is_arithmetic_v<Value>) {
    const Value highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const Value lowest = Limits::has_infinity ? scalar::Negate(highest) : Limits::lowest();
    if (kind == ReductionKind::kMinimum)
      return CreateForOperation<scalar::Minimum, T>(static_cast<T>(highest));
    if (kind == ReductionKind::kMaximum)
      return CreateForOperation<scalar::Maximum, T>(static_cast<T>(lowest));
  }
  if constexpr (std::is_integral_v<T>) {
    if (kind == ReductionKind::kAnd)
      return CreateForOperation<std::bit_and<>, T>(static_cast<T>(-1));
    if (kind == ReductionKind::kOr) return CreateForOperation<std::bit_or<>, T>(static_cast<T>(0));
  }
  return {};
}

absl::StatusOr<Reducer> Reducer::Create(ReductionKind kind, DataType type) {
  if (kind == ReductionKind::kReplace) {
    return DispatchBySize(ElementSize(type),
                          []<typename T>() { return CreateForOperation<Replace, T>(T()); });
  }
  Reducer reducer;
  TWITE_TRY(Dispatch<kNumberTypes | kComplexTypes | DataType::kBool>(
      type, [&]<typename T>() { reducer = CreateForType<T>(kind); }));
  TWITE_REQUIRE(reducer.reduce_row_ != nullptr, "type ", type, " does not support ",
                kind == ReductionKind::kAnd || kind == ReductionKind::kOr
                    ? "AND and OR reductions, which require an integer type or bool"
                    : "MINIMUM and MAXIMUM reductions, which require an ordered type");
  return reducer;
}

absl::StatusOr<Reducer> Reducer::CreateWideSum(DataType type) {
  Reducer reducer;
  TWITE_TRY(Dispatch<kNumberTypes - kHalfTypes>(type, [&]<typename T>() {
    reducer = CreateForOperation<scalar::Add, T>(WideAccumulator<T>{0});
  }));
  return reducer;
}

void Reducer::FillIdentity(void* dst, int64_t count) const {
  FillElements(&identity_, dst_element_size_, dst, count);
}

void Reducer::Run(const void* src, int64_t src_index, void* dst, int64_t dst_index,
                  int64_t count) const {
  reduce_row_(static_cast<const std::byte*>(src) + (src_index * src_element_size_), 1,
              static_cast<std::byte*>(dst) + (dst_index * dst_element_size_), 1, count);
}

void Reducer::Run(const StridedLoop& loop, const void* src, void* dst) const {
  loop.ForEachRow([&](const StridedLoop::Offsets& offsets) {
    reduce_row_(static_cast<const std::byte*>(src) + (offsets[1] * src_element_size_),
                loop.row_strides()[1],
                static_cast<std::byte*>(dst) + (offsets[0] * dst_element_size_),
                loop.row_strides()[0], loop.row_length());
  });
}

}  // namespace twite
