// Decodes the bytes that a file stores for a constant into the elements that kernels read.
#ifndef TWITE_INTERPRETER_MODEL_CONSTANT_DECODER_H_
#define TWITE_INTERPRETER_MODEL_CONSTANT_DECODER_H_

#include "interpreter/model/model_file.h"
#include "twite/model.h"

namespace twite {

// Returns whether kernels can read the stored bytes of `info` without a copy.
bool IsUsableInPlace(const TensorInfo& info, const ModelFile& file);

// Unpacks `stored`, whose `type` is one of kSubByteTypes, to one byte for each of `elements`.
void UnpackSubByte(DataType type, absl::Span<const uint8_t> stored, absl::Span<uint8_t> elements);

// Fills `tensor`, which has the type and shape of `info` and zero-filled memory. Elements are
// aligned, unpacked from sub-byte types and expanded from sparse form. Strings are views of the
// file.
absl::Status DecodeConstant(const TensorInfo& info, Tensor& tensor);

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_CONSTANT_DECODER_H_
