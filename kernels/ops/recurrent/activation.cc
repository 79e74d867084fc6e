#include "kernels/ops/recurrent/activation.h"

#include <cmath>

#include "twite/schema/options_generated.h"

namespace twite {

void ApplySigmoid(absl::Span<float> values) {
  for (float& value : values) value = 1 / (1 + std::exp(-value));
}

void ApplyTanh(absl::Span<float> values) {
  for (float& value : values) value = std::tanh(value);
}

absl::StatusOr<RecurrentActivation> RecurrentActivation::Create(
    schema::ActivationFunctionType type) {
  RecurrentActivation activation;
  if (type == schema::ActivationFunctionType_TANH) {
    activation.kind_ = Kind::kTanh;
  } else if (type == schema::ActivationFunctionType_SIGN_BIT) {
    activation.kind_ = Kind::kSignBit;
  } else {
    TWITE_ASSIGN(activation.clamp_, Clamp::FromActivation(type));
  }
  return activation;
}

void RecurrentActivation::Apply(absl::Span<float> values) const {
  if (kind_ == Kind::kTanh) {
    ApplyTanh(values);
  } else if (kind_ == Kind::kSignBit) {
    for (float& value : values) value = std::signbit(value) ? 1 : 0;
  } else {
    for (float& value : values) value = clamp_(value);
  }
}

}  // namespace twite
