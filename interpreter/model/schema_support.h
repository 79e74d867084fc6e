// Detects what a newer converter has written that would change a result and that Twite's schema
// does not describe. Unknown fields of the model, subgraph, tensor and operator tables are allowed,
// since that is where the format keeps names, metadata and debug information.
#ifndef TWITE_INTERPRETER_MODEL_SCHEMA_SUPPORT_H_
#define TWITE_INTERPRETER_MODEL_SCHEMA_SUPPORT_H_

#include "twite/model.h"

namespace twite {

namespace schema {
struct Tensor;
}  // namespace schema

// Returns an error if the options of a builtin operator have an unknown type, field or enum value,
// or the wrong type for an operator that cannot run on default options.
absl::Status CheckOptionsSupport(const OperatorInfo& op);

// Returns an error if the tensor has an external buffer, or unknown quantization or sparsity.
// `allows_opaque_quantization` accepts CustomQuantization and MultiAxisQuantization, which only a
// custom operator can interpret.
absl::Status CheckTensorSupport(const schema::Tensor& tensor, bool allows_opaque_quantization);

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_SCHEMA_SUPPORT_H_
