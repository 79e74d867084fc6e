#include "kernels/microkernels/elementwise/elementwise.h"

#include <cstdint>
#include <type_traits>

#include "kernels/common/eight_bit_types.h"
#include "kernels/common/enabled_types.h"
#include "kernels/microkernels/elementwise/float_math.h"
#include "kernels/microkernels/rounding.h"
#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/elementwise/elementwise.cc"
#include "hwy/foreach_target.h"
// This include must follow foreach_target.h.
#include "kernels/microkernels/elementwise/loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

using UInt8Tag = hn::ScalableTag<uint8_t>;
constexpr int64_t kUInt8Lanes = hn::MaxLanes(UInt8Tag());

template <typename D>
HWY_INLINE auto ToBools(D /*d*/, hn::Mask<D> mask) {
  const hn::RebindToUnsigned<D> wide_tag;
  const hn::Rebind<uint8_t, D> narrow_tag;
  const auto flags = hn::RebindMask(wide_tag, mask);
  if constexpr (kIsAvx512) {
    return hn::IfThenElseZero(hn::DemoteMaskTo(narrow_tag, wide_tag, flags),
                              hn::Set(narrow_tag, 1));
  } else {
    return hn::TruncateTo(narrow_tag, hn::IfThenElseZero(flags, hn::Set(wide_tag, 1)));
  }
}

template <typename T, ElementwiseOpcode kOp>
HWY_INLINE auto ComputeArithmetic(const OperandCursor& cursor) {
  const hn::ScalableTag<T> d;
  const auto a = cursor.LoadFull<T>(0);
  const auto b = cursor.LoadFull<T>(1);
  if constexpr (kOp == ElementwiseOpcode::kAdd) return hn::Add(a, b);
  if constexpr (kOp == ElementwiseOpcode::kSubtract) return hn::Sub(a, b);
  if constexpr (kOp == ElementwiseOpcode::kMultiply) return hn::Mul(a, b);
  if constexpr (kOp == ElementwiseOpcode::kMaximum) return MinOrMax<true>(a, b);
  if constexpr (kOp == ElementwiseOpcode::kMinimum) return MinOrMax<false>(a, b);
  if constexpr (kOp == ElementwiseOpcode::kNegate) return hn::Neg(a);
  if constexpr (kOp == ElementwiseOpcode::kAbs) return hn::Abs(a);
  if constexpr (kOp == ElementwiseOpcode::kSquaredDifference)
    return hn::Mul(hn::Sub(a, b), hn::Sub(a, b));
  if constexpr (kOp == ElementwiseOpcode::kSign) {
    return hn::IfThenElse(hn::Gt(a, hn::Zero(d)), hn::Set(d, 1),
                          hn::IfThenElse(hn::Lt(a, hn::Zero(d)), hn::Set(d, -1), a));
  }
  if constexpr (kOp == ElementwiseOpcode::kEqual) return ToBools(d, hn::Eq(a, b));
  // Unlike hn::Ne, the negation of hn::Eq is true for NaN on every target.
  if constexpr (kOp == ElementwiseOpcode::kNotEqual) return ToBools(d, hn::Not(hn::Eq(a, b)));
  if constexpr (kOp == ElementwiseOpcode::kLess) return ToBools(d, hn::Lt(a, b));
  if constexpr (kOp == ElementwiseOpcode::kLessEqual) return ToBools(d, hn::Le(a, b));
}

template <ElementwiseOpcode kOp>
HWY_INLINE auto ComputeLogical(const OperandCursor& cursor) {
  const auto one = hn::Set(UInt8Tag(), 1);
  const auto a = hn::Min(cursor.LoadFull<uint8_t>(0), one);
  const auto b = hn::Min(cursor.LoadFull<uint8_t>(1), one);
  if constexpr (kOp == ElementwiseOpcode::kAnd) return hn::And(a, b);
  if constexpr (kOp == ElementwiseOpcode::kOr) return hn::Or(a, b);
  if constexpr (kOp == ElementwiseOpcode::kNot) return hn::Xor(a, one);
}

template <typename T>
HWY_INLINE auto Select(const OperandCursor& cursor) {
  const hn::ScalableTag<T> d;
  const auto flags = hn::LoadU(hn::Rebind<uint8_t, decltype(d)>(), cursor.GetAddress<uint8_t>(0));
  hn::Vec<decltype(d)> condition;
  if constexpr (sizeof(T) == 1) {
    condition = flags;
  } else {
    condition = hn::PromoteTo(d, flags);
  }
  return hn::IfThenElse(hn::Eq(condition, hn::Zero(d)), hn::LoadU(d, cursor.GetAddress<T>(2)),
                        hn::LoadU(d, cursor.GetAddress<T>(1)));
}

template <typename T>
HWY_INLINE IntVector ToInt32(const OperandCursor& cursor) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::ConvertTo(IntTag(), hn::IfThenZeroElse(hn::IsNaN(cursor.Load(0)), cursor.Load(0)));
  } else if constexpr (std::is_same_v<T, bool>) {
    return hn::Min(ToInt32<uint8_t>(cursor), hn::Set(IntTag(), 1));
  } else {
    return LoadAsInts<T>(cursor.GetAddress<T>(0));
  }
}

template <typename T>
HWY_INLINE FloatVector ToFloat(const OperandCursor& cursor) {
  if constexpr (std::is_same_v<T, hwy::float16_t>) {
    return hn::PromoteTo(FloatTag(), cursor.Load<T>(0));
  } else {
    return hn::Mul(hn::Sub(hn::ConvertTo(FloatTag(), ToInt32<T>(cursor)), cursor.GetParam(1)),
                   cursor.GetParam(0));
  }
}

template <typename T>
HWY_INLINE auto FromFloat(const OperandCursor& cursor) {
  const FloatVector scaled = hn::Div(cursor.Load(0), cursor.GetParam(0));
  // Adding the largest float below 0.5 and truncating rounds ties away from zero, and rounds every
  // smaller fraction toward zero. NaN becomes 0.
  const FloatVector biased = hn::MaskedAddOr(Splat(0), hn::Eq(scaled, scaled), scaled,
                                             hn::CopySignToAbs(Splat(0x1.fffffep-2F), scaled));
  const FloatVector zero_point = cursor.GetParam(1);
  const FloatVector clamped = hn::Min(hn::Max(biased, hn::Sub(cursor.GetParam(2), zero_point)),
                                      hn::Sub(cursor.GetParam(3), zero_point));
  return TruncateLanes<T>(
      hn::Add(hn::ConvertInRangeTo(IntTag(), clamped), hn::ConvertInRangeTo(IntTag(), zero_point)));
}

HWY_INLINE auto ToHalf(const OperandCursor& cursor) {
  return hn::DemoteTo(Tag<hwy::float16_t>(), cursor.Load(0));
}

template <typename T>
HWY_INLINE auto FromInt32(const OperandCursor& cursor) {
  return TruncateLanes<T>(cursor.Load<int32_t>(0));
}

using Int64Tag = hn::ScalableTag<int64_t>;

template <typename T>
HWY_INLINE auto ToInt64(const OperandCursor& cursor) {
  auto x = hn::LoadU(hn::Rebind<T, Int64Tag>(), cursor.GetAddress<T>(0));
  if constexpr (std::is_same_v<T, float>) x = hn::IfThenZeroElse(hn::IsNaN(x), x);
  return hn::PromoteTo(Int64Tag(), x);
}

HWY_INLINE auto Int64ToFloat(const OperandCursor& cursor) {
  return hn::DemoteTo(hn::Rebind<float, Int64Tag>(), cursor.LoadFull<int64_t>(0));
}

// Returns the high or low 32 bits of each 64-bit element.
template <bool kHigh>
HWY_INLINE auto Extract32Bits(const OperandCursor& cursor) {
  const auto x = cursor.LoadFull<uint64_t>(0);
  return hn::TruncateTo(hn::Rebind<uint32_t, Int64Tag>(), kHigh ? hn::ShiftRight<32>(x) : x);
}

template <typename T>
HWY_INLINE auto ComputeQuantizedAddMul(const OperandCursor& cursor) {
  const FloatVector a = LoadAsFloats<T>(cursor.GetAddress<T>(0));
  const FloatVector b = LoadAsFloats<T>(cursor.GetAddress<T>(1));
  const FloatVector sum = hn::MulAdd(a, hn::MulAdd(b, cursor.GetParam(2), cursor.GetParam(0)),
                                     hn::MulAdd(b, cursor.GetParam(1), cursor.GetParam(3)));
  // Ties are common when the scales are equal. The factor 1 + 2^-22 rounds them away from zero.
  return TruncateLanes<T>(hn::MulAdd(hn::Min(hn::Max(sum, cursor.GetParam(4)), cursor.GetParam(5)),
                                     Splat(1 + 0x1p-22F),
                                     hn::Add(cursor.GetParam(6), Splat(kMagicBias))));
}

HWY_INLINE auto LookUp(const OperandCursor& cursor) {
  const UInt8Tag d;
  const uint8_t* table = cursor.params.table;
  const auto x = cursor.LoadFull<uint8_t>(0);
  if constexpr (kHasVbmi) {
    const auto low = hn::IndicesFromVec(d, hn::And(x, hn::Set(d, 127)));
    const auto look_up_half = [&](const uint8_t* entries) TWITE_INLINE {
      return hn::TwoTablesLookupLanes(d, hn::LoadU(d, entries), hn::LoadU(d, entries + kUInt8Lanes),
                                      low);
    };
    return hn::IfThenElse(hn::TestBit(x, hn::Set(d, 128)), look_up_half(table + 128),
                          look_up_half(table));
  } else if constexpr (kUInt8Lanes > 16) {
    auto result = hn::Zero(d);
    TWITE_UNROLL for (int first = 0; first < 256; first += 16) {
      // An index with its top bit set selects zero. The saturating addition sets that bit unless
      // `x` is in [first, first + 16).
      const auto index = hn::SaturatedAdd(hn::Xor(x, hn::Set(d, first)), hn::Set(d, 0x70));
      result = hn::Or(result, hn::TableLookupBytesOr0(hn::LoadDup128(d, table + first), index));
    }
    return result;
  } else {
    HWY_ALIGN uint8_t lanes[kUInt8Lanes];
    TWITE_UNROLL for (int i = 0; i < kUInt8Lanes; ++i) lanes[i] =
        table[cursor.GetAddress<uint8_t>(0)[i]];
    return hn::Load(d, lanes);
  }
}

template <bool kIsTanh>
HWY_INLINE auto InterpolateSigmoid(const OperandCursor& cursor) {
  constexpr int kBits = kSigmoidFractionBits;
  const auto constant = [](int64_t value)
                            TWITE_INLINE { return hn::Set(IntTag(), static_cast<int32_t>(value)); };
  const auto shift = static_cast<int>(cursor.params.values[1]);
  const IntVector scaled = hn::Mul(LoadAsInts<int16_t>(cursor.GetAddress<int16_t>(0)),
                                   hn::ConvertTo(IntTag(), cursor.GetParam(0)));
  const IntVector x =
      hn::ShiftRightSame(hn::Add(scaled, constant((int64_t{1} << shift) / 2)), shift);
  const IntVector argument =
      hn::Min(hn::ShiftLeft < kIsTanh ? 1 : 0 > (hn::Abs(x)), constant(kSigmoidArgumentLimit - 1));
  // One 32-bit gather loads the two 16-bit knots that enclose the argument.
  const IntVector pair =
      hn::GatherOffset(IntTag(), reinterpret_cast<const int32_t*>(cursor.params.table),
                       hn::ShiftLeft<1>(hn::ShiftRight<kBits>(argument)));
  const IntVector left = hn::And(pair, constant(UINT16_MAX));
  const IntVector right = hn::And(hn::ShiftRight<16>(pair), constant(UINT16_MAX));
  const IntVector value = hn::MulAdd(hn::And(argument, constant((1 << kBits) - 1)),
                                     hn::Sub(right, left), hn::ShiftLeft<kBits>(left));
  const IntVector positive_result =
      kIsTanh ? hn::Sub(hn::ShiftRight<9>(hn::Add(value, constant(1 << 8))), constant(1 << 15))
              : hn::Min(hn::ShiftRight<10>(hn::Add(value, constant(1 << 9))), constant(INT16_MAX));
  return TruncateLanes<int16_t>(hn::IfNegativeThenElse(
      x, hn::Sub(constant(kIsTanh ? 0 : 1 << 15), positive_result), positive_result));
}

template <typename T, ElementwiseOpcode... kOps>
ElementwiseMicrokernel FindInOpcodeList(ElementwiseOpcode op) {
  ElementwiseMicrokernel microkernel = nullptr;
  ((IsOpcodeEnabled(kOps)&& op == kOps
        ? microkernel = RunElementwiseLoop<ComputeArithmetic<T, kOps>>
        : microkernel),
   ...);
  return microkernel;
}

template <typename T>
ElementwiseMicrokernel FindArithmetic(ElementwiseOpcode op) {
  using enum ElementwiseOpcode;
  return FindInOpcodeList<T, kAdd, kSubtract, kMultiply, kMaximum, kMinimum, kNegate, kAbs, kSign,
                          kSquaredDifference, kEqual, kNotEqual, kLess, kLessEqual>(op);
}

template <typename T>
ElementwiseMicrokernel FindForNarrowInteger(ElementwiseOpcode op) {
  using enum ElementwiseOpcode;
  if (op == kToFloat) return RunElementwiseLoop<ToFloat<T>>;
  if (op == kFromFloat) return RunElementwiseLoop<FromFloat<hwy::MakeUnsigned<T>>, 2>;
  if constexpr (sizeof(T) == 1) {
    if (op == kLookUp) return RunElementwiseLoop<LookUp>;
    if (op == kQuantizedAddMul) return RunElementwiseLoop<ComputeQuantizedAddMul<T>>;
  } else if constexpr (kLanes > 4) {  // Targets with 128-bit vectors have no gather instruction.
    if (IsOpcodeEnabled(kFixedLogistic) && op == kFixedLogistic)
      return RunElementwiseLoop<InterpolateSigmoid<false>>;
    if (IsOpcodeEnabled(kFixedTanh) && op == kFixedTanh)
      return RunElementwiseLoop<InterpolateSigmoid<true>>;
  }
  return FindInOpcodeList<T, kMaximum, kMinimum>(op);
}

ElementwiseMicrokernel FindToInt32(DataType type) {
  if (type == DataType::kFloat32) return RunElementwiseLoop<ToInt32<float>>;
  if (type == DataType::kInt64) return RunElementwiseLoop<Extract32Bits<false>>;
  if (type == DataType::kInt16) return RunElementwiseLoop<ToInt32<int16_t>>;
  if (type == DataType::kInt8) return RunElementwiseLoop<ToInt32<int8_t>>;
  if (type == DataType::kUInt8) return RunElementwiseLoop<ToInt32<uint8_t>>;
  return type == DataType::kBool ? RunElementwiseLoop<ToInt32<bool>> : nullptr;
}

ElementwiseMicrokernel FindFromInt32(DataType type) {
  if (type == DataType::kInt64) return RunElementwiseLoop<ToInt64<int32_t>>;
  if (type == DataType::kInt16 || type == DataType::kUInt16)
    return RunElementwiseLoop<FromInt32<uint16_t>>;
  return k8BitTypes.contains(type) ? RunElementwiseLoop<FromInt32<uint8_t>> : nullptr;
}

ElementwiseMicrokernel FindSelect(size_t element_size) {
  if (element_size == 1) return RunElementwiseLoop<Select<uint8_t>>;
  if (element_size == 2) return RunElementwiseLoop<Select<uint16_t>>;
  if (element_size == 4) return RunElementwiseLoop<Select<uint32_t>>;
  return element_size == 8 ? RunElementwiseLoop<Select<uint64_t>> : nullptr;
}

ElementwiseMicrokernel FindElementwiseMicrokernel(ElementwiseOpcode op, DataType type) {
  using enum ElementwiseOpcode;
  if (IsOpcodeEnabled(kSelect) && op == kSelect) return FindSelect(ElementSize(type));
  if (IsOpcodeEnabled(kToInt32) && op == kToInt32) return FindToInt32(type);
  if (IsOpcodeEnabled(kFromInt32) && op == kFromInt32) return FindFromInt32(type);
  switch (type) {
    case DataType::kFloat32:
      if (const ElementwiseMicrokernel microkernel = FindArithmetic<float>(op)) return microkernel;
      return op == kMagnitude ? nullptr : FindFloatMathMicrokernel(op);
    case DataType::kInt32:
      return op == kToFloat ? RunElementwiseLoop<ToFloat<int32_t>> : FindArithmetic<int32_t>(op);
    case DataType::kInt64:
      if (!IsTypeEnabled(DataType::kInt64)) return nullptr;
      if (op == kInt64ToFloat) return RunElementwiseLoop<Int64ToFloat>;
      // On SSE2, the reference kernel's scalar conversion is faster.
      if (op == kFloatToInt64 && (!HWY_ARCH_X86 || kLanes > 4))
        return RunElementwiseLoop<ToInt64<float>>;
      return FindArithmetic<int64_t>(op);
    case DataType::kInt16:
      return FindForNarrowInteger<int16_t>(op);
    case DataType::kInt8:
      return FindForNarrowInteger<int8_t>(op);
    case DataType::kUInt8:
      return FindForNarrowInteger<uint8_t>(op);
    case DataType::kBool:
      if (!IsTypeEnabled(DataType::kBool)) return nullptr;
      if (op == kAnd) return RunElementwiseLoop<ComputeLogical<kAnd>>;
      if (op == kOr) return RunElementwiseLoop<ComputeLogical<kOr>>;
      if (op == kNot) return RunElementwiseLoop<ComputeLogical<kNot>>;
      return op == kToFloat ? RunElementwiseLoop<ToFloat<bool>> : nullptr;
    case DataType::kFloat16:
      // Highway's emulated float16 conversions, which 128-bit targets use, do not preserve
      // infinities.
      if (!IsTypeEnabled(DataType::kFloat16) || kLanes <= 4) return nullptr;
      if (op == kToFloat) return RunElementwiseLoop<ToFloat<hwy::float16_t>>;
      return op == kToHalf ? RunElementwiseLoop<ToHalf> : nullptr;
    case DataType::kComplex64:
      if (!IsTypeEnabled(DataType::kComplex64)) return nullptr;
      if (op == kReal) return RunElementwiseLoop<Extract32Bits<false>>;
      if (op == kImaginary) return RunElementwiseLoop<Extract32Bits<true>>;
      return op == kMagnitude ? FindFloatMathMicrokernel(op) : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(FindElementwiseMicrokernel);
ElementwiseMicrokernel FindElementwiseMicrokernel(ElementwiseOpcode op, DataType type) {
  return HWY_DYNAMIC_DISPATCH(FindElementwiseMicrokernel)(op, type);
}

}  // namespace twite::cpu
#endif
