#include "kernels/microkernels/reduce/reduce.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/common/enabled_types.h"
#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/reduce/reduce.cc"
#include "hwy/foreach_target.h"
// This include must follow foreach_target.h.
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

// A long sum is accumulated in blocks of this many terms, which bounds its rounding error.
constexpr int64_t kBlockLength = 128;
// This many independent accumulators hide the latency of each operation.
constexpr int kUnroll = 4;

// Defines the vector operations of reduction `kOp` on elements of type T.
template <ReduceOp kOp, typename T>
struct ReduceTraits {
  static constexpr bool kIsSum = kOp == ReduceOp::kSum || kOp == ReduceOp::kSumOfSquares;
  using Input = T;
  using Result = std::conditional_t<kIsSum && sizeof(T) < sizeof(float), float, T>;
  using D = hn::ScalableTag<Result>;
  using V = hn::Vec<D>;
  static constexpr auto kLaneCount = static_cast<int64_t>(hn::MaxLanes(D()));

  HWY_INLINE static V GetIdentity() {
    using Limits = std::numeric_limits<Result>;
    if constexpr (kIsSum) {
      return hn::Zero(D());
    } else if constexpr (kOp == ReduceOp::kProduct) {
      return hn::Set(D(), 1);
    } else if constexpr (Limits::has_infinity) {
      return hn::Set(D(), kOp == ReduceOp::kMaximum ? -kInfinity : kInfinity);
    } else {
      return hn::Set(D(), kOp == ReduceOp::kMaximum ? Limits::min() : Limits::max());
    }
  }
  // Loads one vector of terms. A sum of 8-bit or 16-bit integers uses int32 within a block.
  HWY_INLINE static auto LoadTerm(const T* elements, V center) {
    if constexpr (kOp == ReduceOp::kSumOfSquares) {
      const V deviation = hn::Sub(hn::LoadU(D(), elements), center);
      return hn::Mul(deviation, deviation);
    } else if constexpr (std::is_same_v<T, Result>) {
      return hn::LoadU(D(), elements);
    } else {
      return LoadAsInts<T>(elements);
    }
  }
  template <typename Partial>
  HWY_INLINE static V ConvertToResult(Partial partial) {
    if constexpr (std::is_same_v<Partial, V>) {
      return partial;
    } else {
      return hn::ConvertTo(D(), partial);
    }
  }
  template <typename Partial>
  HWY_INLINE static Partial Combine(Partial a, Partial b) {
    if constexpr (kIsSum) {
      return hn::Add(a, b);
    } else if constexpr (kOp == ReduceOp::kProduct) {
      return hn::Mul(a, b);
    } else {
      return MinOrMax<kOp == ReduceOp::kMaximum>(a, b);
    }
  }
  HWY_INLINE static void Store(const ReduceParams& params, V accumulator, int64_t index,
                               int64_t count) {
    if constexpr (kIsSum && std::is_same_v<Result, float>) {
      accumulator = hn::Mul(hn::Add(accumulator, Splat(params.offset)), Splat(params.scale));
    }
    StoreUpTo(accumulator, static_cast<Result*>(params.output) + index, count);
  }
};

// Reduces `columns`, starting at `offset` in each of the kUnroll `inputs`, into `accumulators`.
template <typename Traits, typename V>
HWY_INLINE void AccumulateColumns(const typename Traits::Input* const* inputs, int64_t offset,
                                  ReduceParams::Axis columns, const V* centers, V* accumulators) {
  for (int64_t column = 0; column < columns.count; column += kBlockLength) {
    decltype(Traits::LoadTerm(nullptr, V())) partials[kUnroll];
    TWITE_UNROLL for (int i = 0; i < kUnroll; ++i) partials[i] =
        Traits::LoadTerm(inputs[i] + offset, centers[i]);
    offset += columns.stride;
    for (int64_t remaining = std::min(kBlockLength, columns.count - column); remaining > 1;
         --remaining, offset += columns.stride) {
      TWITE_UNROLL for (int i = 0; i < kUnroll; ++i) {
        partials[i] =
            Traits::Combine(partials[i], Traits::LoadTerm(inputs[i] + offset, centers[i]));
      }
    }
    TWITE_UNROLL for (int i = 0; i < kUnroll; ++i) accumulators[i] =
        Traits::Combine(accumulators[i], Traits::ConvertToResult(partials[i]));
  }
}

// Each lane accumulates the result of one channel.
template <typename Traits>
HWY_FLATTEN void ReduceOuterAxes(const ReduceParams& shared_params) {
  const ReduceParams params = shared_params;
  int64_t position = 0;
  int64_t channel = 0;
  while (position < params.positions.count) {
    // Each iteration computes the next kUnroll vectors of results. If fewer remain, the extra
    // accumulators recompute results of the last position.
    const typename Traits::Input* inputs[kUnroll];
    int64_t indices[kUnroll];
    int64_t counts[kUnroll];
    typename Traits::V centers[kUnroll];
    typename Traits::V accumulators[kUnroll];
    TWITE_UNROLL for (int i = 0; i < kUnroll; ++i) {
      const int64_t clamped_position = std::min(position, params.positions.count - 1);
      inputs[i] = static_cast<const typename Traits::Input*>(params.input) +
                  (clamped_position * params.positions.stride) + channel;
      indices[i] = (clamped_position * params.channel_count) + channel;
      counts[i] = params.channel_count - channel;
      accumulators[i] = centers[i] = Traits::GetIdentity();
      if constexpr (std::is_same_v<typename Traits::Input, float>) {
        if (params.centers != nullptr) centers[i] = LoadLanes<float>(params.centers + indices[i]);
      }
      channel += Traits::kLaneCount;
      if (channel >= params.channel_count) {
        channel = 0;
        ++position;
      }
    }
    for (int64_t row = 0; row < params.rows.count; ++row) {
      AccumulateColumns<Traits>(inputs, row * params.rows.stride, params.columns, centers,
                                accumulators);
    }
    TWITE_UNROLL for (int i = 0; i < kUnroll; ++i)
        Traits::Store(params, accumulators[i], indices[i], counts[i]);
  }
}

// Each result is accumulated in a full vector, whose lanes are then combined.
template <typename Traits>
HWY_FLATTEN void ReduceInnermostAxis(const ReduceParams& shared_params) {
  using V = typename Traits::V;
  const ReduceParams params = shared_params;
  const int64_t vector_count = params.columns.count / Traits::kLaneCount;
  const int64_t tail_length = params.columns.count % Traits::kLaneCount;
  const auto tail_mask = hn::FirstN(typename Traits::D(), tail_length);
  V lane_partials[std::max<int64_t>(Traits::kLaneCount, kUnroll)];
  for (V& accumulator : lane_partials) accumulator = Traits::GetIdentity();
  for (int64_t first = 0; first < params.positions.count; first += Traits::kLaneCount) {
    const int64_t count = std::min(Traits::kLaneCount, params.positions.count - first);
    for (int64_t group = 0; group < count; group += kUnroll) {
      const typename Traits::Input* inputs[kUnroll];
      V centers[kUnroll];
      V accumulators[kUnroll];
      TWITE_UNROLL for (int i = 0; i < kUnroll; ++i) {
        const int64_t position = first + std::min(group + i, count - 1);
        inputs[i] = static_cast<const typename Traits::Input*>(params.input) +
                    (position * params.positions.stride);
        accumulators[i] = centers[i] = Traits::GetIdentity();
        if constexpr (std::is_same_v<typename Traits::Input, float>) {
          if (params.centers != nullptr) centers[i] = Splat(params.centers[position]);
        }
      }
      for (int64_t row = 0; row < params.rows.count; ++row) {
        const int64_t start = row * params.rows.stride;
        AccumulateColumns<Traits>(inputs, start, {vector_count, Traits::kLaneCount}, centers,
                                  accumulators);
        if (tail_length == 0) continue;
        TWITE_UNROLL for (int i = 0; i < kUnroll; ++i) {
          const V tail = Traits::ConvertToResult(Traits::LoadTerm(
              inputs[i] + start + (vector_count * Traits::kLaneCount), centers[i]));
          accumulators[i] =
              hn::IfThenElse(tail_mask, Traits::Combine(accumulators[i], tail), accumulators[i]);
        }
      }
      TWITE_UNROLL for (int i = 0; i < kUnroll; ++i) lane_partials[group + i] = accumulators[i];
    }
    Traits::Store(params,
                  ReduceEachVector<Traits::kLaneCount>(
                      lane_partials, [](V a, V b) TWITE_INLINE { return Traits::Combine(a, b); }),
                  first, count);
  }
}

template <ReduceOp kOp, typename T>
ReduceMicrokernel SelectMicrokernel(bool reduces_innermost_axis) {
  return reduces_innermost_axis ? ReduceInnermostAxis<ReduceTraits<kOp, T>>
                                : ReduceOuterAxes<ReduceTraits<kOp, T>>;
}

template <typename T>
ReduceMicrokernel FindForType(ReduceOp op, bool reduces_innermost_axis) {
  if (op == ReduceOp::kSum) return SelectMicrokernel<ReduceOp::kSum, T>(reduces_innermost_axis);
  if (op == ReduceOp::kMaximum)
    return SelectMicrokernel<ReduceOp::kMaximum, T>(reduces_innermost_axis);
  return op == ReduceOp::kMinimum ? SelectMicrokernel<ReduceOp::kMinimum, T>(reduces_innermost_axis)
                                  : nullptr;
}

ReduceMicrokernel FindReduceMicrokernel(ReduceOp op, DataType type, bool reduces_innermost_axis) {
  switch (type) {
    case DataType::kFloat32:
      if (op == ReduceOp::kSumOfSquares)
        return SelectMicrokernel<ReduceOp::kSumOfSquares, float>(reduces_innermost_axis);
      if (op == ReduceOp::kProduct)
        return SelectMicrokernel<ReduceOp::kProduct, float>(reduces_innermost_axis);
      return FindForType<float>(op, reduces_innermost_axis);
    case DataType::kInt32:
      return FindForType<int32_t>(op, reduces_innermost_axis);
    case DataType::kInt64:
      if (!IsTypeEnabled(DataType::kInt64) || op != ReduceOp::kSum) return nullptr;
      return SelectMicrokernel<ReduceOp::kSum, int64_t>(reduces_innermost_axis);
    case DataType::kInt8:
      return FindForType<int8_t>(op, reduces_innermost_axis);
    case DataType::kInt16:
      return IsTypeEnabled(DataType::kInt16) ? FindForType<int16_t>(op, reduces_innermost_axis)
                                             : nullptr;
    case DataType::kBool:
    case DataType::kUInt8:
      return FindForType<uint8_t>(op, reduces_innermost_axis);
    default:
      return nullptr;
  }
}

HWY_FLATTEN void ComputeArgMinMax(const float* input, int64_t row_count, int64_t length,
                                  bool is_max, int32_t* indices) {
  const FloatVector sign = Splat(is_max ? 1 : -1);
  for (int64_t row = 0; row < row_count; ++row, input += length) {
    const FloatVector best = hn::Mul(FindScaledMax(input, length, sign), sign);
    indices[row] = 0;
    for (int64_t i = 0; i < length; i += kLanes) {
      const intptr_t lane =
          hn::FindFirstTrue(FloatTag(), hn::Eq(LoadLanes<float>(input + i), best));
      if (lane < 0) continue;
      if (i + lane < length) indices[row] = static_cast<int32_t>(i + lane);
      break;
    }
  }
}

HWY_FLATTEN void UpdateColumnArgMinMax(const float* row, int64_t length, int32_t row_index,
                                       bool is_max, float* best_values, int32_t* indices) {
  const FloatVector sign = Splat(is_max ? 1 : -1);
  const IntVector row_indices = hn::Set(IntTag(), row_index);
  for (int64_t i = 0; i < length; i += kLanes) {
    const FloatVector x = hn::Mul(LoadLanes<float>(row + i), sign);
    const FloatVector best = LoadLanes<float>(best_values + i);
    // Any `x` other than NaN replaces a `best` that is NaN.
    const auto is_better =
        row_index == 0 ? hn::FirstN(FloatTag(), kLanes) : hn::AndNot(hn::Le(x, best), hn::Eq(x, x));
    hn::StoreU(hn::IfThenElse(is_better, x, best), FloatTag(), best_values + i);
    hn::StoreU(hn::IfThenElse(hn::RebindMask(IntTag(), is_better), row_indices,
                              LoadLanes<int32_t>(indices + i)),
               IntTag(), indices + i);
  }
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(FindReduceMicrokernel);
ReduceMicrokernel FindReduceMicrokernel(ReduceOp op, DataType type, bool reduces_innermost_axis) {
  return HWY_DYNAMIC_DISPATCH(FindReduceMicrokernel)(op, type, reduces_innermost_axis);
}

HWY_EXPORT(ComputeArgMinMax);
void ComputeArgMinMax(const float* input, int64_t row_count, int64_t length, bool is_max,
                      int32_t* indices) {
  HWY_DYNAMIC_DISPATCH(ComputeArgMinMax)(input, row_count, length, is_max, indices);
}

HWY_EXPORT(UpdateColumnArgMinMax);
void UpdateColumnArgMinMax(const float* row, int64_t length, int32_t row_index, bool is_max,
                           float* best_values, int32_t* indices) {
  HWY_DYNAMIC_DISPATCH(UpdateColumnArgMinMax)(row, length, row_index, is_max, best_values, indices);
}

}  // namespace twite::cpu
#endif
