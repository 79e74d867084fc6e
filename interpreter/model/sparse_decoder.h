#ifndef TWITE_INTERPRETER_MODEL_SPARSE_DECODER_H_
#define TWITE_INTERPRETER_MODEL_SPARSE_DECODER_H_

#include "twite/model.h"

namespace twite {

// Scatters `values` into `dense`, whose memory must be zero-filled, as `sparsity` describes.
absl::Status Densify(const schema::SparsityParameters& sparsity, const Tensor& values,
                     Tensor& dense);

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_SPARSE_DECODER_H_
