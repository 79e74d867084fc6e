#ifndef TWITE_INTERPRETER_MODEL_QUANTIZATION_PARSER_H_
#define TWITE_INTERPRETER_MODEL_QUANTIZATION_PARSER_H_

#include <memory>

#include "interpreter/model/parse_budget.h"
#include "twite/model.h"

namespace twite {

namespace schema {
struct QuantizationParameters;
}  // namespace schema

// Returns the validated quantization of `tensor`, which is one of `tensors`, or null if it has
// none. Scales are finite and non-negative, those of activations are positive, and zero points are
// in the range of the type.
absl::StatusOr<std::shared_ptr<const Quantization>> ParseQuantization(
    const schema::QuantizationParameters* stored, const TensorInfo& tensor,
    absl::Span<const TensorInfo> tensors, ParseBudget& budget);

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_QUANTIZATION_PARSER_H_
