#ifndef TWITE_INTERPRETER_MODEL_MODEL_PARSER_H_
#define TWITE_INTERPRETER_MODEL_MODEL_PARSER_H_

#include <cstdint>
#include <vector>

#include "twite/model.h"

namespace twite {

struct ParsedModel {
  std::vector<SubgraphInfo> subgraphs;
  std::vector<SignatureInfo> signatures;
};

// Returns whether `bytes` passes the FlatBuffers verifier, so that every offset is in bounds.
bool IsValidFlatbuffer(absl::Span<const uint8_t> bytes);

// Verifies a .tflite `file`, including its indices and buffer sizes, and returns its description.
// `flatbuffer` is `file` itself or a copy of its structure.
absl::StatusOr<ParsedModel> ParseModel(absl::Span<const uint8_t> flatbuffer,
                                       absl::Span<const uint8_t> file);

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_MODEL_PARSER_H_
