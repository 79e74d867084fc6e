#include "kernels/microkernels/recurrent/lstm.h"

#include <cstdint>

#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/recurrent/lstm.cc"
#include "hwy/foreach_target.h"
// Per-target headers must follow foreach_target.h.
#include "kernels/microkernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE FloatVector FakeQuantize(const FakeQuantizer& quantizer, FloatVector x) {
  if (quantizer.is_identity()) return x;
  const FloatVector scaled =
      ClampVector(hn::Mul(x, Splat(quantizer.inverse_scale())), Splat(quantizer.range().min),
                  Splat(quantizer.range().max));
  return hn::Mul(hn::Round(scaled), Splat(quantizer.scale()));
}

HWY_FLATTEN void RunFusedLstmStep(const LstmStep& step) {
  const FakeQuantizer& cell_quantizer = step.precision->cell_state;
  const FloatVector one = Splat(1);
  for (int64_t i = 0; i < step.unit_count; i += kLanes) {
    FloatVector cell = LoadLanes<float>(step.cell_state + i);
    const auto compute_sum = [&](LstmGate index) TWITE_INLINE {
      const LstmStep::Gate& gate = step.gates[index];
      const LstmPrecision::Gate& precision = step.precision->gates[index];
      const FloatVector input_product = FakeQuantize(
          precision.input_product,
          hn::Add(LoadLanes<float>(gate.input_products + i), LoadLanes<float>(gate.biases + i)));
      const FloatVector recurrent_product =
          FakeQuantize(precision.recurrent_product, LoadLanes<float>(gate.recurrent_products + i));
      const FloatVector sum =
          FakeQuantize(precision.sum, hn::Add(input_product, recurrent_product));
      if (gate.peephole_weights == nullptr) return sum;
      return FakeQuantize(precision.sum,
                          hn::MulAdd(LoadLanes<float>(gate.peephole_weights + i), cell, sum));
    };
    const FloatVector forget_gate = MulSigmoid(one, compute_sum(kForgetGate));
    const FloatVector input_gate =
        step.has_input_gate ? MulSigmoid(one, compute_sum(kInputGate)) : hn::Sub(one, forget_gate);
    const FloatVector update = hn::Mul(input_gate, Tanh(compute_sum(kCellGate)));
    cell = hn::Add(FakeQuantize(cell_quantizer, hn::Mul(forget_gate, cell)),
                   FakeQuantize(cell_quantizer, update));
    cell = FakeQuantize(cell_quantizer,
                        ClampVector(cell, Splat(step.cell_clip.min), Splat(step.cell_clip.max)));
    StoreUpTo(cell, step.cell_state + i, step.unit_count - i);
    const FloatVector hidden = MulSigmoid(Tanh(cell), compute_sum(kOutputGate));
    StoreUpTo(FakeQuantize(step.precision->hidden, hidden), step.hidden + i, step.unit_count - i);
  }
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(RunFusedLstmStep);
void RunFusedLstmStep(const LstmStep& step) { HWY_DYNAMIC_DISPATCH(RunFusedLstmStep)(step); }

}  // namespace twite::cpu
#endif
