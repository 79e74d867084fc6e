// The inner iterations of the GEMV micro-kernels for low-bit weights. Highway includes this file
// once for each target.
#if defined(TWITE_KERNELS_MICROKERNELS_GEMV_LOW_BIT_GEMV_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TWITE_KERNELS_MICROKERNELS_GEMV_LOW_BIT_GEMV_INL_H_
#undef TWITE_KERNELS_MICROKERNELS_GEMV_LOW_BIT_GEMV_INL_H_
#else
#define TWITE_KERNELS_MICROKERNELS_GEMV_LOW_BIT_GEMV_INL_H_
#endif

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "interpreter/platform/tuning.h"
#include "kernels/microkernels/gemv/gemv.h"
#include "kernels/microkernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {

inline constexpr int64_t kVectorSize = kLanes * kLaneBytes;
using UnsignedBytes = hn::ScalableTag<uint8_t>;

// Rearranges the vectors so that `vectors[i]` holds element i of each group of kCount elements.
template <int kCount>
HWY_INLINE void Deinterleave(FloatVector (&vectors)[kCount]) {
  TWITE_UNROLL for (int pass = 1; pass < kCount; pass *= 2) {
    FloatVector halves[kCount];
    TWITE_UNROLL for (int i = 0; i < kCount; i += 2) {
      halves[i / 2] = hn::ConcatEven(FloatTag(), vectors[i + 1], vectors[i]);
      halves[(kCount + i) / 2] = hn::ConcatOdd(FloatTag(), vectors[i + 1], vectors[i]);
    }
    TWITE_UNROLL for (int i = 0; i < kCount; ++i) vectors[i] = halves[i];
  }
}

// Accumulates products of uint8 and int8, four in each int32 lane. Without VNNI, x86 first sums
// pairs in int16, which up to eight vectors cannot overflow if one operand has at most four bits.
template <bool kHasLowBitOperand>
class Int8DotAccumulator {
 public:
  HWY_INLINE void Start(IntVector start) {
    sum_ = start;
    pairs_ = hn::Zero(Int16s());
  }
  template <typename Unsigned, typename Signed>
  HWY_INLINE void Add(Unsigned unsigned_bytes, Signed signed_bytes) {
    const auto lhs = hn::BitCast(UnsignedBytes(), unsigned_bytes);
    const auto rhs = hn::BitCast(hn::ScalableTag<int8_t>(), signed_bytes);
    if constexpr (kSumsPairs) {
      pairs_ = hn::Add(pairs_, hn::SatWidenMulPairwiseAdd(Int16s(), lhs, rhs));
    } else {
      sum_ = hn::SumOfMulQuadAccumulate(IntTag(), lhs, rhs, sum_);
    }
  }
  HWY_INLINE IntVector Total() const {
    return kSumsPairs
               ? hn::Add(sum_, hn::WidenMulPairwiseAdd(IntTag(), pairs_, hn::Set(Int16s(), 1)))
               : sum_;
  }

 private:
  using Int16s = hn::ScalableTag<int16_t>;
  static constexpr bool kSumsPairs = kHasLowBitOperand && !kHasVnni;

  IntVector sum_;
  hn::Vec<Int16s> pairs_;
};

// Sets all the lanes of each group of four to the group's reduction by `combine`.
template <typename V, typename Combine>
HWY_INLINE V ReduceGroupsOfFour(V x, Combine combine) {
  x = combine(x, hn::Shuffle2301(x));
  return combine(x, hn::Shuffle1032(x));
}

// Sums each group of four neighbouring lanes. Lane i of a group gets that of `vectors[i]`.
HWY_INLINE IntVector SumGroupsOfFour(const IntVector (&vectors)[4]) {
  const auto add_halves = [](auto a, auto b) TWITE_INLINE {
    const hn::DFromV<decltype(a)> d;
    return hn::Add(hn::BitCast(IntTag(), hn::InterleaveLower(d, a, b)),
                   hn::BitCast(IntTag(), hn::InterleaveUpper(d, a, b)));
  };
  const hn::Repartition<int64_t, IntTag> pairs;
  return add_halves(hn::BitCast(pairs, add_halves(vectors[0], vectors[1])),
                    hn::BitCast(pairs, add_halves(vectors[2], vectors[3])));
}

// The mask of lane `index` of each group of four.
HWY_INLINE hn::Mask<FloatTag> SelectLaneOfFour(int index) {
  return hn::RebindMask(FloatTag(), hn::Eq(hn::And(hn::Iota(IntTag(), 0), hn::Set(IntTag(), 3)),
                                           hn::Set(IntTag(), index)));
}

// The base of the Dot classes for low-bit weights. Each byte of weights holds kParts of them. The
// inputs for one vector of weights are packed as kParts vectors of bytes, one vector with the
// accumulators' initial values, and one more, whose meaning depends on the subclass.
template <int kParts>
struct LowBitDot {
  static constexpr int64_t kWeightSize = 1;
  static constexpr int64_t kValueSize = 1;
  static constexpr int64_t kWeightBytes = kVectorSize;
  static constexpr int64_t kValueBytes = (kParts + 2) * kVectorSize;
  static constexpr int kBits = 8 / kParts;
  static constexpr int kPerLane = kLaneBytes * kParts;

  struct Weights {
    hn::Vec<UnsignedBytes> parts[kParts];
    FloatVector scales;
  };

  HWY_INLINE explicit LowBitDot(const GemvParams& gemv)
      : row_bytes(gemv.depth / kParts),
        sign_mask(gemv.format.is_signed ? 0xFF / (0xFF >> (8 - kBits)) << (kBits - 1) : 0) {}

  // Stores `get_quantized(i) + offset` as bytes for each i below kPerLane, and the initial values
  // that cancel the weights' zero point.
  template <typename GetLevel>
  HWY_INLINE static void StoreQuantized(const LowBitFormat& format, GetLevel get_quantized,
                                        int32_t offset, int32_t* packed_input) {
    // The weights are read as unsigned numbers, which exceed their values by this offset.
    const int32_t weight_offset = format.zero_point + (format.is_signed ? 1 << (kBits - 1) : 0);
    IntVector sum = hn::Zero(IntTag());
    for (int part = 0; part < kParts; ++part) {
      IntVector bytes = hn::Zero(IntTag());
      for (int i = 0; i < kLaneBytes; ++i) {
        const IntVector quantized = get_quantized((i * kParts) + part);
        sum = hn::Add(sum, quantized);
        const IntVector byte =
            hn::And(hn::Add(quantized, hn::Set(IntTag(), offset)), hn::Set(IntTag(), 0xFF));
        bytes = hn::Or(bytes, hn::ShiftLeftSame(byte, 8 * i));
      }
      hn::Store(bytes, IntTag(), packed_input + (part * kLanes));
    }
    if (format.has_run_scales())
      sum = ReduceGroupsOfFour(sum, [](auto a, auto b) TWITE_INLINE { return hn::Add(a, b); });
    IntVector init = hn::Mul(sum, hn::Set(IntTag(), -weight_offset));
    // Rounding this term adds less error than quantizing one of the lane's inputs does.
    if (format.zero_point_fraction != 0) {
      init = hn::Sub(init, hn::NearestInt(hn::Mul(hn::ConvertTo(FloatTag(), sum),
                                                  Splat(format.zero_point_fraction))));
    }
    hn::Store(init, IntTag(), packed_input + (kParts * kLanes));
  }

  HWY_INLINE Weights Unpack(hn::Vec<UnsignedBytes> stored) const {
    const auto packed = hn::Xor(stored, hn::Set(UnsignedBytes(), sign_mask));
    Weights weights = {};
    TWITE_UNROLL for (int part = 0; part < kParts; ++part) {
      const auto shifted =
          part == 0 ? packed
                    : hn::BitCast(UnsignedBytes(),
                                  hn::ShiftRightSame(hn::BitCast(IntTag(), packed), part * kBits));
      weights.parts[part] = hn::And(shifted, hn::Set(UnsignedBytes(), 0xFF >> (8 - kBits)));
    }
    return weights;
  }

  template <bool kIsLast>
  HWY_INLINE Weights Load(const std::byte* from, int64_t /*column*/, int64_t k) const {
    const auto* bytes = reinterpret_cast<const uint8_t*>(from);
    // The file may end with this column. The missing weights are multiplied with zeros.
    return Unpack(kIsLast ? hn::LoadN(UnsignedBytes(), bytes, row_bytes - k)
                          : hn::LoadU(UnsignedBytes(), bytes));
  }

  int64_t row_bytes;
  uint8_t sign_mask;
};

// For weights with a scale for each column. The values are unsigned, and the last packed vector
// holds their zero point in each byte. The sums are exact, and so equal those of the GEMM kernel.
template <int kParts>
struct PerChannelDot : LowBitDot<kParts> {
  using Base = LowBitDot<kParts>;
  using Sum = int32_t;

  HWY_INLINE explicit PerChannelDot(const GemvParams& gemv) : Base(gemv) {}

  HWY_FLATTEN static void PackInput(const LowBitFormat& format, const int16_t* centered,
                                    int32_t zero_point, int64_t depth, std::byte* to) {
    auto* packed_input = reinterpret_cast<int32_t*>(to);
    for (int64_t k = 0; k < depth; packed_input += (kParts + 2) * kLanes) {
      FloatVector x[Base::kPerLane];
      for (FloatVector& next : x) {
        next = k >= depth
                   ? Splat(0)
                   : hn::IfThenElseZero(hn::FirstN(FloatTag(), depth - k),
                                        hn::BitCast(FloatTag(), LoadAsInts<int16_t>(centered + k)));
        k += kLanes;
      }
      Deinterleave(x);
      Base::StoreQuantized(
          format, [&](int i) TWITE_INLINE { return hn::BitCast(IntTag(), x[i]); }, zero_point,
          packed_input);
      hn::Store(hn::BitCast(IntTag(), hn::Set(UnsignedBytes(), static_cast<uint8_t>(zero_point))),
                IntTag(), packed_input + ((kParts + 1) * kLanes));
    }
  }

  template <bool kIsLast>
  HWY_INLINE IntVector MulAdd(const std::byte* packed_input, const typename Base::Weights& weights,
                              int64_t /*k*/, IntVector total) const {
    Int8DotAccumulator<true> sum;
    sum.Start(hn::Add(total, LoadLanes<int32_t>(packed_input + (kParts * kVectorSize))));
    auto negated_weights = hn::Zero(UnsignedBytes());
    TWITE_UNROLL for (int part = 0; part < kParts; ++part) {
      sum.Add(LoadLanes<int32_t>(packed_input + (part * kVectorSize)), weights.parts[part]);
      negated_weights = hn::Sub(negated_weights, weights.parts[part]);
    }
    sum.Add(LoadLanes<int32_t>(packed_input + ((kParts + 1) * kVectorSize)), negated_weights);
    return sum.Total();
  }
};

// For weights with a scale for each block. The values are signed, and the last packed vector holds
// the scale of each lane.
template <int kParts>
struct BlockwiseDot : LowBitDot<kParts> {
  using Base = LowBitDot<kParts>;
  using Weights = typename Base::Weights;
  using Sum = float;

  HWY_FLATTEN static void PackInput(const LowBitFormat& format, const float* values, int64_t depth,
                                    std::byte* to) {
    auto* packed_input = reinterpret_cast<int32_t*>(to);
    for (int64_t k = 0; k < depth; packed_input += (kParts + 2) * kLanes) {
      FloatVector x[Base::kPerLane];
      for (FloatVector& next : x) {
        next = k < depth ? hn::LoadN(FloatTag(), values + k, depth - k) : Splat(0);
        k += kLanes;
      }
      Deinterleave(x);
      FloatVector scale = Splat(0);
      for (const FloatVector next : x) scale = hn::Max(scale, hn::Abs(next));
      if (format.has_run_scales()) {
        scale =
            ReduceGroupsOfFour(scale, [](auto a, auto b) TWITE_INLINE { return hn::Max(a, b); });
      }
      scale = hn::Div(scale, Splat(127));
      const FloatVector factor =
          hn::Div(Splat(1), hn::Max(scale, Splat(std::numeric_limits<float>::min())));
      Base::StoreQuantized(
          format, [&](int i) TWITE_INLINE { return hn::NearestInt(hn::Mul(x[i], factor)); },
          /*offset=*/0, packed_input);
      hn::Store(hn::BitCast(IntTag(), scale), IntTag(), packed_input + ((kParts + 1) * kLanes));
    }
  }

  HWY_INLINE explicit BlockwiseDot(const GemvParams& gemv)
      : Base(gemv),
        scales(gemv.scales.data()),
        blocks(gemv.depth / gemv.format.block_size),
        shift(std::countr_zero(static_cast<uint64_t>(gemv.format.block_size / Base::kPerLane))) {}

  template <bool kIsLast>
  HWY_INLINE Weights Load(const std::byte* from, int64_t column, int64_t k) const {
    Weights weights = Base::template Load<kIsLast>(from, column, k);
    const int64_t block = k / kLaneBytes >> shift;
    const float* first = scales + (column * blocks) + block;
    __builtin_prefetch(first + (tuning::kGemvPrefetchBytes / kLaneBytes >> shift));
    const FloatVector near =
        hn::LoadN(FloatTag(), first, kIsLast ? blocks - block : ((kLanes - 1) >> shift) + 1);
    const IntVector by_lane = hn::ShiftRightSame(hn::Iota(IntTag(), 0), shift);
    weights.scales = hn::TableLookupLanes(near, hn::IndicesFromVec(FloatTag(), by_lane));
    return weights;
  }

  HWY_INLINE static IntVector SumLanes(const std::byte* packed_input, const Weights& weights,
                                       IntVector start) {
    Int8DotAccumulator<(kParts > 1)> sum;
    sum.Start(start);
    TWITE_UNROLL for (int part = 0; part < kParts; ++part) {
      sum.Add(weights.parts[part], LoadLanes<int32_t>(packed_input + (part * kVectorSize)));
    }
    return sum.Total();
  }

  HWY_INLINE static FloatVector ScaleAndAdd(const std::byte* packed_input, IntVector sums,
                                            FloatVector weight_scales, FloatVector total) {
    const FloatVector scale = LoadLanes<float>(packed_input + ((kParts + 1) * kVectorSize));
    return hn::MulAdd(hn::ConvertTo(FloatTag(), sums), hn::Mul(scale, weight_scales), total);
  }

  template <bool kIsLast>
  HWY_INLINE FloatVector MulAdd(const std::byte* packed_input, const Weights& weights,
                                int64_t /*k*/, FloatVector total) const {
    const IntVector start = LoadLanes<int32_t>(packed_input + (kParts * kVectorSize));
    return ScaleAndAdd(packed_input, SumLanes(packed_input, weights, start), weights.scales, total);
  }

  const float* scales;
  int64_t blocks;  // The blocks of one column.
  int shift;       // log2 of the lanes in a block.
};

// For forms with run scales. A run is a group of four lanes, and four columns share an accumulator:
// lane i of a group holds the sum of column i over every kRunsPerVector-th run.
struct RunScaledDot : BlockwiseDot<2> {
  HWY_INLINE explicit RunScaledDot(const GemvParams& gemv) : BlockwiseDot(gemv) {}

  static constexpr int kRunsPerVector = kLanes / 4;

  HWY_INLINE static FloatVector MulAddColumns(const std::byte* packed_input,
                                              const Weights (&columns)[4], FloatVector total) {
    IntVector sums[4];
    FloatVector weight_scales = columns[0].scales;
    TWITE_UNROLL for (int i = 0; i < 4; ++i) {
      sums[i] = SumLanes(packed_input, columns[i], hn::Zero(IntTag()));
      if (i > 0)
        weight_scales = hn::IfThenElse(SelectLaneOfFour(i), columns[i].scales, weight_scales);
    }
    const IntVector start = LoadLanes<int32_t>(packed_input + (2 * kVectorSize));
    return ScaleAndAdd(packed_input, hn::Add(SumGroupsOfFour(sums), start), weight_scales, total);
  }
};

}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
