#ifndef TWITE_INTERPRETER_MODEL_BUILTIN_OPTIONS_H_
#define TWITE_INTERPRETER_MODEL_BUILTIN_OPTIONS_H_

#include "twite/schema/options_generated.h"

namespace twite {

namespace schema {
struct Operator;
}  // namespace schema

namespace internal {

// Returns the options table of `op` if it has `type` or `second_type`, or else an empty table.
const void* FindOptions(const schema::Operator* op, schema::BuiltinOptions type,
                        schema::BuiltinOptions2 second_type);

}  // namespace internal

// Returns the options of the builtin operator `op`. Every field has its default value if `op` is
// null or has no options of this type.
template <typename Options>
const Options& GetBuiltinOptions(const schema::Operator* op) {
  return *static_cast<const Options*>(
      internal::FindOptions(op, schema::BuiltinOptionsTraits<Options>::enum_value,
                            schema::BuiltinOptions2Traits<Options>::enum_value));
}

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_BUILTIN_OPTIONS_H_
