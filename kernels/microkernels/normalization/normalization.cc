#include "kernels/microkernels/normalization/normalization.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "interpreter/platform/tuning.h"
#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/normalization/normalization.cc"
#include "hwy/foreach_target.h"
// This include must follow foreach_target.h.
#include "kernels/microkernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

// Softmax and layer normalization process up to this many rows in each pass.
constexpr int64_t kMaxGroupRows = 8;

// Returns, in every lane, the sum of e^(beta * (x - max)) over the elements x of `row`. It also
// stores the terms in `exponentials`, unless that is null.
HWY_INLINE FloatVector SumExponentials(const float* row, int64_t length, FloatVector max,
                                       float beta, float* exponentials) {
  const FloatVector factor = Splat(beta * std::numbers::log2e_v<float>);
  const auto exponential = [&](int64_t i) TWITE_INLINE {
    return Exp2OfNegative(hn::Mul(hn::Sub(LoadLanes<float>(row + i), max), factor));
  };
  FloatVector sum = Splat(0);
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    const FloatVector e = exponential(i);
    if (exponentials != nullptr) hn::StoreU(e, FloatTag(), exponentials + i);
    sum = hn::Add(sum, e);
  }
  if (i < length) {
    const FloatVector e = hn::IfThenElseZero(hn::FirstN(FloatTag(), length - i), exponential(i));
    if (exponentials != nullptr) hn::StoreU(e, FloatTag(), exponentials + i);
    sum = hn::Add(sum, e);
  }
  return hn::SumOfLanes(FloatTag(), sum);
}

// Computes the softmax of rows so short that a vector holds several. Each lane gathers the lanes of
// its own row to find the maximum and the sum.
HWY_INLINE void RunShortRowSoftmax(const float* input, int64_t row_count, int64_t length,
                                   float beta, bool is_log, float* output) {
  const int64_t elements_per_vector = kLanes / length * length;
  HWY_ALIGN int32_t row_starts[kLanes] = {};
  for (int64_t i = 0; i < elements_per_vector; ++i)
    row_starts[i] = static_cast<int32_t>(i - (i % length));
  const auto reduce_row = [&](FloatVector x, auto combine) TWITE_INLINE {
    IntVector lanes = hn::Load(IntTag(), row_starts);
    FloatVector total = hn::TableLookupLanes(x, hn::IndicesFromVec(FloatTag(), lanes));
    for (int64_t i = 1; i < length; ++i) {
      lanes = hn::Add(lanes, hn::Set(IntTag(), 1));
      total = combine(total, hn::TableLookupLanes(x, hn::IndicesFromVec(FloatTag(), lanes)));
    }
    return total;
  };
  const FloatVector factor = Splat(beta * std::numbers::log2e_v<float>);
  const int64_t element_count = row_count * length;
  for (int64_t offset = 0; offset < element_count; offset += elements_per_vector) {
    const FloatVector x = LoadLanes<float>(input + offset);
    const FloatVector shifted =
        hn::Sub(x, reduce_row(x, [](auto a, auto b) TWITE_INLINE { return hn::Max(a, b); }));
    const FloatVector e = Exp2OfNegative(hn::Mul(shifted, factor));
    const FloatVector sum =
        reduce_row(e, [](auto a, auto b) TWITE_INLINE { return hn::Add(a, b); });
    StoreUpTo(is_log ? hn::Sub(shifted, Log(sum)) : hn::Div(e, sum), output + offset,
              std::min(elements_per_vector, element_count - offset));
  }
}

HWY_FLATTEN void RunSoftmax(const float* input, int64_t row_count, int64_t length, float beta,
                            bool is_log, float* scratch, float* output) {
  if (2 * length <= kLanes) {
    RunShortRowSoftmax(input, row_count, length, beta, is_log, output);
    return;
  }
  // Each pass processes a group of rows, so that their dependency chains overlap.
  const int64_t padded_length = (length + kLanes - 1) / kLanes * kLanes;
  const int64_t group_rows =
      std::clamp<int64_t>(kSoftmaxScratchSize / padded_length, 1, kMaxGroupRows);
  for (int64_t first_row = 0; first_row < row_count; first_row += group_rows) {
    const int64_t count = std::min(group_rows, row_count - first_row);
    FloatVector maxima[kMaxGroupRows];
    FloatVector sums[kMaxGroupRows];
    for (int64_t r = 0; r < count; ++r)
      maxima[r] = FindScaledMax(input + ((first_row + r) * length), length, Splat(1));
    for (int64_t r = 0; r < count; ++r) {
      const float* row = input + ((first_row + r) * length);
      sums[r] = is_log
                    ? SumExponentials(row, length, maxima[r], beta, nullptr)
                    : SumExponentials(row, length, maxima[r], beta, scratch + (r * padded_length));
    }
    for (int64_t r = 0; r < count; ++r) {
      const int64_t start = (first_row + r) * length;
      if (is_log) {
        const FloatVector log_sum = Splat(std::log(hn::GetLane(sums[r])));
        for (int64_t i = 0; i < length; i += kLanes) {
          StoreUpTo(hn::Sub(hn::Sub(LoadLanes<float>(input + start + i), maxima[r]), log_sum),
                    output + start + i, length - i);
        }
        continue;
      }
      const FloatVector factor = hn::Div(Splat(1), sums[r]);
      for (int64_t i = 0; i < length; i += kLanes) {
        StoreUpTo(hn::Mul(LoadLanes<float>(scratch + (r * padded_length) + i), factor),
                  output + start + i, length - i);
      }
    }
  }
}

HWY_FLATTEN void RunL2Norm(const float* input, int64_t row_count, int64_t length, float* output) {
  constexpr double kMinNorm = 1e-6;
  // The reciprocal of a larger norm is subnormal in float32.
  constexpr double kMaxNorm = 0x1p126;
  // The sum uses double precision, in which the square of a float cannot overflow.
  const hn::ScalableTag<double> double_tag;
  const hn::Rebind<float, decltype(double_tag)> float_tag;
  for (int64_t row = 0; row < row_count; ++row, input += length, output += length) {
    auto sum = hn::Zero(double_tag);
    for (int64_t i = 0; i < length; i += kLanes / 2) {
      const auto x = hn::IfThenElseZero(hn::FirstN(double_tag, std::min(length - i, kLanes)),
                                        hn::PromoteTo(double_tag, hn::LoadU(float_tag, input + i)));
      sum = hn::MulAdd(x, x, sum);
    }
    const double norm = std::max(std::sqrt(hn::ReduceSum(double_tag, sum)), kMinNorm);
    if (norm > kMaxNorm) {
      for (int64_t i = 0; i < length; ++i) output[i] = static_cast<float>(input[i] / norm);
      continue;
    }
    const FloatVector factor = Splat(static_cast<float>(1 / norm));
    for (int64_t i = 0; i < length; i += kLanes)
      StoreUpTo(hn::Mul(LoadLanes<float>(input + i), factor), output + i, length - i);
  }
}

// `padded_row` has `params.radius` zeros on both sides of its `length` elements.
HWY_NOINLINE void NormalizeRowInDouble(const float* padded_row, int64_t length,
                                       const LocalResponseParams& params, float* output) {
  for (int64_t i = 0; i < length; ++i) {
    double sum_of_squares = 0;
    for (const double x : absl::MakeSpan(padded_row + i, (2 * params.radius) + 1))
      sum_of_squares += x * x;
    output[i] =
        static_cast<float>(padded_row[i + params.radius] *
                           std::pow(params.bias + (params.alpha * sum_of_squares), -params.beta));
  }
}

HWY_FLATTEN void RunLocalResponseNorm(const float* input, int64_t row_count, int64_t length,
                                      const LocalResponseParams& shared_params, float* scratch,
                                      float* output) {
  const LocalResponseParams params = shared_params;
  std::fill_n(scratch, length + (2 * params.radius) + kLanes, 0.0F);
  for (int64_t row = 0; row < row_count; ++row, input += length, output += length) {
    auto is_too_large = hn::FirstN(FloatTag(), 0);
    for (int64_t i = 0; i < length; i += kLanes) {
      const FloatVector x = LoadLanes<float>(input + i);
      const FloatVector square = hn::Mul(x, x);
      StoreUpTo(square, scratch + params.radius + i, length - i);
      is_too_large =
          hn::Or(is_too_large, hn::And(hn::FirstN(FloatTag(), std::min(length - i, kLanes)),
                                       hn::Gt(square, Splat(params.max_square))));
    }
    if (!hn::AllFalse(FloatTag(), is_too_large)) {
      std::copy_n(input, length, scratch + params.radius);
      NormalizeRowInDouble(scratch, length, params, output);
      continue;
    }
    for (int64_t i = 0; i < length; i += kLanes) {
      FloatVector sum_of_squares = LoadLanes<float>(scratch + i);
      for (int64_t k = 1; k <= 2 * params.radius; ++k)
        sum_of_squares = hn::Add(sum_of_squares, LoadLanes<float>(scratch + i + k));
      const FloatVector base = hn::MulAdd(sum_of_squares, Splat(params.alpha), Splat(params.bias));
      StoreUpTo(hn::Mul(LoadLanes<float>(input + i), Power(base, Splat(-params.beta))), output + i,
                length - i);
    }
  }
}

// Returns a vector whose lanes add up to the sum of `term(x)` over the elements x of `row`. A long
// row is accumulated in blocks, which bounds the rounding error.
template <typename Term>
HWY_INLINE FloatVector SumRow(const float* row, int64_t length, Term term) {
  constexpr int64_t kBlockLength = 64 * kLanes;
  const int64_t vectorized_length = length / kLanes * kLanes;
  FloatVector total = Splat(0);
  if (vectorized_length < length) {
    total = hn::IfThenElseZero(hn::FirstN(FloatTag(), length - vectorized_length),
                               term(LoadLanes<float>(row + vectorized_length)));
  }
  for (int64_t i = 0; i < vectorized_length;) {
    FloatVector sum = Splat(0);
    for (const int64_t end = std::min(i + kBlockLength, vectorized_length); i < end; i += kLanes) {
      sum = hn::Add(sum, term(LoadLanes<float>(row + i)));
    }
    total = hn::Add(total, sum);
  }
  return total;
}

HWY_FLATTEN void RunLayerNorm(const LayerNormParams& shared_params) {
  const LayerNormParams params = shared_params;
  const LayerNormFormula& formula = params.formula;
  // Each pass processes a group of rows, so that their dependency chains overlap.
  const int64_t group_rows =
      std::clamp<int64_t>(tuning::kMaxLayerNormGroupSize / params.length, 1, kMaxGroupRows);
  for (int64_t first_row = 0; first_row < params.row_count; first_row += group_rows) {
    const int64_t count = std::min(group_rows, params.row_count - first_row);
    const float* input = params.input + (first_row * params.length);
    float means[kMaxGroupRows] = {};
    float factors[kMaxGroupRows];
    for (int64_t r = 0; r < count && (formula.is_centered || formula.variance.is_centered); ++r) {
      const FloatVector sum = SumRow(input + (r * params.length), params.length,
                                     [](FloatVector x) TWITE_INLINE { return x; });
      means[r] = hn::ReduceSum(FloatTag(), sum) / static_cast<float>(params.length);
      // A sum may overflow float32 where the mean does not.
      if (HWY_UNLIKELY(!std::isfinite(means[r]))) {
        means[r] = LayerNormFormula::ComputeMean(
            absl::MakeSpan(input + (r * params.length), params.length));
      }
    }
    for (int64_t r = 0; r < count; ++r) {
      const FloatVector center = Splat(formula.variance.is_centered ? means[r] : 0);
      const FloatVector sum =
          SumRow(input + (r * params.length), params.length, [&](FloatVector x) TWITE_INLINE {
            return hn::Mul(hn::Sub(x, center), hn::Sub(x, center));
          });
      double sum_of_squares = hn::ReduceSum(FloatTag(), sum);
      if (HWY_UNLIKELY(std::isinf(sum_of_squares))) {
        sum_of_squares = LayerNormFormula::SumSquares(
            absl::MakeSpan(input + (r * params.length), params.length), hn::GetLane(center));
      }
      factors[r] = formula.ComputeScale(sum_of_squares);
    }
    for (int64_t r = 0; r < count; ++r, input += params.length) {
      const FloatVector center = Splat(formula.is_centered ? means[r] : 0);
      const FloatVector factor = Splat(factors[r]);
      float* output = params.output + ((first_row + r) * params.length);
      for (int64_t i = 0; i < params.length; i += kLanes) {
        FloatVector x = hn::Mul(hn::Sub(LoadLanes<float>(input + i), center), factor);
        if (params.scales != nullptr) x = hn::Mul(x, LoadLanes<float>(params.scales + i));
        if (params.offsets != nullptr) x = hn::Add(x, LoadLanes<float>(params.offsets + i));
        StoreUpTo(x, output + i, params.length - i);
      }
    }
  }
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

HWY_EXPORT(RunSoftmax);
void RunSoftmax(const float* input, int64_t row_count, int64_t length, float beta, bool is_log,
                float* scratch, float* output) {
  HWY_DYNAMIC_DISPATCH(RunSoftmax)(input, row_count, length, beta, is_log, scratch, output);
}

HWY_EXPORT(RunL2Norm);
void RunL2Norm(const float* input, int64_t row_count, int64_t length, float* output) {
  HWY_DYNAMIC_DISPATCH(RunL2Norm)(input, row_count, length, output);
}

HWY_EXPORT(RunLocalResponseNorm);
void RunLocalResponseNorm(const float* input, int64_t row_count, int64_t length,
                          const LocalResponseParams& params, float* scratch, float* output) {
  HWY_DYNAMIC_DISPATCH(RunLocalResponseNorm)(input, row_count, length, params, scratch, output);
}

HWY_EXPORT(RunLayerNorm);
void RunLayerNorm(const LayerNormParams& params) { HWY_DYNAMIC_DISPATCH(RunLayerNorm)(params); }

}  // namespace twite::cpu
#endif
