// Reads and writes the header of a .npy file, which describes the array that follows.
#ifndef TWITE_TOOLS_TWITE_FORMATS_NPY_HEADER_H_
#define TWITE_TOOLS_TWITE_FORMATS_NPY_HEADER_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "twite/data_type.h"
#include "twite/shape.h"

namespace twite::cli {

struct NpyHeader {
  DataType type = DataType::kFloat32;
  // This is the size of one element in bytes. Strings are zero-padded to it.
  size_t item_size = 0;
  // This is true if strings are UTF-32, and false if they are bytes.
  bool is_unicode = false;
  // This is true if the byte order is not the native one.
  bool is_byte_swapped = false;
  bool fortran_order = false;
  Shape shape;
};

// Returns whether `bytes` starts with the .npy signature.
bool IsNpy(std::string_view bytes);

// Parses a header of version 1, 2 or 3, and advances `bytes` to the first element.
absl::StatusOr<NpyHeader> ConsumeNpyHeader(std::string_view& bytes);

// Returns whether NumPy has a dtype for `type`. For example, it has none for bfloat16.
bool IsNpyType(DataType type);

// Returns the header of a row-major array in native byte order. `type` must pass IsNpyType.
std::string FormatNpyHeader(DataType type, size_t item_size, const Shape& shape);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_NPY_HEADER_H_
