// The activation functions of the recurrent operators. Each one overwrites its input.
#ifndef TWITE_KERNELS_OPS_RECURRENT_ACTIVATION_H_
#define TWITE_KERNELS_OPS_RECURRENT_ACTIVATION_H_

#include <cstdint>

#include "absl/types/span.h"
#include "kernels/common/clamp.h"

namespace twite {

void ApplySigmoid(absl::Span<float> values);
void ApplyTanh(absl::Span<float> values);

// A fused activation of any type. Unlike Clamp, it supports TANH and SIGN_BIT.
class RecurrentActivation {
 public:
  enum class Kind : uint8_t { kClamp, kTanh, kSignBit };

  static absl::StatusOr<RecurrentActivation> Create(schema::ActivationFunctionType type);

  Kind kind() const { return kind_; }
  // The clamp is unbounded unless the kind is kClamp.
  const Clamp& clamp() const { return clamp_; }

  void Apply(absl::Span<float> values) const;

 private:
  Kind kind_ = Kind::kClamp;
  Clamp clamp_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_ACTIVATION_H_
