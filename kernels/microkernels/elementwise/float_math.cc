#include "kernels/microkernels/elementwise/float_math.h"

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/elementwise/float_math.cc"
#include "hwy/foreach_target.h"
// These includes must follow foreach_target.h.
#include "kernels/microkernels/elementwise/loop-inl.h"
#include "kernels/microkernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE FloatVector GeluTanh(FloatVector x) {
  // This uses the identity (1 + tanh(y)) / 2 = sigmoid(2 * y).
  constexpr float kLinear = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  return MulSigmoid(x, hn::Mul(x, EvaluatePolynomial(hn::Mul(x, x), kLinear, kLinear * 0.044715F)));
}

template <ElementwiseOpcode kOp>
HWY_INLINE FloatVector ComputeFloatOp(const OperandCursor& cursor) {
  const FloatVector a = cursor.Load(0);
  const FloatVector b = cursor.Load(1);
  const FloatVector zero = Splat(0);
  const FloatVector one = Splat(1);
  if constexpr (kOp == ElementwiseOpcode::kDivide) return hn::Div(a, b);
  if constexpr (kOp == ElementwiseOpcode::kPrelu)
    return hn::IfThenElse(hn::Lt(a, zero), hn::Mul(a, b), a);
  if constexpr (kOp == ElementwiseOpcode::kClamp)
    return ClampVector(a, cursor.GetParam(0), cursor.GetParam(1));
  if constexpr (kOp == ElementwiseOpcode::kSqrt) return hn::Sqrt(a);
  if constexpr (kOp == ElementwiseOpcode::kRsqrt) return Rsqrt(a);
  if constexpr (kOp == ElementwiseOpcode::kPower) return Power(a, b);
  if constexpr (kOp == ElementwiseOpcode::kExp) return Exp(a);
  if constexpr (kOp == ElementwiseOpcode::kLog) return Log(a);
  if constexpr (kOp == ElementwiseOpcode::kSoftplus) return Softplus(a);
  if constexpr (kOp == ElementwiseOpcode::kSin) return SinOrCos<true>(a);
  if constexpr (kOp == ElementwiseOpcode::kCos) return SinOrCos<false>(a);
  if constexpr (kOp == ElementwiseOpcode::kFloor) return hn::Floor(a);
  if constexpr (kOp == ElementwiseOpcode::kCeil) return hn::Ceil(a);
  if constexpr (kOp == ElementwiseOpcode::kRound) return hn::Round(a);
  if constexpr (kOp == ElementwiseOpcode::kLogistic) return MulSigmoid(one, a);
  if constexpr (kOp == ElementwiseOpcode::kMulSigmoid) return MulSigmoid(a, b);
  if constexpr (kOp == ElementwiseOpcode::kTanh) return Tanh(a);
  if constexpr (kOp == ElementwiseOpcode::kElu)
    return hn::IfThenElse(hn::Lt(a, zero), ExpMinusOne(a), a);
  if constexpr (kOp == ElementwiseOpcode::kGelu) return hn::Mul(a, NormalCdf(a));
  if constexpr (kOp == ElementwiseOpcode::kGeluTanh) return GeluTanh(a);
  if constexpr (kOp == ElementwiseOpcode::kHardSwish) return HardSwish(a);
}

HWY_INLINE FloatVector ComputeMagnitude(const OperandCursor& cursor) {
  FloatVector real;
  FloatVector imaginary;
  hn::LoadInterleaved2(FloatTag(), reinterpret_cast<const float*>(cursor.GetAddress<uint64_t>(0)),
                       real, imaginary);
  const FloatVector l1_norm = hn::Add(hn::Abs(real), hn::Abs(imaginary));
  // Outside [1e-18, 1e18], the squares would underflow or overflow float32.
  return ApplyScalarFallback(hn::Sqrt(hn::MulAdd(real, real, hn::Mul(imaginary, imaginary))),
                             hn::Or(hn::Eq(l1_norm, Splat(0)), IsInRange(l1_norm, 1e-18F, 1e18F)),
                             real, imaginary, [](float a, float b) { return std::hypot(a, b); });
}

template <int kUnroll, ElementwiseOpcode... kOps>
ElementwiseMicrokernel FindInOpcodeList(ElementwiseOpcode op) {
  ElementwiseMicrokernel microkernel = nullptr;
  ((IsOpcodeEnabled(kOps)&& op == kOps
        ? microkernel = RunElementwiseLoop<ComputeFloatOp<kOps>, kUnroll>
        : microkernel),
   ...);
  return microkernel;
}

ElementwiseMicrokernel FindFloatMathMicrokernel(ElementwiseOpcode op) {
  using enum ElementwiseOpcode;
  if (IsOpcodeEnabled(kMagnitude) && op == kMagnitude) return RunElementwiseLoop<ComputeMagnitude>;
  if (!HWY_NATIVE_FMA && op == kPower) return nullptr;
  if (const ElementwiseMicrokernel microkernel =
          FindInOpcodeList<kVectorRegisterCount / 8, kExp, kSoftplus, kLogistic, kMulSigmoid, kTanh,
                           kGelu, kGeluTanh>(op))
    return microkernel;

  return FindInOpcodeList<1, kDivide, kPrelu, kClamp, kSqrt, kRsqrt, kLog, kSin, kCos, kFloor,
                          kCeil, kRound, kElu, kHardSwish, kPower>(op);
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(FindFloatMathMicrokernel);
ElementwiseMicrokernel FindFloatMathMicrokernel(ElementwiseOpcode op) {
  return HWY_DYNAMIC_DISPATCH(FindFloatMathMicrokernel)(op);
}

}  // namespace twite::cpu
#endif
