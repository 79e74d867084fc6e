// Views of flatbuffer fields. An absent field has an empty view.
#ifndef TWITE_INTERPRETER_MODEL_FLAT_VECTOR_H_
#define TWITE_INTERPRETER_MODEL_FLAT_VECTOR_H_

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "flatbuffers/string.h"
#include "flatbuffers/vector.h"

namespace twite {

inline std::string_view GetView(const flatbuffers::String* string) {
  return string == nullptr ? std::string_view() : string->string_view();
}

template <typename T>
requires(sizeof(T) <= sizeof(flatbuffers::uoffset_t)) absl::Span<const T> GetView(
    const flatbuffers::Vector<T>* vector) {
  if (vector == nullptr) return {};
  return {vector->data(), vector->size()};
}

// Vectors are aligned only for their 32-bit length, so 64-bit elements must be copied.
inline std::vector<int64_t> CopyToVector(const flatbuffers::Vector<int64_t>* vector) {
  std::vector<int64_t> copy(flatbuffers::VectorLength(vector));
  if (!copy.empty()) std::memcpy(copy.data(), vector->Data(), copy.size() * sizeof(int64_t));
  return copy;
}

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_FLAT_VECTOR_H_
