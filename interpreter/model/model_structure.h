#ifndef TWITE_INTERPRETER_MODEL_MODEL_STRUCTURE_H_
#define TWITE_INTERPRETER_MODEL_MODEL_STRUCTURE_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "interpreter/platform/platform.h"

namespace twite {

// A private copy of a model's flatbuffer without the data of its large buffers. Each of those is
// rewritten to the schema's external form, an offset and a size within the file. Everything else
// keeps its offset. The pages in between are never written, so they are not resident.
struct ModelStructure {
  // Buffers up to this size are copied. They hold the shapes, axes and paddings of operators.
  static constexpr size_t kMaxCopiedBufferSize = 128;

  platform::Mapping memory;
  // The copy has not been verified. It is followed by at least Memory::kPadding readable bytes.
  absl::Span<const uint8_t> flatbuffer;
  // The file offsets of the buffers whose data is omitted. Each is a multiple of 4.
  std::vector<uint32_t> omitted_buffer_offsets;
};

// `file` may hold any bytes, which may change during the call. `read_file` copies bytes from an
// offset of `file` without making its pages resident.
absl::StatusOr<ModelStructure> CopyModelStructure(
    absl::Span<const uint8_t> file,
    absl::FunctionRef<absl::Status(size_t offset, absl::Span<uint8_t> destination)> read_file);

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_MODEL_STRUCTURE_H_
