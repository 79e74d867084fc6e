// Converts JSON text to flatbuffers, using the FlatBuffers parser and the schema's source.
#ifndef TWITE_TESTS_HARNESS_SCHEMA_TEXT_H_
#define TWITE_TESTS_HARNESS_SCHEMA_TEXT_H_

#include "twite/model_builder.h"

namespace twite::test {

// Returns `options` with its `text` serialized into `bytes`.
absl::StatusOr<OpOptions> SerializeOptions(const OpOptions& options);

}  // namespace twite::test

#endif  // TWITE_TESTS_HARNESS_SCHEMA_TEXT_H_
