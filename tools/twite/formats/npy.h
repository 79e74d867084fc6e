// Reads and writes tensors as NumPy .npy files.
#ifndef TWITE_TOOLS_TWITE_FORMATS_NPY_H_
#define TWITE_TOOLS_TWITE_FORMATS_NPY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "twite/tensor.h"

namespace twite::cli {

// Decodes an array in either byte order and either axis order. Unicode strings become UTF-8.
absl::StatusOr<Tensor> DecodeNpy(std::string_view bytes);

// Encodes `tensor`. A type that NumPy lacks is widened to one that represents it exactly.
absl::StatusOr<std::string> EncodeNpy(const Tensor& tensor);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_NPY_H_
